"""Running a study, redrawing it, merging its parts, and replaying one of its replications."""

import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from knockbench.config.studies import load_study
from knockbench.errors import InputError
from knockbench.study.running.description import check_plan
from knockbench.study.running.plan import Missing, Plan, make_plan
from knockbench.study.running.runner import accept_current, complete, find_missing
from knockbench.study.scoring.own_measures import keep_own_measures
from knockbench.study.store.database import FILE_NAME, Store, open_store
from knockbench.study.store.merge import merge_stores
from knockbench.study.store.provenance import Snapshot, file_digest
from knockbench.study.store.records import FAILED, Result
from knockbench.study.store.repair import mend

if TYPE_CHECKING:
    from knockbench.report.studies.outputs import StudyResult
    from knockbench.study.running.replay import Replay

_NAMED = 3  # changed files in a message


def run_study(
    study: str | Path | Mapping[str, Any], overrides: Sequence[str] = (), config_dir: str | Path | None = None
) -> "StudyResult":
    """Compute what a study lacks, and write its tables, figure and page.

    Parameters
    ----------
    study : str, Path or dict
        A study's name, the path of its YAML file, or that file's content. In a dict, a function or an object
        can stand for a method, a part of a scenario, a metric or any `_target_`.
    overrides : list of str
        Words such as "replications=5" or "scenario.rho=0,0.3,0.6", as on the command line.
    config_dir : str or Path, optional
        A folder of your own studies, methods and scenarios.

    Returns
    -------
    StudyResult
        With the data frames `summary`, `replicates` and `differences`, and with `figure()` and `table()`.
        Failures give a warning, as do the plugins' own warnings and the result's `notes`.
    """
    plan = make_plan(load_study(study, overrides, config_dir))
    result = carry_out(
        plan, checked(plan), mend(plan.study.out / "results"), show_progress=sys.stderr.isatty()
    )
    messages = [*result.notes, *warning_lines(result)]
    if result.failed:
        messages.append(f"{result.failed} replications failed; see replicates['error']")
    for message in messages:
        warnings.warn(message, stacklevel=2)
    return result


def replay(
    study: str | Path | Mapping[str, Any],
    overrides: Sequence[str] = (),
    config_dir: str | Path | None = None,
    *,
    scenario: str | None = None,
    amplitude: float | None = None,
    replicate: int = 0,
) -> "Replay":
    """Make one data set of a study again, and run each method on it in this process. Nothing is written.

    Parameters
    ----------
    study, overrides, config_dir
        As for `run_study`. `study` can also be a study's folder of results.
    scenario : str, optional
    amplitude : float, optional
        Each can be left out where there is only one.
    replicate : int
        The replication's number, from 0.

    Returns
    -------
    Replay
        With `X` (n, p), `y` (n,), `truth`, and `selections` and `errors` by method.
    """
    from knockbench.study.running.replay import replay_cells

    plan = make_plan(load_study(study, overrides, config_dir))
    check_plan(plan)
    return replay_cells(plan, scenario, amplitude, replicate)


def checked(plan: Plan) -> dict[str, Any]:
    """Refuse whatever would fail later. Returns the study's record."""
    from knockbench.report.studies.outputs import check_presentation

    record = check_plan(plan)
    check_presentation(record, plan.study.out / "results" / plan.study.name)
    return record


def still_missing(plan: Plan) -> dict[str, Missing]:
    """For each cell's key, the replications that a run would compute first."""
    with open_store(plan.study.out / "results", write=False) as store:
        accept_current(plan, store)
        return find_missing(plan, store)


def carry_out(plan: Plan, record: dict[str, Any], notes: list[str], show_progress: bool) -> "StudyResult":
    """Run a checked plan, and write everything. `notes` are for the result's reader."""
    results = plan.study.out / "results"
    with open_store(results) as store:
        snapshot = accept_current(plan, store)
        store.record(record)
        with _progress(plan.study.name, show_progress) as (expect, done):
            changed = complete(plan, store, snapshot, expect, done)
        store.record(record := record | {"provenances": sorted(store.accepted)})
        keep_own_measures(plan, store)
        if changed:
            notes = [
                *notes,
                f"{_some(changed)} changed during the run, so some results are left out. Run it again.",
            ]
        return _write(store, record, results, notes)


def redraw(folder: str | Path) -> list["StudyResult"]:
    """Write again the study whose folder this is, or every study under an `out` or `results` folder."""
    results, only = _find_store(folder)
    notes = mend(results)
    with open_store(results) as store:
        records = [record for name, record in store.studies().items() if only in (None, name)]
        if not records:
            raise InputError(" ".join([*notes, f"The store has no study for {folder}; run the study first"]))
        return [_write(store, record, results, notes) for record in records]


def merge(folders: Sequence[str | Path], into: str | Path) -> list["StudyResult"]:
    """Join the stores under several `out` folders into another, and write its studies."""
    results = Path(into).expanduser().resolve() / "results"
    merge_stores([_find_store(folder)[0] for folder in folders], results)
    return redraw(results)


def warning_lines(result: "StudyResult") -> list[str]:
    """The plugins' commonest warnings, each once."""
    rows = result.warnings.head(10).to_dict("records")
    return ["{method} warned in {count} replications: {warning}".format(**row) for row in rows]


def _find_store(given: str | Path) -> tuple[Path, str | None]:
    """The `results` folder that holds a store, and the study's name if `given` is one study's folder."""
    folder = Path(given).expanduser().resolve()
    for results, only in ((folder / "results", None), (folder, None), (folder.parent, folder.name)):
        if (results / FILE_NAME).is_file():
            return results, only
    raise InputError(f"no stored results for {folder}; give the `out` of a run, or its results/NAME")


def _write(store: Store, record: dict[str, Any], results: Path, notes: list[str]) -> "StudyResult":
    from knockbench.report.studies.outputs import StudyResult, write_study
    from knockbench.study.scoring.summary import summarise

    home = results.resolve() / record["name"]
    now = Snapshot([os.path.normpath(home / folder) for folder in record["folders"]])
    stored = store.provenances(key for cell in record["cells"] for key in (cell["key"], cell["twin"]) if key)
    if record["provenances"] is None:  # its run was cut short
        record = record | {
            "provenances": [number for number, text in stored.items() if not now.differing(text)]
        }
    used = [stored[number] for number in record["provenances"] if number in stored]
    stale = {source.name for text in used for source in now.differing(text)}
    stale |= {
        Path(path).name
        for path, was in record["files"].items()
        if file_digest(os.path.normpath(home / path)) != was
    }
    if stale:
        notes = [
            *notes,
            f"These results no longer match the code: {_some(stale)} changed. Run the study again.",
        ]
    result = StudyResult(**vars(summarise(store, record, results, list(notes))))
    write_study(result)
    return result


def _some(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:_NAMED]) + (f" and {len(listed) - _NAMED} more" if len(listed) > _NAMED else "")


@contextmanager
def _progress(
    name: str, show: bool
) -> Iterator[tuple[Callable[[int], None], Callable[[Iterable[Result]], None]]]:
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
    bar = progress.Progress(*columns, console=Console(stderr=True), disable=not show, **options)
    task, total, failed = bar.add_task(name, failed=0), 0, 0

    def expect(count: int) -> None:
        nonlocal total
        total += count
        bar.update(task, total=total)
        bar.start()

    def done(results: Iterable[Result]) -> None:
        nonlocal failed
        statuses = [result.status for result in results]
        failed += statuses.count(FAILED)
        bar.update(task, advance=len(statuses), failed=failed)

    try:
        yield expect, done
    finally:
        if total:
            bar.stop()
