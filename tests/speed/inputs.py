"""The covariates and outcomes that every method is timed on."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer

import knockbench as kb
from knockbench.data.columns import standardise

MELANOMA = Path(__file__).parents[3] / "shared" / "data" / "melanoma" / "expression.csv.gz"


def covariates(n, p, rng, rho=0.3, factors=0):
    """AR(1) columns, plus shared factors that each add 4% of their variance."""
    X = rng.standard_normal((p, n))
    for j in range(1, p):
        X[j] = rho * X[j - 1] + (1 - rho**2) ** 0.5 * X[j]
    return X.T + rng.standard_normal((n, factors)) @ rng.standard_normal((factors, p)) / 5


INPUTS = {
    "50 x 20": lambda rng: covariates(50, 20, rng, rho=0.5),
    "Breast cancer, 569 x 30": lambda rng: load_breast_cancer().data,
    "300 x 2,000": lambda rng: covariates(300, 2000, rng, rho=0.9),
    "Melanoma, 361 x 2,000": lambda rng: pd.read_csv(MELANOMA, index_col=0).to_numpy(),
    "1,000 x 20,000": lambda rng: covariates(1000, 20_000, rng, rho=0.6, factors=20),
    "20,000 x 200": lambda rng: covariates(20_000, 200, rng, rho=0) + 1.5 * rng.normal(size=(20_000, 1)),
}
if not MELANOMA.exists():
    del INPUTS["Melanoma, 361 x 2,000"]


def make(name):
    """An input's covariates and outcomes."""
    rng = np.random.default_rng(2027)
    X = np.ascontiguousarray(INPUTS[name](rng))
    return X, outcomes(X, rng)


def outcomes(X, rng):
    """An outcome of each type, which up to ten columns drive."""
    n, p = X.shape
    signals = standardise(X[:, rng.choice(p, min(10, p // 4), replace=False)]).clip(-3, 3)
    eta = standardise(signals @ rng.choice([-1.0, 1.0], (signals.shape[1], 1)))[:, 0]
    return [
        kb.Continuous(1.5 * eta + rng.standard_normal(n)),
        kb.Binary(2.5 * eta + rng.logistic(size=n) > 0),
        kb.Count(rng.poisson(np.exp(0.8 * eta))),
        kb.Survival(rng.exponential(np.exp(-1.2 * eta)), rng.random(n) < 0.7),
    ]
