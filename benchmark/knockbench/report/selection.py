"""The table and the page of one selection."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knockbench.analysis.effects import Effect, SurvivalPanel
from knockbench.contract.results import Match
from knockbench.errors import InputError
from knockbench.report import style
from knockbench.report.files import write_csv, write_text
from knockbench.report.findings import Findings

MOST_CURVES = 60
_WIDTH = 9.0
_SIGNS = {"variables.csv": b"variable,selected,score", "report.html": b"knockbench select"}


def check_folder(folder: Path) -> None:
    """Make the output folder, and refuse to replace files in it that are not an earlier selection's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, sign in _SIGNS.items():
            if (folder / name).exists() and sign not in (folder / name).read_bytes():
                raise InputError(
                    f"{folder / name} was not written by knockbench select; choose another --out"
                )
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None


@style.styled()
def write_selection(findings: Findings, folder: Path) -> None:
    """Write variables.csv and report.html."""
    figures = {"scores": _scores(findings)}
    if findings.effects:
        figures["effects"] = _effects(findings.effects[:MOST_CURVES], findings.effect_axis)
    if findings.found.match and len(findings.found.match.data):
        figures["match"] = _match(findings.found.match)
    if findings.survival:
        figures["survival"] = _survival(findings.survival, findings.time_axis)
    page = style.render(
        "selection.html",
        title=findings.title,
        findings=findings,
        selected=findings.variables.query("selected").to_dict("records"),
        images={name: style.inline(figure) for name, figure in figures.items()},
        most_curves=MOST_CURVES,
    )
    write_csv(findings.variables, folder / "variables.csv")
    write_text(page, folder / "report.html")


def _short(text: str, length: int = 28) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _panels(count: int, across: int, height: float) -> tuple[Figure, list[Axes]]:
    """A grid with fixed margins, since fitting the layout of many panels takes seconds."""
    across, down = min(across, max(count, 2)), -(-count // across)
    figure = style.new_figure(_WIDTH, height * down + 0.3)
    figure.set_layout_engine("none")
    total = figure.get_figheight()
    grid = figure.add_gridspec(
        down,
        across,
        left=0.085,
        right=0.99,
        top=1 - 0.25 / total,
        bottom=0.55 / total,
        wspace=0.27,
        hspace=0.6,
    )
    return figure, [figure.add_subplot(grid[k]) for k in range(count)]


def _effects(effects: Sequence[Effect], axis_label: str) -> Figure:
    figure, panels = _panels(len(effects), 4, 1.9)
    for axes, effect in zip(panels, effects, strict=True):
        axes.axhline(0, color=style.GREY, linewidth=0.6)
        if effect.labels:
            places, crowded = np.arange(len(effect.x)), sum(map(len, effect.labels)) > 22
            axes.errorbar(places, effect.fit, 2 * effect.error, fmt="o", color=style.BLUE)
            labels = [_short(label, 9 if crowded else 22) for label in effect.labels]
            axes.set_xticks(places, labels, rotation=45 * crowded, fontsize=6.5 if crowded else None)
            axes.set_xlim(-0.5, len(places) - 0.5)
        else:
            band = effect.fit - 2 * effect.error, effect.fit + 2 * effect.error
            axes.fill_between(effect.x, *band, color=style.BLUE, alpha=0.15, linewidth=0)
            axes.plot(effect.x, effect.fit, color=style.BLUE)
            axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.set_title(_short(effect.name, 24), y=1)
    figure.supylabel(_short(axis_label, 34 if len(effects) <= 4 else 60), x=0.005, fontsize=8.5)
    return figure


def _scores(findings: Findings) -> Figure:
    """The largest scores by name, and all of them by rank."""
    table = findings.variables
    table = table.iloc[np.argsort(-table["score"].abs().to_numpy(), kind="stable")]
    scores = table["score"].to_numpy()
    colours = np.where(table["selected"], style.RED, np.where(scores < 0, style.BLACK, style.GREY))
    top = min(len(table), 30)
    figure = style.new_figure(_WIDTH, max(2.4, 0.13 * top + 0.8))
    named, ranked = figure.subplots(1, 2)
    named.barh(np.arange(top), scores[:top], color=colours[:top])
    named.set_yticks(np.arange(top), map(_short, table["variable"][:top]), fontsize=7)
    named.set(ylim=(top - 0.4, -0.6), xlabel="Score", title="Largest scores")
    ranked.scatter(np.arange(1, len(table) + 1), scores, c=colours, s=9, linewidths=0)
    ranked.set(xscale="log", xlabel="Rank by absolute score", ylabel="Score", title="All variables")
    ranked.xaxis.set_major_formatter("{x:,.0f}")
    ranked.tick_params(which="minor", labelbottom=False)
    ranked.axhline(0, color=style.GREY, linewidth=0.6)
    if (threshold := findings.found.threshold) is not None and np.isfinite(threshold):
        for sign in (1, -1):
            named.axvline(sign * threshold, color=style.BLUE, linestyle="--", linewidth=0.9)
            ranked.axhline(sign * threshold, color=style.BLUE, linestyle="--", linewidth=0.9)
        ranked.set_title(f"All variables; the threshold is {threshold:.3g}")
    return figure


def _match(match: Match) -> Figure:
    figure = style.new_figure(_WIDTH, 2.8)
    *pairs, own = figure.subplots(1, 3)
    titles = {"mixed": "A variable and another's knockoff", "knockoff": "Two knockoffs"}
    for axes, (key, title) in zip(pairs, titles.items(), strict=True):
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.7)
        axes.scatter(match.data, getattr(match, key), s=7, color=style.BLUE, alpha=0.5, linewidths=0)
        axes.set(
            xlim=(-1, 1), ylim=(-1, 1), xlabel="Correlation in the data", ylabel="Correlation", title=title
        )
    own.hist(match.own, bins=np.linspace(-1, 1.0001, 41), color=style.BLUE)
    own.set(xlabel="Correlation", ylabel="Variables", title="A variable and its own knockoff")
    return figure


def _survival(panels: Sequence[SurvivalPanel], time_label: str) -> Figure:
    figure, grid = _panels(len(panels), 3, 2.8)
    for axes, panel in zip(grid, panels, strict=True):
        lines = [
            axes.step(time, alive, where="post", color=style.COLOURS[level % 10], linestyle=("-", "--")[arm])[
                0
            ]
            for _, level, arm, time, alive in panel.curves
        ]
        legend = axes.legend(lines, ["label"] * len(lines), fontsize=7)
        for text, curve in zip(legend.get_texts(), panel.curves, strict=True):
            text.set_text(_short(curve[0], 44))  # `legend` itself may drop labels that start with "_"
        axes.set(ylim=(0, 1.02), xlim=(0, None), xlabel=_short(time_label), title=_short(panel.title))
    figure.supylabel("Share without an event", x=0.005, fontsize=8.5)
    return figure
