"""From a study to its cells, and from the cells that lack results to tasks."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace

from knockbench.config.specs import MethodSpec, Point, ScenarioSpec, StudySpec
from knockbench.errors import InputError
from knockbench.study.store.keys import Keys, digest
from knockbench.study.store.records import Case, Recipe, Task


@dataclass(frozen=True)
class Cell:
    """One row of the summary. Cells with one key, as in a sweep of another method, share their results."""

    key: str
    point: Point
    scenario: ScenarioSpec
    method: MethodSpec
    amplitude: float
    recipe: Recipe
    replications: int
    twin: "Cell | None" = None  # the same method on the same data with another seed, if agreement is measured


@dataclass(frozen=True)
class Missing:
    """The replications of a cell that are to be computed.

    They are never listed, since they can be millions.
    """

    wanted: range
    held: Set[int] = frozenset()  # all within `wanted`

    def __contains__(self, replicate: int) -> bool:
        return replicate in self.wanted and replicate not in self.held

    def __len__(self) -> int:
        return len(self.wanted) - len(self.held)


@dataclass(frozen=True)
class Plan:
    """All that a study asks for."""

    study: StudySpec
    cells: list[Cell] = field(default_factory=list)

    @property
    def folders(self) -> list[str]:
        """Where the user's Python files are looked for."""
        return list(self.cells[0].method.folders)

    @property
    def recipes(self) -> dict[str, Recipe]:
        """The recipe of each cell and each twin, by its key."""
        return {each.key: each.recipe for cell in self.cells for each in (cell, cell.twin) if each}

    def tasks(self, missing: Mapping[str, Missing]) -> Iterator[Task]:
        """Tasks for each cell's missing replications, made one at a time."""
        lacking: dict[str, tuple[Recipe, list[str]]] = {}
        for key, recipe in self.recipes.items():
            if missing.get(key):
                lacking.setdefault(recipe.key, (recipe, []))[1].append(key)
        for recipe, keys in lacking.values():  # a method is prepared again for each target
            keys.sort(key=lambda key, cases=recipe.cases: cases[key].fdr)  # type: ignore[misc]
        spans = [each.wanted for each in missing.values() if each] or [range(0)]
        for replicate in range(min(span.start for span in spans), max(span.stop for span in spans)):
            for recipe, keys in lacking.values():
                if cells := [key for key in keys if replicate in missing[key]]:
                    yield Task(recipe, replicate, cells)


def make_plan(study: StudySpec) -> Plan:
    """List a study's cells. Scenarios whose covariates have the same settings share one recipe a method."""
    keys, plan = Keys(), Plan(study)
    recipes: dict[str, Recipe] = {}

    def joined(new: Recipe, key: str, case: Case) -> Recipe:
        recipe = recipes.setdefault(new.key, new)
        recipe.files.update(new.files)
        recipe.cases[key] = case
        return recipe

    for point in study.points:
        methods = [(method, keys.of(method)) for method in point.methods]
        for scenario in point.scenarios:
            scenario_key = keys.of(scenario)
            covariates, signal, outcome = scenario.settings.values()
            for method, method_key in methods:
                if method.scenarios is not None and scenario.name not in method.scenarios:
                    continue
                shared, files = (
                    digest(method_key, covariates, point.seed),
                    keys.files(method) | keys.files(scenario),
                )
                recipe = Recipe(shared, method.base, method.settings, covariates, point.seed, files, {})
                again = recipe._replace(key=digest(shared, "again"), method=f"{method.base} again", cases={})
                planned = study.planned[scenario.name, method.name]
                for amplitude in scenario.amplitudes:
                    key = digest(method_key, scenario_key, amplitude, point.seed, point.fdr)
                    case = Case(scenario.base, signal, outcome, amplitude, point.fdr)
                    cell = Cell(key, point, scenario, method, amplitude, joined(recipe, key, case), planned)
                    if "agreement" in study.metrics:
                        key = digest(key, "again")
                        cell = replace(cell, twin=replace(cell, key=key, recipe=joined(again, key, case)))
                    plan.cells.append(cell)
    if not plan.cells:
        raise InputError("every method is limited to scenarios that this run does not have")
    return plan
