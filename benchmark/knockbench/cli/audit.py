"""The command `audit`: a study on a user's own table."""

import argparse
from dataclasses import fields
from typing import Any

from knockbench.cli import studies
from knockbench.cli.own_data import add_outcome, add_table, say
from knockbench.errors import InputError

_READING = ("id", "drop", "transpose", "header_row", "missing", "decimal", "transform")
_OF_OUTCOME = ("event", "event_value", "outcome_file", "outcome_type", "entry", "censor_time")


def add_commands(subparsers: Any) -> None:
    """Add `audit`."""
    audit = subparsers.add_parser(
        "audit",
        help="measure each method's FDR and power on your own covariates",
        description="Plant known signals in a table's covariates and run a study there. "
        "It takes the keys of run, such as replications=50 or scenario.k=20.",
    )
    add_table(audit)
    add_outcome(audit, required=False)
    audit.add_argument(
        "--rows", type=int, metavar="N", help="plan a study of N rows, drawn from a model of yours"
    )
    audit.add_argument("--out", metavar="DIR", help="where the results go (default: results/audit)")
    audit.add_argument("--config-dir", metavar="DIR", help="a folder with your own methods")
    audit.add_argument("--dry-run", action="store_true", help="read the table and show the plan only")
    audit.add_argument("-m", "--multirun", action="store_true", help=argparse.SUPPRESS)
    audit.set_defaults(func=_audit)


def _audit(args: argparse.Namespace) -> int:
    from knockbench.analysis.audit import audit_overrides, check_table
    from knockbench.report.table.wording import swap_sentence
    from knockbench.tables.dataset import Request, load_dataset

    table = {name: getattr(args, name) for name in _READING} | {"only": args.columns}
    outcome = None
    if args.outcome:
        known = {field.name for field in fields(Request)} & vars(args).keys()
        data = load_dataset(Request(**{name: getattr(args, name) for name in known}))
        say(f"Outcome: {data.response.name!r} is {data.response.description}")
        outcome, table["drop"] = data.response.outcome, [*args.drop, *data.of_outcome]
    elif any(getattr(args, name) for name in _OF_OUTCOME):
        raise InputError("the options that describe an outcome need --outcome")
    words = [*audit_overrides(outcome, rows=args.rows, out=args.out), *args.overrides]
    status = studies.run("audit", words, args.config_dir, args.dry_run, {"path": args.table, **table})
    if not args.dry_run:
        say(f"Knockoffs: {swap_sentence(check_table(args.table, table))}")
    return status
