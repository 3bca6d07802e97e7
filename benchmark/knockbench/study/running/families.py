"""Which cells can share a worker.

All that a worker has loaded counts for each of its later results. So code and files that may change on their
own get workers of their own: an edit of the user's method must not make the other methods' results stale.
"""

import os
from collections.abc import Iterator, Mapping

from knockbench.config import live
from knockbench.config.names import modules_of
from knockbench.config.targets import strings, targets
from knockbench.study.running.plan import Missing, Plan
from knockbench.study.store.records import Case, Recipe, Task


def family_of(recipe: Recipe, case: Case) -> str:
    """What a cell uses besides knockbench's own code: modules, a rival's package, and named files."""
    parts = [recipe.settings, recipe.covariates, case.signal, case.outcome]
    names = {text for text in strings(parts) if os.path.exists(text)}
    for target in targets(parts):
        if target.startswith(live.PREFIX):
            names.add(target)
        elif not target.startswith("knockbench."):
            names.update(modules_of(target))
        elif modules_of(target)[0].startswith("knockbench.methods.rivals."):
            names.add(recipe.method)
    return "\n".join(sorted(names))


def recipes_by_cell(plan: Plan) -> dict[str, Recipe]:
    """Each cell's recipe, with its family and only that family's cases."""
    shared: dict[tuple[str, str], Recipe] = {}
    recipes = {}
    for key, whole in plan.recipes.items():
        family = family_of(whole, whole.cases[key])
        recipes[key] = shared.setdefault((whole.key, family), whole._replace(family=family, cases={}))
        recipes[key].cases[key] = whole.cases[key]
    return recipes


def tasks_by_family(plan: Plan, missing: Mapping[str, Missing]) -> Iterator[Task]:
    """The plan's tasks, one family after another. knockbench's own come last, so errors show early."""
    recipes = recipes_by_cell(plan)
    families = dict.fromkeys(recipe.family for recipe in recipes.values())
    for family in sorted(families, key=lambda family: not family):
        own = {key: each for key, each in missing.items() if recipes[key].family == family}
        for task in plan.tasks(own):
            yield task._replace(recipe=recipes[task.cells[0]])
