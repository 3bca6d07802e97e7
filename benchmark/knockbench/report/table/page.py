"""The page of one selection."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from knockbench.analysis.effects import MOST_DETAILED, MOST_STRATA, TURNS
from knockbench.analysis.shrinkage import Interval
from knockbench.analysis.table import Analysis
from knockbench.report.files import inert
from knockbench.report.pages import render
from knockbench.report.table import plots, wording
from knockbench.report.table.files import TABLE, check_folder, write_files
from knockbench.report.table.findings import Findings, facts
from knockbench.report.table.measure import Measure
from knockbench.report.table.methods import methods_paragraph

__all__ = ["check_folder", "write_selection"]

_MOST_COMPARISONS = 12  # of one variable; the strongest are drawn
_MOST_MISSES = 8
_NEAR = 0.3  # a near miss needs a target at most this much higher
_MOST_SCORES = 20
_COMMON_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "MICRO")  # every system's font has their letters


class Row(NamedTuple):
    """A line of a forest plot."""

    label: str
    interval: Interval | None
    text: str


class Block(NamedTuple):
    """The lines of one variable."""

    column: int
    name: str
    remark: str
    rows: Sequence[Row]


class Forest(NamedTuple):
    """A forest plot."""

    blocks: Sequence[Block]
    axis: plots.Axis


def write_selection(
    findings: Findings,
    folder: Path,
    files: Mapping[str, str] | None = None,
    sections: Sequence[str] = (),
    spare: Collection[str] = (),
) -> None:
    """Write variables.csv and report.html, and any further `files`: their texts, by name.

    `sections` are pieces of HTML, each from a template and with its own heading, to go before the methods
    paragraph. `spare` is as in `write_files`.
    """
    table = inert(findings.variables).to_csv(index=False, lineterminator="\n")
    write_files({TABLE: table, **(files or {})}, _page(findings, sections), folder, spare=spare)


def _page(findings: Findings, sections: Sequence[str]) -> str:
    analysis, account = findings.analysis, findings.account
    data, found, measure = analysis.data, analysis.found, Measure(analysis.data)
    assert found.scores is not None
    names, firsts = data.covariates.names, [finding[0] for finding in analysis.findings[:MOST_DETAILED]]
    explain = wording.answer if analysis.findings else wording.why_nothing
    values: dict[str, Any] = {
        "title": wording.title(analysis),
        "findings": findings,
        "data": data,
        "found": found,
        "names": names,
        "measure": measure,
        "answer": explain(analysis, account),
        "forest": _forest(
            [_effect_block(analysis, each) for each in analysis.findings[:MOST_DETAILED]], measure
        ),
        "by_stratum": _forest([_strata_block(analysis, j) for j in firsts if data.strata], measure),
        "most_strata": MOST_STRATA,
        "misses": _near_misses(analysis),
        "curves": _curves(analysis, firsts),
        "survival": [
            plots.survival_panel(
                "All rows" if j is None else names[j], each, data.response.competing is not None
            )
            for j, each in analysis.survival.items()
        ],
        "largest": [
            j for j in np.argsort(-np.abs(found.scores), kind="stable")[:_MOST_SCORES] if found.scores[j]
        ],
        **_knockoffs(analysis),
        "sections": sections,
        "facts": facts(data),
        "methods": methods_paragraph(analysis, account, list(findings.warnings)),
        "captions": {
            "forest": wording.forest_caption(analysis),
            "curves": wording.curves_caption(analysis),
            "survival": wording.survival_caption(analysis),
        },
    }
    page = render("selection.html", **values, scripts="")
    scripts = _rare_scripts(page)
    return render("selection.html", **values, scripts=wording.listed(scripts)) if scripts else page


def _forest(blocks: Sequence[Block], measure: Measure) -> Forest:
    intervals = [row.interval for block in blocks for row in block.rows]
    return Forest(blocks, plots.forest_axis(intervals, measure.is_ratio))


def _effect_block(analysis: Analysis, finding: Sequence[int]) -> Block:
    measure, effect = Measure(analysis.data), analysis.effects[finding[0]]
    strongest = np.argsort([-abs(each.z) for each in effect.comparisons], kind="stable")[:_MOST_COMPARISONS]
    shown = [effect.comparisons[k] for k in sorted(strongest)]
    rows = [Row(measure.label(each), each.shrunk, measure.text(each.shrunk, each.z)) for each in shown]
    remark = effect.direction if effect.direction in TURNS else ""
    return Block(finding[0], wording.finding_name(analysis, finding), remark, rows)


def _strata_block(analysis: Analysis, j: int) -> Block:
    data, measure, effect = analysis.data, Measure(analysis.data), analysis.effects[j]
    assert data.strata is not None
    sizes = data.strata.sizes
    rows = [
        Row(
            f"{data.strata.levels[0][code]} (n = {sizes[code]:,})",
            each.plain,
            measure.text(each.plain, each.z),
        )
        for code, each in effect.by_stratum.items()
    ]
    return Block(j, data.covariates.names[j], measure.label(effect.main), rows)


def _near_misses(analysis: Analysis) -> list[int]:
    """The columns that a slightly higher target would select; failing that knowledge, the next by score."""
    found = analysis.found
    assert found.scores is not None
    if found.least_fdr is None:
        order, near = np.argsort(-found.scores, kind="stable"), found.scores > 0
    else:
        order = np.lexsort([-found.scores, found.least_fdr])
        near = (found.least_fdr <= analysis.fdr + _NEAR) & (found.least_fdr < 1)
    near[list(analysis.effects)] = False
    return order[near[order]][:_MOST_MISSES].tolist()


def _curves(analysis: Analysis, columns: Sequence[int]) -> list[plots.Panel]:
    measure, names = Measure(analysis.data), analysis.data.covariates.names
    curves = [(j, curve) for j in columns for curve in analysis.effects[j].curves]
    return [
        plots.curve_panel(
            ": ".join(filter(None, [names[j], measure.side(curve.side)])), curve, measure.is_ratio
        )
        for j, curve in curves[:MOST_DETAILED]
    ]


def _knockoffs(analysis: Analysis) -> dict[str, Any]:
    """The comparison with the knockoffs that the method used, or else with those of the check."""
    check, match, n = analysis.check, analysis.found.match, len(analysis.data.covariates.X)
    if check and not match:
        match, n = check.match, check.shape[0]
    if not match or not len(match.data):
        return {"match": []}
    caption = wording.match_caption(match, n, analysis.found.groups is not None)
    swap = wording.swap_sentence(check) if check else ""
    return {"match": plots.match_panels(match), "match_caption": caption, "swap": swap}


def _rare_scripts(text: str) -> list[str]:
    """The scripts in `text` for which a reader's computer may lack a font."""
    scripts = {unicodedata.name(char, "unnamed").split()[0] for char in set(text) if char.isalpha()}
    return [name if name == "CJK" else name.title() for name in sorted(scripts.difference(_COMMON_SCRIPTS))]
