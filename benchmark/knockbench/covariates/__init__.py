"""Models of X. None of them sees the outcome."""

PUBLIC = {
    "FactorGraphSampler": "copula.model",
    "FixedXSampler": "gaussian.fixed_x",
    "GaussianSampler": "gaussian.second_order",
    "SequentialSampler": "sequential",
    "ShrinkageSampler": "gaussian.shrinkage",
    "swap_test": "swap_test",
}
