"""Running the user's own metrics on a study's stored results."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from knockbench.config.sources import path_kept
from knockbench.config.specs import about
from knockbench.study.running.plan import Plan
from knockbench.study.running.seeds import global_generators_kept
from knockbench.study.scoring.metrics import own_metrics
from knockbench.study.store.database import Store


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
        for replicate, lists in store.details(cell.key, cell.replications).items():
            offered: dict[str, Any] = {"p": lists["p"], "fdr": cell.point.fdr}
            if needs_data:  # they are made again from their seeds
                y = simulator.outcome(cell.recipe, replicate, cell.recipe.cases[cell.key])[0]
                offered |= {"X": simulator.design(cell.recipe, replicate).X, "y": y.plain}
            for name, (function, names) in metrics.items():
                offered |= {key: np.array(lists[key], int) for key in ("selected", "truth", "ranking")}
                offered["sets"] = [np.array(members) for members in lists["sets"]]
                with about(f"metric {name}, on replication {replicate} of {cell.method.name}"):
                    value = float(function(**{key: offered[key] for key in names}))
                yield name, cell.key, replicate, value + 0.0  # SQLite keeps no negative zero
