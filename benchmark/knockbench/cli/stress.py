"""The command `stress`: a search for the scenarios in which a method loses control of its FDR."""

import argparse
import sys
from typing import Any

_KEYS = """keys:
  data_sets=5000 or minutes=N  finalists=5  space=FILE  scenario.KEY=A,B (to narrow the space)
  and those of run: fdr  seed  name  out  jobs  time_limit  runner=dask  method.NAME.KEY  replications
It takes about five minutes on two cores for a method that needs 0.1 s. The same command resumes it."""


def add_commands(commands: Any) -> None:
    """Add `stress`."""
    parser = commands.add_parser(
        "stress",
        help="search for the scenarios in which a method loses its FDR control",
        usage="%(prog)s METHOD [--config-dir DIR] [--dry-run] [key=value ...]",
        description="Search a space of scenarios for the highest FDR, and confirm the worst on fresh seeds.",
        epilog=_KEYS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("method", metavar="METHOD", help="a method's name, or MODULE.FUNCTION")
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own methods and scenario parts")
    parser.add_argument("--dry-run", action="store_true", help="check the request and print the space")
    parser.set_defaults(func=_stress)


def _stress(args: argparse.Namespace) -> int:
    from knockbench.api.stress import carry_out, prepare

    test, plan = prepared = prepare(args.method, args.overrides, args.config_dir)
    budget = test.budget
    size = f"{budget.data_sets:,} data sets" if budget.minutes is None else f"{budget.minutes:g} minutes"
    print(f"{plan.study.name}: {size}, at a target FDR of {plan.study.points[0].fdr:g}", flush=True)
    if args.dry_run:
        print(*(f"  {factor.name}: {factor}" for factor in test.space.factors), sep="\n")
        return 0
    try:
        result = carry_out(prepared, show_progress=True)
    except KeyboardInterrupt:
        print("Finished results are stored; the same command continues from there.", file=sys.stderr)
        raise
    print(f"\n{result}\nWrote {result.page}", flush=True)
    for line in (*result.confirmation.notes, *result.warnings):
        print(line, file=sys.stderr)
    return int(result.failed > 0)
