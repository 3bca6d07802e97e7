"""The knockoff filter, and the statistics that it can use."""

PUBLIC = {
    "EffectPosterior": "statistics.posterior",
    "ForestImportance": "statistics.trees",
    "InteractionPosterior": "statistics.posterior",
    "LassoCoefficient": "statistics.lasso",
    "LassoEntry": "statistics.lasso",
    "LightGBMGain": "statistics.trees",
    "RSquaredDifference": "statistics.boosting",
    "RiskReduction": "statistics.boosting",
    "SignedMaxEntry": "statistics.lasso",
}
