"""The commands for a user's own table: `select` and `audit`."""

import argparse
import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

from knockbench.cli import studies
from knockbench.errors import InputError

_MOST_LISTED = 30


def add_commands(subparsers: Any) -> None:
    """Add `select` and `audit`."""
    select = subparsers.add_parser(
        "select",
        help="select variables in your own table, and write a report",
        description="Select the variables that matter for an outcome. "
        "Words such as draws=10 or offset=0 set the method.",
    )
    _add_table(select)
    option = select.add_argument
    option("--outcome", required=True, metavar="COL", help="the outcome; for survival, the time")
    option("--event", metavar="COL", help="the event indicator of a survival outcome")
    option("--outcome-file", metavar="FILE", help="a second table with the outcome, joined by identifier")
    option(
        "--outcome-type",
        metavar="TYPE",
        help="such as continuous, binary or count; by default, what the values suggest",
    )
    _add_list(select, "--event-value", "VALUE", "the label that means an event, or a binary outcome's 1")
    _add_list(select, "--adjust", "COL", "a covariate to condition on and never select")
    _add_list(select, "--categorical", "COL", "a column to read as unordered labels")
    option("--treatment", metavar="COL", help="two arms; select the variables that change their difference")
    option("--groups", metavar="FILE", help="a table of variables and their groups, or auto for clusters")
    option(
        "--method", metavar="NAME", help="default: knockoff_adaptive; knockoff_predictive with --treatment"
    )
    option("--config-dir", metavar="DIR", help="a folder with your own methods")
    option("--fdr", type=float, default=0.2, help="the target false discovery rate (default: 0.2)")
    option("--seed", type=int, default=0, help="default: 0")
    option("--out", default=".", metavar="DIR", help="where variables.csv and report.html go (default: .)")
    select.set_defaults(func=_select)

    audit = subparsers.add_parser(
        "audit",
        help="measure each method's FDR and power on your own covariates",
        description="Plant known signals in a table's covariates and run a study there. "
        "It takes the keys of run, such as replications=50 or scenario.k=20.",
    )
    _add_table(audit)
    audit.add_argument("--config-dir", metavar="DIR", help="a folder with your own methods")
    audit.add_argument("--dry-run", action="store_true", help="read the table and show the plan only")
    audit.add_argument("-m", "--multirun", action="store_true", help=argparse.SUPPRESS)
    audit.set_defaults(func=_audit)


def _add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table", metavar="TABLE", help="CSV, TSV or spaced text (also .gz), .xlsx or .parquet"
    )
    parser.add_argument("--id", metavar="COL", help="the identifier column, if it is not found by itself")
    _add_list(parser, "--drop", "COL", "a column that is no predictor")
    parser.add_argument("--transpose", action="store_true", help="the variables (genes) are in rows")


def _add_list(parser: argparse.ArgumentParser, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated")


def _say(text: str) -> None:
    """Print a line, with any character that a terminal would obey as an escape."""
    print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text), flush=True)


def _select(args: argparse.Namespace) -> int:
    from knockbench.analysis.selection import check_target, default_method
    from knockbench.tables.dataset import Request, load_dataset

    check_target(args.fdr, args.seed)
    for key in {word.partition("=")[0] for word in args.overrides} & {"fdr", "seed", "out", "method"}:
        raise InputError(f"select takes --{key} VALUE, not {key}=VALUE")
    clustered = args.groups == "auto"
    named = {field.name: getattr(args, field.name) for field in fields(Request)}
    data = load_dataset(Request(**{**named, "groups": None if clustered else args.groups}))

    from knockbench.analysis.table import analyse, reported_method
    from knockbench.report.findings import describe, facts
    from knockbench.report.selection import check_folder, write_selection

    name = args.method or default_method(bool(args.treatment))
    spec = reported_method(name, args.overrides, args.config_dir, clustered)
    folder = Path(args.out).expanduser()
    check_folder(folder)
    for note in data.notes:
        _say(f"Note: {note}")
    for label, fact in [*facts(data), ("Method", name)]:
        _say(f"{label}: {fact}")
    findings = describe(analyse(data, spec, args.fdr, args.seed), _command(args))
    write_selection(findings, folder)

    _say(findings.headline)
    selected = findings.variables.query("selected")
    width = max(map(len, selected["variable"][:_MOST_LISTED]), default=0)
    for row in selected[:_MOST_LISTED].to_dict("records"):
        stability = f"  stability {row['stability']:4.0%}" if "stability" in row else ""
        _say(f"  {row['variable']:{width}}  score {row['score']:<8.3g}{stability}  {row['direction']}")
    if len(selected) > _MOST_LISTED:
        _say(f"  and {len(selected) - _MOST_LISTED:,} more")
    if selected.empty:
        _say(findings.texts["nothing"])
    for warning in findings.warnings:
        _say(f"Check: {warning}")
    _say(f"Wrote {folder / 'variables.csv'} and {folder / 'report.html'}")
    return 0


def _command(args: argparse.Namespace) -> str:
    """The command that repeats this analysis. It names files without their folders, as pages get shared."""
    words = ["knockbench", "select", Path(args.table).name]
    flags = "outcome event outcome_file outcome_type event_value id drop adjust categorical treatment groups"
    for flag in [*flags.split(), "method", "config_dir", "fdr", "seed"]:
        given = getattr(args, flag)
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            is_path = flag in ("outcome_file", "groups", "config_dir")
            words += [f"--{flag.replace('_', '-')}", Path(value).name if is_path else str(value)]
    if args.transpose:
        words.append("--transpose")
    return shlex.join([*words, *args.overrides])


def _audit(args: argparse.Namespace) -> int:
    table = {"path": args.table, "id": args.id, "drop": args.drop, "transpose": args.transpose}
    return studies.run("audit", args.overrides, args.config_dir, args.dry_run, table)
