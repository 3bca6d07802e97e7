"""The quickest other ways to each method's selection.

A knockoff method's peer is the quickest sampler's time plus that of the quickest statistic. Tree statistics
get as many columns as screening leaves, and are not charged for it.
"""

import runpy
from functools import partial
from pathlib import Path

import jax
import knockpy
import lightgbm
import numpy as np
from numpyro.infer import MCMC, NUTS, init_to_median
from peers import Timing, adelie_timing, python_timing, r_timings
from scipy.stats import false_discovery_control
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import f_regression
from sklearn.linear_model import ElasticNetCV

from knockbench.covariates.gaussian.second_order import GaussianSampler
from knockbench.data.columns import standardise
from knockbench.methods.horseshoe import FAMILIES

BUILD_MODEL = runpy.run_path(Path(__file__).parents[1] / "reference/horseshoe_numpyro.py")["build_model"]
# A method's task in peers.R, and the package that does it.
R_TASKS = {
    "bh_screening": ("marginal", "R survival"),
    "by_screening": ("marginal", "R survival"),
    "regression_bh": ("regression", "R"),
    "lasso_cv": ("lasso", "glmnet"),
    "elastic_net_cv": ("elastic_net", "glmnet"),
    "permutation_lasso": ("permutation", "glmnet"),
    "knockoff_fixed_x": ("fixed_x", "R knockoff"),
    "knockoff_lcd": ("lasso", "glmnet"),
    "knockoff_boosting": ("screened_boosting", "mboost"),
    "knockoff_unscreened": ("boosting", "mboost"),
    "knockoff_forest": ("forest", "ranger"),
}
SAMPLED = [f"knockoff_{name}" for name in ("adaptive", "boosting", "forest", "lcd", "lightgbm", "unscreened")]


def quickest(timings):
    """The (name, timing) with the fewest seconds among those that ran, or None."""
    return min(filter(lambda peer: peer[1], timings.items()), key=lambda peer: peer[1], default=None)


def sampler(X, y, limit):
    """The quickest peer at estimating a covariance and drawing equicorrelated knockoffs."""

    def by_knockpy():
        Z = standardise(X)
        covariance = knockpy.utilities.estimate_covariance(Z)[0]
        knockpy.knockoffs.GaussianSampler(Z, Sigma=covariance, method="equicorrelated").sample_knockoffs()

    timings = {"R knockoff": r_timings({"knockoffs": limit}, X, y).get("knockoffs")}
    return quickest(timings | {"knockpy": python_timing(by_knockpy, limit)})


def methods(limits, X, y, drawing):
    """The quickest peer of each method in `limits`, given the quickest sampler, `drawing`."""
    found = _direct({name: limit for name, limit in limits.items() if name not in SAMPLED}, X, y)
    if drawing is None:
        return found
    name, drawn = drawing
    # Where the sampler alone is past the limit, the statistic cannot change the verdict.
    left = {method: limits[method] - drawn.seconds for method in SAMPLED if method in limits}
    found |= {method: (name, Timing(drawn.seconds, True)) for method, rest in left.items() if rest <= 0}
    if left := {method: max(rest, 1.5) for method, rest in left.items() if rest > 0}:
        Z = np.hstack([X, GaussianSampler("equi")(X, np.random.default_rng(0))])
        for method, (other, scored) in _direct(left, Z, y).items():
            total = Timing(drawn.seconds + scored.seconds, drawn.stopped or scored.stopped)
            found[method] = name if other == name else f"{name} + {other}", total
    return found


def _direct(limits, X, y):
    tasks = {name: R_TASKS[name] for name in limits if name in R_TASKS}
    if y.kind != "survival":
        tasks = {name: task for name, task in tasks.items() if task[0] != "marginal"}
    by_r = r_timings({task: limits[name] for name, (task, _) in tasks.items()}, X, y)
    found = {}
    for name, limit in limits.items():
        timings = {tasks[name][1]: by_r.get(tasks[name][0])} if name in tasks else {}
        if peer := quickest(timings | _in_python(name, limit, X, y)):
            found[name] = peer
    return found


def _in_python(name, limit, X, y):
    timed = partial(python_timing, limit=limit)
    target = y.null_fit().residual if y.kind == "survival" else y.values
    mixing = {"lasso_cv": 1.0, "knockoff_lcd": 1.0, "elastic_net_cv": 0.5}.get(name)
    if mixing and y.kind == "survival":
        return {"adelie": adelie_timing(X, y, limit, mixing)}
    if mixing and y.kind == "continuous":
        model = ElasticNetCV(l1_ratio=mixing, eps=0.01 if len(X) < X.shape[1] else 1e-4)
        return {"scikit-learn": timed(lambda: model.fit(standardise(X), target))}
    if name.endswith("_screening") and y.kind != "survival":
        correct = partial(false_discovery_control, method=name[:2])
        return {"scikit-learn": timed(lambda: correct(f_regression(X, target)[1]) <= 0.2)}
    if name == "horseshoe":
        return {"NumPyro": timed(lambda: _nuts(standardise(X), y))}
    if name == "knockoff_adaptive":
        statistic = knockpy.mlr.MLR_Spikeslab()
        return {"knockpy": timed(lambda: statistic.fit(*np.hsplit(X, 2), groups=None, y=target))}
    kept = X[:, : len(X)]
    if name == "knockoff_forest":
        forest = RandomForestRegressor(200, max_features=0.33, min_samples_leaf=5, max_samples=0.632)
        return {"scikit-learn": timed(lambda: forest.fit(kept, target).feature_importances_)}
    if name == "knockoff_lightgbm":
        objective = {"binary": "binary", "count": "poisson"}.get(y.kind, "l2")
        settings = {"objective": objective, "num_leaves": 4, "feature_fraction": 0.33, "num_threads": 1}
        settings |= {"min_data_in_leaf": min(len(X) // 20, 20), "verbosity": -1}
        return {"LightGBM": timed(lambda: lightgbm.train(settings, lightgbm.Dataset(kept, target), 200))}
    return {}


def _nuts(X, y):
    """As many draws as the method `horseshoe` takes."""
    if y.kind == "survival":
        cuts = np.quantile(y.time, np.arange(1, 16) / 16)
        model = BUILD_MODEL("survival", X, (y.time, y.event), cuts=cuts)
    else:
        model = BUILD_MODEL(FAMILIES[y.kind], X, y.values)
    chain = MCMC(
        NUTS(model, init_strategy=init_to_median), num_warmup=60, num_samples=500, progress_bar=False
    )
    chain.run(jax.random.PRNGKey(0))
    jax.block_until_ready(chain.get_samples())
