"""`validate`, and what `select` does for it: the saved score, `--folds` and the tests across strata."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from knockbench.cli.own_data import say

if TYPE_CHECKING:
    from knockbench.analysis.table import Analysis
    from knockbench.tables.dataset import Dataset

_READING = ("id", "transpose", "header_row", "decimal", "missing", "where")


def add_commands(subparsers: Any) -> None:
    """Add `validate`."""
    parser = subparsers.add_parser(
        "validate",
        help="score a second table with the model that select saved, and measure how well it predicts",
        description="Score a second cohort. If it has the outcome, also measure how well the score predicts, "
        "and test which findings replicate. The table is read as the first one was.",
    )
    option = parser.add_argument
    option("model", metavar="DIR", help="the --out of select, or its model.json")
    option("table", metavar="TABLE", help="the second cohort, in any format that select reads")
    option("--outcome-file", metavar="FILE", help="a second table with the outcome, joined by identifier")
    option("--fdr", type=float, help="the target for the tests of replication (default: that of select)")
    option("--out", default=".", metavar="OUT", help="where the page and its files go (default: .)")
    many: dict[str, Any] = {"action": "append", "default": []}
    option("--keep", metavar="COL", help="a column whose scale or labels are right, despite an error", **many)
    option = parser.add_argument_group("reading the table, where it differs from the first").add_argument
    option("--id", metavar="COL", help="the identifier column")
    option("--where", metavar="COL=VALUE", help="use only the rows with this value", **many)
    option("--transpose", action="store_true", help="the variables (genes) are in rows")
    option("--header-row", type=int, metavar="N", help="the line that holds the names, counted from 1")
    option("--missing", metavar="[COL=]VALUE", help="a further code for a missing value", **many)
    option("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', if the file leaves it open")
    parser.set_defaults(func=_validate, takes_keys=False)


def _validate(args: argparse.Namespace) -> int:
    from knockbench.analysis.selection import check_target
    from knockbench.report.table.files import write_files
    from knockbench.report.validation.page import PAGE, second_cohort
    from knockbench.tables.new_rows import read_new_table
    from knockbench.validation.model import Model
    from knockbench.validation.second_cohort import score_rows

    model, folder = Model.read(args.model), Path(args.out).expanduser()
    fdr = model.fdr if args.fdr is None else args.fdr
    check_target(fdr, None)
    options = {name: getattr(args, name) for name in _READING}
    rows = read_new_table(model.schema, model.columns, args.table, args.outcome_file, **options)
    for note in rows.notes:
        say(f"Note: {note}")
    output = second_cohort(score_rows(model, rows, args.keep), fdr, Path(args.table).name)
    write_files(output.files, output.html, folder, PAGE)
    for line in output.lines:
        say(line)
    say(f"Wrote {', '.join(str(folder / name) for name in output.files)} and {folder / PAGE}")
    return 0


class Extra(NamedTuple):
    """What `select` writes and prints beside its selection."""

    files: dict[str, str]
    sections: list[str]
    lines: list[str]


class Scoring:
    """The score of one run of `select`. Make it before the analysis, which may fill the gaps in place."""

    def __init__(self, data: "Dataset", folds: int | None, seed: int) -> None:
        import numpy as np

        from knockbench.report.validation.frames import CONJUNCTION, MEASURES
        from knockbench.validation.folds import deal
        from knockbench.validation.model import FILE

        X = data.covariates.X
        self.gaps = np.isnan(X) if np.isnan(X.min()) else None
        self.fold = None if folds is None else deal(data, folds, seed)
        self.names = [FILE, *([MEASURES] if folds else []), *([CONJUNCTION] if data.strata else [])]

    def finish(self, analysis: "Analysis") -> Extra:
        """Fit the score, and run any folds."""
        from knockbench.report.validation.page import cross_validation, strata_claims
        from knockbench.validation.folds import cross_validate
        from knockbench.validation.model import FILE
        from knockbench.validation.training import Training

        training, outputs = Training.of(analysis.data, analysis.found, analysis.fdr, self.gaps), []
        if training.conjunction is not None:
            outputs.append(strata_claims(training))
        if self.fold is not None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = *Progress.get_default_columns(), MofNCompleteColumn()
            with Progress(*columns, console=Console(stderr=True)) as bar:
                task = bar.add_task("Folds", total=int(self.fold.max()) + 1)
                settings = analysis.spec, analysis.fdr, analysis.seed
                held_out = cross_validate(analysis.data, *settings, self.fold, lambda: bar.advance(task))
            outputs.append(cross_validation(training, held_out))
        files = {FILE: training.model.to_json()} | {
            name: text for each in outputs for name, text in each.files.items()
        }
        return Extra(
            files, [each.html for each in outputs], [line for each in outputs for line in each.lines]
        )
