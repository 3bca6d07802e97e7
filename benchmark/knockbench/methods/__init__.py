"""The selection methods that plug into studies and `select`."""

PUBLIC = {
    "BootstrapLasso": "bootstrap",
    "ConsensusMethod": "consensus",
    "CrossValidatedLasso": "lasso",
    "DataSplitting": "splitting",
    "EstimatorImportance": "estimators",
    "EstimatorSelection": "estimators",
    "HorseshoeMethod": "horseshoe",
    "HorseshoeProjection": "projection",
    "KnockoffMethod": "knockoff",
    "MarginalTests": "classical",
    "PermutationLasso": "lasso",
    "RegressionTests": "classical",
    "SpikeSlabMethod": "spike_slab",
    "StabilitySelection": "stability",
}
