"""Horseshoe draws for each family, and R's forward search on them. It writes projection_projpred.json.

It needs an R with projpred (2.3.0 made the numbers), MASS and jsonlite. RSCRIPT names its Rscript.
"""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import knockbench as kb

EXTRAS = {
    "gaussian": "sigma",
    "negative_binomial": "shape",
    "ordinal": "thresholds",
    "survival": "log_baseline",
}
CUTS = [0.4, 1.2]


def make_case(family, n, p, size, draws, rng):
    """Correlated columns with four effects, an outcome, `draws` posterior draws, and as many new rows."""
    X = (rng.normal(size=(2 * n, p)) + 0.7 * rng.normal(size=(2 * n, 1))).round(2)
    eta = X[:, [5, 2, 7, 0]] @ [1.0, -0.8, 0.5, -0.3]
    time = rng.exponential(np.exp(-eta)).round(3) + 0.001
    y = {
        "gaussian": rng.normal(eta).round(2),
        "bernoulli": (rng.logistic(eta) > 0).astype(int),
        "negative_binomial": rng.negative_binomial(2, 2 / (2 + np.exp(1 + eta))),
        "ordinal": np.searchsorted([-1, 0, 1.5], rng.logistic(eta)),
        "survival": np.array([np.minimum(time, 3), time < 3]),
    }[family]
    (X, new_X), (y, new_y) = np.split(X, 2), np.split(y, 2, axis=-1)
    fit = kb.HorseshoeRegression(family, chains=1, draws=1000, intervals=CUTS, random_state=0)
    fit.fit(X, kb.Survival(*y) if family == "survival" else y)
    kept = {name: values[0, :: 1000 // draws].round(4) for name, values in fit.draws_.items()}
    new = {"new_X": new_X, "new_y": new_y} if family in ("gaussian", "bernoulli") else {}
    return new | {
        "family": family,
        "size": size,
        "X": X,
        "y": y,
        "cuts": CUTS,
        "coef": kept["coef"],
        "intercept": kept.get("intercept", np.zeros(draws)),
        "extras": kept[EXTRAS[family]].reshape(draws, -1) if family in EXTRAS else np.empty((draws, 0)),
    }


def search_in_r(cases):
    """R's result for each of the named cases."""
    with TemporaryDirectory() as folder:
        given, found = Path(folder, "cases.json"), Path(folder, "results.json")
        given.write_text(json.dumps(cases, default=np.ndarray.tolist))
        script = Path(__file__).with_suffix(".R")
        subprocess.run([os.environ.get("RSCRIPT", "Rscript"), script, given, found], check=True)
        return json.loads(found.read_text())


def main():
    rng = np.random.default_rng(5107)
    cases = {family: make_case(family, 80, 10, 7, 40, rng) for family in ("bernoulli", *EXTRAS)}
    lines = []
    for name, found in search_in_r(cases).items():
        found.pop("seconds", None)
        text = json.dumps(cases[name] | {"r": found}, default=np.ndarray.tolist, separators=(",", ":"))
        lines.append(f'"{name}": {text}')
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
