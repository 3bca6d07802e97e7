"""Numerical fits, which know nothing of knockoffs or error rates."""

PUBLIC = {
    "HorseshoeRegression": "horseshoe.estimator",
    "Prior": "additive.prior",
    "SpikeSlabRegression": "additive.estimator",
}
