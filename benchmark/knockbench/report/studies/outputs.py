"""Everything that a study writes or shows, drawn from its stored results alone."""

import html
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from knockbench.checks import check_choice
from knockbench.config.specs import FIGURE
from knockbench.config.values import checked_figure
from knockbench.errors import InputError, unknown
from knockbench.report import style
from knockbench.report.files import write_csv, write_text
from knockbench.report.pages import render
from knockbench.report.studies import tables
from knockbench.report.studies.canvas import Canvas
from knockbench.report.studies.captions import FORMULA, column_of
from knockbench.report.studies.curves import calibration, curves, precision_recall
from knockbench.report.studies.leaderboard import leaderboard
from knockbench.report.studies.paper import PaperTable, chosen_measures, layout, paper_table
from knockbench.report.studies.picks import picks
from knockbench.study.scoring.metrics import STANDARD
from knockbench.study.scoring.summary import Summaries, cell_keys

_FIGURES = {each.__name__: each for each in (curves, leaderboard, picks, calibration, precision_recall)}
_BINS = 20
_MOST_PIXELS = 2800  # across


@dataclass(frozen=True, repr=False)
class StudyResult(Summaries):
    """A study's results. It displays itself in a notebook.

    Attributes
    ----------
    summary, replicates, differences : pandas.DataFrame
        The tables that are saved under these names. `replicates` is indexed by the row of `summary`.
    folder : Path
        Where they are saved.
    notes : list of str
        What a reader must know before trusting the numbers.
    """

    def __repr__(self) -> str:
        return f"StudyResult({self.record['name']!r}, {len(self.summary)} cells, {self.failed} failed)"

    def _repr_html_(self) -> str:
        notes = "".join(f"<p><b>{html.escape(note)}</b></p>" for note in self.notes)
        png = style.inline_png(plot_path(self).read_bytes())
        image = f'<img src="{png}" alt="The figure" style="max-width:48rem">'
        return f"<h3>{html.escape(self.record['title'])}</h3>{notes}{self.table()._repr_html_()}{image}"

    @property
    def warnings(self) -> pd.DataFrame:
        """Each `method`'s distinct `warning`s, with the `count` of replications that gave each."""
        return tables.plugin_warnings(self)

    def figure(self, kind: str | None = None, **options: Any) -> Figure:
        """A new matplotlib figure, to change or to save.

        Parameters
        ----------
        kind : str, optional
            curves, leaderboard, picks, calibration or precision_recall. By default, the study's.
        **options
            Any of the study's other `figure` keys: x, measures, style, size, limits, labels, math_labels.
        """
        for key in options.keys() - FIGURE.keys():
            raise unknown("figure key", key, FIGURE)
        own = _figure_options(self.record, self.folder)
        options = {
            key: own[key] | each if isinstance(own[key], dict) else each for key, each in options.items()
        }
        chosen = checked_figure(own | options | {"kind": kind or own["kind"]}, [])
        _check_figure(self.record, chosen)
        with style.styled(chosen["style"]):
            figure = _drawn(self, chosen)
            figure.draw_without_rendering()  # ticks are made at the first draw, in the style of that moment
        return figure

    def table(
        self,
        rows: str | Sequence[str] | None = None,
        columns: str | Sequence[str] | None = None,
        measures: str | Sequence[str] | None = None,
        digits: int | None = None,
    ) -> PaperTable:
        """One table for a paper, with `latex`, `markdown` and `frame`.

        The defaults are the study's `table` keys.

        Parameters
        ----------
        rows, columns : str or list of str, optional
            Of method, scenario, amplitude, fdr and the swept keys. Any others join the side not given.
        measures : str or list of str, optional
            By default the FDR, the power and the study's metrics.
        digits : int, optional
            After the decimal point.
        """
        given = {"measures": measures, "digits": digits}
        options = self.record["table"] | {key: each for key, each in given.items() if each is not None}
        if rows is not None or columns is not None:
            options |= {"rows": rows, "columns": columns}
        return paper_table(self, options)


def check_presentation(record: dict[str, Any], folder: Path) -> None:
    """Refuse keys of a figure or a table that would fail only after the study has run."""
    _check_figure(record, _figure_options(record, folder))
    layout(pd.DataFrame(record["cells"]), cell_keys(record), record["table"])
    chosen_measures(record, record["table"]["measures"])


def plot_path(result: Summaries, ending: str = ".png") -> Path:
    """Where a study's figure goes."""
    return result.folder.parent.parent / "plots" / f"{result.folder.name}{ending}"


def write_study(result: StudyResult) -> None:
    """Write the tables, the config, the figures and the page."""
    folder = result.folder
    write_text(result.record["yaml"], folder / "config.yaml")
    for name in ("summary", "replicates", "differences"):
        write_csv(getattr(result, name), folder / f"{name}.csv")
    cells, pairs = tables.summary_tables(result), tables.difference_tables(result)
    rule, table = tables.verdict_rule(result), result.table()
    write_text("\n".join([f"{rule}\n", *map(tables.as_markdown, cells + pairs)]), folder / "summary.md")
    write_text("\n".join([f"% {rule}\n", *map(tables.as_latex, cells + pairs)]), folder / "summary.tex")
    write_text(table.latex, folder / "table.tex")
    write_text(table.markdown, folder / "table.md")
    figures = _write_figures(result)
    page = render(
        "study.html",
        title=result.record["title"],
        result=result,
        verdicts=result.summary["verdict"].value_counts().to_dict(),
        figures=[style.inline_png(path.read_bytes()) for path in figures],
        rule=rule,
        cells=cells,
        pairs=pairs,
        histograms=_histograms(result),
        failures=tables.failures(result),
    )
    write_text(page, folder / "report.html")


def _write_figures(result: StudyResult) -> list[Path]:
    """The study's own figure, and any that its sweep or its metrics call for. Returns their PNG files."""
    options, summary, metrics = (
        _figure_options(result.record, result.folder),
        result.summary,
        result.record["metrics"],
    )
    ranked = bool(summary["power"].notna().any()) and (
        options["kind"] == "precision_recall" or bool({"matched_power", "average_precision"} & set(metrics))
    )
    ranked = ranked and bool(result.selections()["ranks"].map(len).any())
    drawable = summary["completed"].any() and (ranked or options["kind"] != "precision_recall")
    kinds = {"": options["kind"] if drawable else "curves"}
    x_is_target = options["kind"] == "curves" and options["x"] == "fdr"
    called_for = {
        "calibration": summary["target_fdr"].nunique() > 1 and not x_is_target,
        "precision_recall": ranked,
        "curves": bool(metrics),
    }
    kinds |= {f"-{kind}": kind for kind, wanted in called_for.items() if wanted and kind != kinds[""]}
    with warnings.catch_warnings(record=True) as caught, style.styled(options["style"]):
        warnings.filterwarnings("always", "Glyph")
        for ending, kind in kinds.items():
            figure = _drawn(
                result, options | ({"kind": kind, "size": None, "limits": {}} if ending else {"kind": kind})
            )
            dpi = min(200, int(_MOST_PIXELS / figure.get_figwidth()))
            style.save(figure, plot_path(result, f"{ending}.png"), dpi, options["style"])
            figure.set_layout_engine("none")  # the layout, which costs as much as drawing, is done
            style.save(figure, plot_path(result, f"{ending}.pdf"), dpi, options["style"])
    messages = " ".join(str(warning.message) for warning in caught)
    if lacking := "".join(chr(int(code)) for code in dict.fromkeys(re.findall(r"Glyph (\d+)", messages))):
        result.notes.append(
            f"The figure's font lacks {lacking}; name one that has them in a style sheet (figure.style)."
        )
    if "constrained_layout not applied" in messages:
        result.notes.append("The figure does not fit its size; enlarge figure.size, or show fewer measures.")
    return [plot_path(result, f"{ending}.png") for ending in kinds]


def _drawn(result: Summaries, options: dict[str, Any]) -> Figure:
    canvas = Canvas(result, options)
    return canvas.finish(_FIGURES[options["kind"]](canvas))


def _figure_options(record: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A study's `figure` keys, with the full path of any style sheet of the project's."""
    sheet = record["figure"]["style"]
    in_project = sheet and sheet.startswith("../")
    return record["figure"] | {"style": os.path.normpath(folder.resolve() / sheet) if in_project else sheet}


def _check_figure(record: dict[str, Any], options: dict[str, Any]) -> None:
    axes = ["amplitude", "target_fdr", *record["axes"]]
    check_choice("figure.x", column_of(options["x"] or "amplitude"), axes)
    chosen_measures(record, options["measures"])
    if options["kind"] == "calibration" and len({cell["target_fdr"] for cell in record["cells"]}) == 1:
        raise InputError("a calibration curve needs a sweep of the target, such as fdr=0.05,0.1,0.2")
    known = ["x", *axes, *STANDARD, *record["metrics"], "precision", "recall"]
    for group in ("limits", "labels", "math_labels"):
        for key in options[group].keys() - set(known):
            raise unknown(f"key of figure.{group}:", key, known)
    with style.styled(options["style"]):
        labels = [
            label
            for each in (options["math_labels"], *record["math_labels"].values())
            for label in each.values()
        ]
        for formula in (found[0] for label in labels for found in FORMULA.finditer(str(label))):
            try:
                MathTextParser("path").parse(formula)
            except ValueError as error:
                raise InputError(f"cannot typeset {formula}: {str(error).strip().splitlines()[-1]}") from None


def _histograms(result: Summaries) -> list[str]:
    """Each cell's distribution of the FDP, as an SVG path in a box of 100 by 20."""
    fdp = result.replicates["fdp"].dropna()
    counts = np.zeros((len(result.summary), _BINS))
    np.add.at(
        counts, (fdp.index.to_numpy(), np.minimum(fdp.to_numpy() * _BINS + 1e-9, _BINS - 1).astype(int)), 1
    )
    heights = np.ceil(20 * counts / np.maximum(counts.max(axis=1, keepdims=True), 1)).astype(int)
    return ["M0 20" + "".join(f"V{20 - top}h{100 / _BINS:g}" for top in row) + "V20z" for row in heights]
