"""One name for each packaged part, `knockbench.NAME`, however a config spells it.

Version 0.1 named parts by their modules, in its packaged files and in each study's `config.yaml`. Those files
are stored data, so this table migrates them as they are read.
"""

from typing import Any

import knockbench
from knockbench.config import live

_RELEASED = {
    "knockoffs.adaptive.sampler": ["FactorGraphSampler"],
    "knockoffs.adaptive.statistics": ["EffectPosterior", "InteractionPosterior"],
    "knockoffs.boosting_statistics": ["RiskReduction", "RSquaredDifference"],
    "knockoffs.fixed_x": ["FixedXSampler", "SignedMaxEntry"],
    "knockoffs.gaussian": ["GaussianSampler"],
    "knockoffs.lasso_statistics": ["LassoCoefficient", "LassoEntry"],
    "knockoffs.sequential": ["SequentialSampler"],
    "knockoffs.shrinkage": ["ShrinkageSampler"],
    "knockoffs.tree_statistics": ["ForestImportance", "LightGBMGain"],
    "methods.classical": ["MarginalTests", "RegressionTests"],
    "methods.estimators": ["EstimatorImportance", "EstimatorSelection"],
    "methods.horseshoe": ["HorseshoeMethod"],
    "methods.knockoff": ["KnockoffMethod"],
    "methods.lasso": ["CrossValidatedLasso", "PermutationLasso"],
    "simulate.covariates": [
        "Autoregressive",
        "Blocks",
        "Confounded",
        "Equicorrelated",
        "LogNormal",
        "Mixed",
        "Trial",
    ],
    "simulate.responses": ["Bernoulli", "Gaussian", "Poisson", "Weibull"],
    "simulate.signals": ["Planted", "Predictive"],
    "simulate.table": ["Table"],
}
_RELEASED_PATHS = {
    f"knockbench.{name}": f"knockbench.{module}.{name}"
    for module, names in _RELEASED.items()
    for name in names
}
_PRESENT_PATHS = {
    f"knockbench.{name}": f"knockbench.{home}.{name}" for name, home in knockbench._HOMES.items()
}
_SHORT = {path: short for paths in (_RELEASED_PATHS, _PRESENT_PATHS) for short, path in paths.items()}


def shortened(node: Any) -> Any:
    """A copy of a config in which every packaged `_target_` has its short name."""
    if isinstance(node, list):
        return [shortened(child) for child in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _SHORT.get(str(child), child) if key == "_target_" else shortened(child)
        for key, child in node.items()
    }


def seed_name(target: str) -> str:
    """The name from which a part's random stream derives. A released part keeps the stream that it had."""
    return live.plain_name(target) if target.startswith(live.PREFIX) else _RELEASED_PATHS.get(target, target)


def modules_of(target: str) -> list[str]:
    """The modules that hold the code behind a `_target_`."""
    if target.startswith(live.PREFIX):
        return live.OBJECTS[target].modules
    return [_PRESENT_PATHS.get(target, target).rpartition(".")[0]]
