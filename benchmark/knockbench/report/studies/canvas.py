"""What a study's figures share: their size, their lettering, and each method's colour."""

import colorsys
import hashlib
import io
import math
import textwrap
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from knockbench.report import style
from knockbench.report.studies.captions import MATH, PaperCaptions, pieces
from knockbench.study.scoring.summary import Summaries

TARGET: dict[str, Any] = {"color": "0.35", "linestyle": ":", "linewidth": 1, "zorder": 1}
# The first three are the paper's. Any other method's colour follows from its name.
_COLOURS = {
    "knockoff_boosting": style.RED,
    "knockoff_lcd": style.BLACK,
    "lasso_cv": style.BLUE,
    "knockoff_consensus": "#009e73",
    "knockoff_adaptive": "#9440b3",
    "bh_screening": "#e69f00",
    "permutation_lasso": "#2aa9d2",
    "horseshoe": "#8c564b",
    "regression_bh": style.GREY,
    "by_screening": "#e377c2",
}
_LETTERS_AN_INCH = 15  # at the style's font size
_UNBROKEN = "\ue001"  # stands for a space at which no line may break


class _StudyFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows the figure even if pyplot has never been imported."""
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=110)
        return png.getvalue()


class Canvas:
    """One figure of a study while it is being drawn. `options` are the study's `figure` keys."""

    def __init__(self, result: Summaries, options: dict[str, Any]) -> None:
        self.result, self.summary, self.options = result, result.summary, options
        self.captions = PaperCaptions(result, options)
        self.looks = _looks(result)
        self._with_math: set[str] = set()

    def new_figure(self, width: float, height: float) -> Figure:
        """An empty figure of the size that was asked for, or else of this one."""
        saved = matplotlib.rcParams["savefig.facecolor"]  # a sheet may ask for another ground on screen
        size = self.options["size"] or (width, height)
        return _StudyFigure(figsize=size, layout="constrained", facecolor=None if saved == "auto" else saved)

    def letters(self, inches: float) -> int:
        """About how many letters fit a width."""
        return max(10, int(_LETTERS_AN_INCH * inches * 8.5 / matplotlib.rcParams["font.size"]))

    def text(self, caption: str, width: int = 1000, **wrapping: Any) -> str:
        """A caption as matplotlib is to get it, in lines of at most `width` letters."""
        caption = caption.replace(" = ", f"{_UNBROKEN}={_UNBROKEN}")
        if MATH not in caption:
            return textwrap.fill(caption, width, **wrapping).replace(_UNBROKEN, " ")
        parts = (
            f"${p.replace(' ', _UNBROKEN)}$" if is_math else p.replace("$", r"\$")
            for p, is_math in pieces(caption)
        )
        lines = textwrap.fill("".join(parts), width, break_long_words=False, break_on_hyphens=False)
        self._with_math.add(text := lines.replace(_UNBROKEN, " "))
        return text

    def limit(self, panel: Axes, x: str, y: str) -> None:
        """Apply any limits that were asked for the axes with these names."""
        limits = self.options["limits"]
        if given := limits.get("x", limits.get(x)):
            panel.set_xlim(given)
        if y in limits:
            panel.set_ylim(limits[y])

    def legend_rows(self, width: float) -> int:
        """How many rows the methods' legend takes in a figure of this width."""
        return math.ceil(len(self.looks) / self._legend_columns(width))

    def legend(self, figure: Figure) -> None:
        """Name the methods below a figure."""
        width = figure.get_figwidth()
        captions = [self.text(self.captions.methods[name], self.letters(width) - 6) for name in self.looks]
        handles = [Line2D([], [], **look) for look in self.looks.values()]
        figure.legend(handles, captions, loc="outside lower center", ncols=self._legend_columns(width))

    def finish(self, figure: Figure) -> Figure:
        """Have the mathematics typeset, where it was asked for and nowhere else."""
        for text in figure.findobj(Text) if self._with_math else ():
            if text.get_text() in self._with_math:
                text.set_parse_math(True)
        return figure

    def _legend_columns(self, width: float) -> int:
        longest = max(map(len, self.captions.methods.values()))
        return max(1, min(4, len(self.looks), self.letters(width) // (longest + 8)))


def method_colour(name: str) -> str:
    """A method's colour in every figure of every study, unless it is given another."""
    if name in _COLOURS:
        return _COLOURS[name]
    hue, shade = hashlib.sha256(name.encode()).digest()[:2]
    return to_hex(colorsys.hls_to_rgb(hue / 256, (0.28, 0.42, 0.56)[shade % 3], 0.7))


def _looks(result: Summaries) -> dict[str, dict[str, Any]]:
    """Each method's colour and marker. A style sheet's own cycle, as of greys, is followed in order."""
    cycle = list(matplotlib.rcParams["axes.prop_cycle"])
    own_cycle = [each.get("color") for each in cycle] != list(style.COLOURS)
    looks = {}
    for place, name in enumerate(result.summary["method"].unique()):
        look = {"color": method_colour(name), "marker": style.MARKERS[place % len(style.MARKERS)]}
        look |= cycle[place % len(cycle)] if own_cycle else {}
        looks[name] = look | {"color": result.record["colours"][name] or look["color"]}
    return looks
