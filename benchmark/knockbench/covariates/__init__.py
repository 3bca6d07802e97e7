"""Models of X. None of them sees the outcome."""

PUBLIC = {
    "ChainDensity": "metropolised",
    "DeepSampler": "deep.sampler",
    "FactorGraphSampler": "copula.model",
    "FixedXSampler": "gaussian.fixed_x",
    "GaussianSampler": "gaussian.second_order",
    "HiddenMarkovSampler": "hmm.sampler",
    "MetropolisedSampler": "metropolised",
    "SequentialSampler": "sequential",
    "ShrinkageSampler": "gaussian.shrinkage",
    "swap_test": "swap_test",
}
