"""Data sets with a known truth."""

PUBLIC = {
    "Autoregressive": "covariates",
    "Bernoulli": "responses",
    "Blocks": "covariates",
    "Confounded": "covariates",
    "Equicorrelated": "covariates",
    "Gaussian": "responses",
    "LogNormal": "covariates",
    "Mixed": "covariates",
    "Planted": "signals",
    "Poisson": "responses",
    "Predictive": "signals",
    "Table": "table",
    "Trial": "covariates",
    "Weibull": "responses",
}
