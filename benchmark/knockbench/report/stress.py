"""What `stress` writes and shows: where a method broke, or how hard the search looked."""

import html
import io
import math
import shlex
import textwrap
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from knockbench.config.yaml_files import as_yaml
from knockbench.errors import InputError
from knockbench.report import style
from knockbench.report.files import write_csv, write_text
from knockbench.report.pages import render
from knockbench.report.studies.outputs import StudyResult
from knockbench.search.space import Setting, Space
from knockbench.study.scoring.verdicts import ERROR_RATE, VIOLATED
from knockbench.study.store.records import NO_DATA

_PAGE, _SETTINGS, _FACTORS, _SCENARIOS = "stress.html", "search.csv", "factors.csv", "scenarios/worst_*.yaml"
_MARK = (
    "<!-- knockbench stress -->"  # in the page, so that a later search knows the folder's files as its own
)
_SHOWN = 5  # distinct failures


@dataclass(frozen=True, repr=False)
class StressResult:
    """A search and its confirmation. It prints as a summary, and displays itself in a notebook.

    Attributes
    ----------
    finalists : pandas.DataFrame
        The worst settings and their shrunk forms, with the FDR, its bounds and the verdict on fresh seeds.
        `file` names the scenario file of each break.
    factors : pandas.DataFrame
        The mean FDP at each level of each factor, and the share of the FDP's variance that it explains.
    settings : pandas.DataFrame
        Every setting that the search tried. Its means are biased by the search.
    confirmation : StudyResult
        The study that gave the verdicts.
    """

    finalists: pd.DataFrame
    factors: pd.DataFrame
    settings: pd.DataFrame
    confirmation: StudyResult
    space: Space
    scenario_files: dict[str, str]  # each break's YAML, by its path within the study's folder

    @property
    def breaks(self) -> pd.DataFrame:
        """The rows of `finalists` that broke, each in the smallest form that did."""
        return self.finalists.dropna(subset="file")

    @property
    def page(self) -> Path:
        """Where the page is."""
        return self.confirmation.folder / _PAGE

    @property
    def method(self) -> str:
        """The method's label."""
        return str(self.confirmation.summary["label"].iloc[0])

    @property
    def target(self) -> float:
        """The target FDR."""
        return float(self.confirmation.summary["target_fdr"].iloc[0])

    @property
    def failed(self) -> int:
        """On how many data sets the method failed, in the search or in the confirmation.

        An extreme setting of the search can draw an outcome with one value only. That is just a warning.
        """
        unbuilt = self.settings["error"].astype(str).str.startswith(NO_DATA)
        return int(self.settings.loc[~unbuilt, "failed"].sum()) + self.confirmation.failed

    @property
    def warnings(self) -> list[str]:
        """The commonest failures, each with a setting in which it occurred."""
        lines = []
        failing = self.settings.dropna(subset="error")
        for error, count in failing.groupby("error")["failed"].sum().nlargest(_SHOWN).items():
            first = failing[failing["error"] == error].iloc[0]
            varied = [
                each.name for each in self.space.factors if each.varies and pd.notna(first.get(each.name))
            ]
            where = ", ".join(f"{name}={first[name]}" for name in varied)
            lines.append(f"The search had {count} failures, first at {where}: {error}")
        if self.confirmation.failed:
            lines.append(
                f"The confirmation had {self.confirmation.failed} failures; replicates.csv has them."
            )
        return lines

    def headline(self) -> str:
        """Whether the method broke, in a sentence or two."""
        if self.breaks.empty:
            return (
                f"No break of {self.method} was confirmed at a target FDR of {self.target:g}. "
                "That is no proof: it may break elsewhere in the space, outside it, or by too little to show."
            )
        count, worst = (
            len(self.breaks),
            self.finalists.loc[self.finalists["verdict"] == VIOLATED, "fdr"].max(),
        )
        return (
            f"{self.method} broke in {count} setting{'s' * (count > 1)}. "
            f"At a target of {self.target:g}, its FDR on fresh seeds was as high as {worst:.2f}."
        )

    def effort(self) -> str:
        """How hard the search looked."""
        tried, replications = self.settings, self.finalists["replications"].max()
        return (
            f"The search ran the method on {tried['data_sets'].sum():,} data sets in {len(tried):,} "
            f"settings, of which {tried['explored'].sum():,} were spread evenly over the space. The worst "
            f"were then run {replications:,} times each on fresh seeds. If the method keeps its FDR, the "
            f"chance that any of them is called violated is at most {ERROR_RATE:.0%}."
        )

    def gaps(self) -> list[str]:
        """What the search did not cover."""
        skips = self.settings.groupby("skip")["skipped"].size().sort_values(ascending=False)
        lines = [
            f"The method skipped {count:,} settings: {reason}." for reason, count in skips[:_SHOWN].items()
        ]
        if refusals := Counter(self.space.refusals.values()):
            lines.append(
                f"{refusals.total():,} settings were not valid and were passed over, most often because "
                f"{refusals.most_common(1)[0][0]}."
            )
        return lines

    def figure(self) -> Figure:
        """A new matplotlib figure of `factors`."""
        with style.styled():
            return _factors_figure(self.factors, self.target)

    def __str__(self) -> str:
        lines = [textwrap.fill(self.headline(), 110), ""]
        for row in self.finalists.to_dict("records"):
            file = f"; {self.confirmation.folder / row['file']}" if pd.notna(row["file"]) else ""
            bounds = "FDR {fdr:.2f} ({low:.2f} to {high:.2f}), {verdict}".format(**row)
            lines += [
                f"{row['scenario']}: {bounds}{file}",
                textwrap.indent(textwrap.fill(row["setting"], 106), "    "),
            ]
        return "\n".join([*lines, "", *(textwrap.fill(each, 110) for each in (self.effort(), *self.gaps()))])

    def __repr__(self) -> str:
        return (
            f"StressResult({self.method!r}, {len(self.breaks)} breaks, {len(self.settings)} settings tried)"
        )

    def _repr_html_(self) -> str:
        table = self.finalists.to_html(index=False, na_rep="", float_format="{:.2f}".format)
        return f"<p><b>{html.escape(self.headline())}</b></p>{table}<p>{html.escape(self.effort())}</p>"


def stress_result(
    confirmation: StudyResult,
    space: Space,
    confirmed: Mapping[str, Setting],
    shrunk: Mapping[str, str],
    settings: pd.DataFrame,
    factors: pd.DataFrame,
) -> StressResult:
    """Put a search beside its confirmation. `shrunk` names the shrunk form of each finalist that has one."""
    summary = confirmation.summary.set_index("scenario")
    broke = set(summary.index[summary["verdict"] == VIOLATED])
    smallest = {name for name in broke if shrunk.get(name) not in broke}
    rows, files = [], {}
    for name, setting in confirmed.items():
        cell = summary.loc[name]
        rate = "findings_fdr" if cell["findings_fdr_low"] > cell["fdr_low"] else "fdr"
        file = f"scenarios/{name}.yaml" if name in smallest else None
        rows.append(
            {
                "scenario": name,
                "setting": space.describe(setting),
                "replications": cell["replications"],
                "fdr": cell[rate],
                "low": cell[f"{rate}_low"],
                "high": cell[f"{rate}_high"],
                "of_findings": rate != "fdr",
                "power": cell["power"],
                "verdict": cell["verdict"] or "not run",
                "file": file,
            }
        )
        if file:
            about = (
                f"{cell['label']} had an FDR of {cell[rate]:.2f} here, at a target of {cell['target_fdr']:g}"
            )
            files[file] = as_yaml({"description": about, **space.scenario(setting).written})
    return StressResult(pd.DataFrame(rows), factors, settings, confirmation, space, files)


def check_own_files(folder: Path) -> None:
    """Refuse a folder in which a search would replace files that no search wrote."""
    page = folder / _PAGE
    if page.is_file() and _MARK.encode() in page.read_bytes():
        return
    for path in (
        path for pattern in (_PAGE, _SETTINGS, _FACTORS, _SCENARIOS) for path in folder.glob(pattern)
    ):
        raise InputError(f"will not replace {path}, which no search wrote; move it, or choose another name=")


def write_stress(result: StressResult) -> None:
    """Write the page, the tables and the scenario files, beside those of the confirmation."""
    folder, png = result.confirmation.folder, io.BytesIO()
    if not result.factors.empty:
        with style.styled():
            result.figure().savefig(png, format="png", dpi=150)
    page = render(
        "stress.html",
        title=f"Stress test of {result.method}",
        result=result,
        figure=style.inline_png(png.getvalue()) if png.getvalue() else None,
        folder=shlex.quote(f"results/{folder.name}"),
    )
    write_text(page, result.page)
    write_csv(result.settings, folder / _SETTINGS)
    write_csv(result.factors, folder / _FACTORS)
    for earlier in folder.glob(_SCENARIOS):
        earlier.unlink()
    for file, text in result.scenario_files.items():
        write_text(text, folder / file)


def _factors_figure(factors: pd.DataFrame, target: float) -> Figure:
    """A panel for each factor, in rows of three, with one scale of FDR."""
    panels = [levels for _, levels in factors.groupby("factor", sort=False)]
    heights = [2.2 + max(map(len, panels[start : start + 3])) for start in range(0, len(panels), 3)] or [3]
    figure = style.new_figure(9, 0.17 * sum(heights) + 0.3 * len(heights))
    grid = figure.subplots(len(heights), 3, height_ratios=heights, squeeze=False).ravel()
    most = max([1.5 * target, *(factors["fdr"] + factors["fdr_se"].fillna(0))])
    for axes, levels in zip(grid, panels, strict=False):
        places = range(len(levels))
        axes.errorbar(levels["fdr"], places, xerr=levels["fdr_se"], fmt="o", color=style.BLUE, clip_on=False)
        axes.axvline(target, color=style.RED, linestyle=":")
        axes.set_yticks(places, levels["level"])
        axes.set(xlim=(0, math.ceil(20 * most) / 20), ylim=(len(levels) - 0.5, -0.5), xlabel="Mean FDP")
        axes.set_title(f"{levels['factor'].iloc[0]}: {levels['explained'].iloc[0]:.0%} of the variance")
        axes.grid(axis="y", color="#ececec")
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    return figure
