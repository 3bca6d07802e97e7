"""The commands `run`, `list` and `report`."""

import argparse
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knockbench.study.summary import StudyResult

KEYS = """keys:
  scenarios=[..]  methods=[..]  amplitudes=[..]  replications  fdr  seed  jobs  name  out  time_limit
  scenario.KEY (such as n, p, k or rho)  method.NAME.KEY  runner=dask  runner.address  tolerance  figure.x
A comma list is a sweep: scenario.rho=0,0.3,0.6"""
_SHOWN_FAILURES = 10


def add_commands(commands: Any) -> None:
    """Add the three commands to the parser."""
    runs = commands.add_parser(
        "run",
        help="run a simulation study",
        usage="%(prog)s STUDY [--config-dir DIR] [--dry-run] [key=value ...]",
        description="Compute what a study lacks, and write its tables, figure and page.",
        epilog=KEYS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    runs.add_argument("study", metavar="STUDY", help="a study's name, or the path of a YAML file")
    runs.add_argument("--dry-run", action="store_true", help="check the study and say what would be computed")
    runs.add_argument(
        "-m", "--multirun", action="store_true", help="accepted as in Hydra; sweeps need no flag"
    )
    runs.set_defaults(func=lambda args: run(args.study, args.overrides, args.config_dir, args.dry_run))

    lists = commands.add_parser("list", help="list the studies, scenarios and methods")
    lists.set_defaults(func=_list, takes_keys=False)
    for parser in (runs, lists):
        parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own configs and plugins")

    reports = commands.add_parser("report", help="redraw tables, figures and pages from stored results")
    reports.add_argument("folder", metavar="DIR", help="a study's results/NAME, or an `out` for all of them")
    reports.set_defaults(func=_report, takes_keys=False)


def run(
    study: str,
    overrides: Sequence[str],
    config_dir: str | None = None,
    dry_run: bool = False,
    scenario: Mapping[str, Any] | None = None,
) -> int:
    """Run a study and print its tables. `scenario` holds plain values, such as a table's `path` and `id`."""
    from knockbench.api.studies import carry_out, still_missing
    from knockbench.config.studies import load_study
    from knockbench.study.plan import check_plan, make_plan

    plan = make_plan(load_study(study, overrides, config_dir, scenario))
    record, missing = check_plan(plan), still_missing(plan)
    wanted, lacking = sum(map(len, missing.values())), sum(each.sum() for each in missing.values())
    print(*record["notes"], sep="\n", end="\n" * bool(record["notes"]))
    print(
        f"{plan.study.name}: {len(missing):,} cells x {plan.study.replications:,} replications; "
        f"{wanted - lacking:,} results are stored, {lacking:,} to compute",
        flush=True,
    )
    if dry_run:
        print(f"\n{plan.study.yaml}", end="")
        return 0
    try:
        return _show(carry_out(plan, record, show_progress=True))
    except KeyboardInterrupt:
        print("Finished results are stored; the same command continues from there.", file=sys.stderr)
        raise


def _list(args: argparse.Namespace) -> int:
    from knockbench.config.catalogue import Catalogue

    catalogue = Catalogue([args.config_dir] if args.config_dir else [])
    for kind, heading in (("study", "Studies"), ("scenario", "Scenarios"), ("method", "Methods")):
        print(heading)
        for name, path in catalogue.paths(kind).items():
            print(f"  {name:<22} {catalogue.describe(path)}".rstrip())
    return 0


def _report(args: argparse.Namespace) -> int:
    from knockbench.api.studies import redraw

    for result in redraw(args.folder):
        _show(result)
    return 0


def _show(result: "StudyResult") -> int:
    """Print the tables and the failures. Returns the exit status of a run."""
    from knockbench.report import study_tables as tables
    from knockbench.report.studies import plot_path

    for table in tables.summary_tables(result, by_name=True):
        print(f"\n{tables.as_terminal(table)}")
    print(f"\n{textwrap.fill(tables.verdict_rule(result), 110)}")
    print(f"Wrote {result.folder} and {plot_path(result)}", flush=True)
    if result.failed:
        for row in tables.failures(result).head(_SHOWN_FAILURES).to_dict("records"):
            print("{method} failed {count} times on {scenario}: {error}".format(**row), file=sys.stderr)
        print(f"{result.failed} replications failed; the next run tries them again.", file=sys.stderr)
    return int(bool(result.failed))
