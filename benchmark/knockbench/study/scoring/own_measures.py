"""Running the user's own metrics on a study's stored results."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from knockbench.config.sources import path_kept
from knockbench.config.specs import about
from knockbench.study.running.plan import Plan
from knockbench.study.running.seeds import global_generators_kept
from knockbench.study.scoring.metrics import own_metrics
from knockbench.study.store.database import Store
from knockbench.study.store.records import KEPT_ON_DEMAND


def outputs_read(plan: Plan) -> list[str]:
    """Which of a method's ranking, scores and details the metrics read, so that results must hold them."""
    with global_generators_kept(), path_kept():
        metrics = own_metrics(plan.study.metrics, plan.folders)
    return [name for name in KEPT_ON_DEMAND if any(name in names for _, names in metrics.values())]


def keep_own_measures(plan: Plan, store: Store) -> None:
    """Store their values, so that a report needs none of the user's code."""
    with global_generators_kept(), path_kept():
        store.keep_measures(plan.study.name, list(_values(plan, store)))


def _values(plan: Plan, store: Store) -> Iterator[tuple[str, str, int, float]]:
    metrics = own_metrics(plan.study.metrics, plan.folders)
    if not metrics:
        return
    from knockbench.study.running.tasks import Simulator

    simulator, needs_data = Simulator(), any({"X", "y"} & set(names) for _, names in metrics.values())
    for cell in plan.cells:
        for replicate, stored in store.with_outputs(cell.key, cell.replications):
            offered = stored | {"fdr": cell.point.fdr}
            offered |= {key: np.array(stored[key], int) for key in ("selected", "truth", "ranking")}
            offered["sets"] = [np.array(members) for members in stored["sets"]]
            if needs_data:  # they are made again from their seeds
                y = simulator.outcome(cell.recipe, replicate, cell.recipe.cases[cell.key])[0]
                offered |= {"X": simulator.design(cell.recipe, replicate).X, "y": y.plain}
            place = f"replication {replicate} of {cell.method.name} on {cell.scenario.name}"
            for name, (function, names) in metrics.items():
                with about(f"metric {name}, in {place}"):
                    value = float(function(**{key: deepcopy(offered[key]) for key in names}))
                yield name, cell.key, replicate, value + 0.0  # SQLite keeps no negative zero
