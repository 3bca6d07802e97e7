"""Running a study, redrawing it, and replaying one of its replications."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knockbench.arrays import BoolArray
from knockbench.config.studies import load_study
from knockbench.errors import InputError
from knockbench.study.plan import Plan, check_plan, make_plan
from knockbench.study.records import FAILED, Result
from knockbench.study.runner import run_missing
from knockbench.study.store import FILE_NAME, Store, open_store

if TYPE_CHECKING:
    from knockbench.study.replay import Replay
    from knockbench.study.summary import StudyResult


def run_study(
    study: str | Path, overrides: Sequence[str] = (), config_dir: str | Path | None = None
) -> "StudyResult":
    """Compute what a study lacks, and write its tables, figure and page.

    Parameters
    ----------
    study
        A study's name, or the path of its YAML file.
    overrides
        Words such as "replications=5" or "scenario.rho=0,0.3,0.6", as on the command line.
    config_dir
        A folder of your own studies, methods and scenarios.

    Returns
    -------
    StudyResult
        With the data frames `summary`, `replicates` and `differences`. Failures give a warning.
    """
    plan = make_plan(load_study(study, overrides, config_dir))
    result = carry_out(plan, check_plan(plan), show_progress=sys.stderr.isatty())
    if result.failed:
        warnings.warn(f"{result.failed} replications failed; see replicates['error']", stacklevel=2)
    return result


def replay(
    study: str | Path,
    overrides: Sequence[str] = (),
    config_dir: str | Path | None = None,
    *,
    scenario: str | None = None,
    amplitude: float | None = None,
    replicate: int = 0,
) -> "Replay":
    """Make one data set of a study again, and run each method on it in this process. Nothing is written.

    `study` is as for `run_study`, or a study's folder of results. `scenario` and `amplitude` can be left out
    where there is only one. The result has `X`, `y`, `truth`, and `selections` and `errors` by method.
    """
    from knockbench.study.replay import replay_cells

    plan = make_plan(load_study(study, overrides, config_dir))
    check_plan(plan)
    return replay_cells(plan, scenario, amplitude, replicate)


def still_missing(plan: Plan) -> dict[str, BoolArray]:
    """For each cell's key, the replications that a run would compute."""
    with open_store(plan.study.out / "results", create=False) as store:
        longest_last = sorted(plan.cells, key=lambda cell: cell.replications)
        return {cell.key: store.missing(cell.key, cell.replications) for cell in longest_last}


def carry_out(plan: Plan, record: dict[str, Any], show_progress: bool) -> "StudyResult":
    """Run a checked plan, and write everything."""
    missing, results = still_missing(plan), plan.study.out / "results"
    with open_store(results) as store:
        store.record(record)
        if total := sum(int(lacking.sum()) for lacking in missing.values()):
            with _progress(plan.study.name, total, show_progress) as done:
                run_missing(plan, store, missing, done)
        return _write(store, record, results)


def redraw(folder: str | Path) -> list["StudyResult"]:
    """Write again the study whose folder this is, or every study under an `out` or `results` folder."""
    folder = Path(folder).expanduser().resolve()
    for results, only in ((folder / "results", None), (folder, None), (folder.parent, folder.name)):
        if (results / FILE_NAME).is_file():
            with open_store(results) as store:
                records = [record for name, record in store.studies().items() if only in (None, name)]
                if records:
                    return [_write(store, record, results) for record in records]
    raise InputError(f"no stored results for {folder}; give the `out` of a run, or its results/NAME")


def _write(store: Store, record: dict[str, Any], results: Path) -> "StudyResult":
    from knockbench.report.studies import write_study
    from knockbench.study.summary import summarise

    result = summarise(store, record, results)
    write_study(result)
    return result


@contextmanager
def _progress(name: str, total: int, show: bool) -> Iterator[Callable[[Iterable[Result]], None]]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left, {task.fields[failed]} failed"),
    )
    options: dict[str, Any] = {"refresh_per_second": 2, "speed_estimate_period": 3600}
    with progress.Progress(*columns, console=Console(stderr=True), disable=not show, **options) as bar:
        task, failed = bar.add_task(name, total=total, failed=0), 0

        def done(results: Iterable[Result]) -> None:
            nonlocal failed
            statuses = [result.status for result in results]
            failed += statuses.count(FAILED)
            bar.update(task, advance=len(statuses), failed=failed)

        yield done
