"""The look that every figure and page shares.

Draw inside `with styled():`, or decorate the drawing function with `@styled()`. Text is never parsed as
mathtext there, so a logarithmic axis needs a plain formatter such as `matplotlib.ticker.ScalarFormatter`.
"""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from knockbench.errors import InputError
from knockbench.report.files import replacing

RED, BLACK, BLUE, GREEN, GREY = "#d7191c", "#000000", "#1f4fd8", "#006400", "#8c8c8c"
COLOURS = (RED, BLACK, BLUE, GREEN, "#e69f00", "#9440b3", "#2aa9d2", "#8c564b", "#e377c2", GREY)

_STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "font.size": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_METADATA: dict[str, dict[str, Any]] = {  # the maker's name tells our files from a user's
    ".pdf": {"Creator": "knockbench", "CreationDate": None},
    ".png": {"Software": "knockbench"},
}
_TEXT_STAYS_TEXT = {"text.parse_math": False, "text.usetex": False}


@contextmanager
def styled(sheet: str | None = None) -> Iterator[None]:
    """Apply the style and any `sheet`, whatever matplotlib's settings are, and then restore those."""
    if sheet and sheet not in (*matplotlib.style.available, "default") and not Path(sheet).is_file():
        raise InputError(f"figure.style must be a file, or one of matplotlib.style.available, not {sheet}")
    with matplotlib.style.context(["default", _STYLE, sheet or {}, _TEXT_STAYS_TEXT]):
        yield


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of that size in inches, unknown to pyplot."""
    return Figure(figsize=(width, height), layout="constrained")


def save(figure: Figure, path: Path, dpi: int = 200, sheet: str | None = None) -> None:
    """Write a figure in the format that the path's suffix names. Equal figures give equal bytes."""
    metadata = _METADATA.get(path.suffix)
    with styled(sheet), replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:], dpi=dpi, metadata=metadata)


def inline_png(png: bytes) -> str:
    """A PNG file's content as the `src` of an image."""
    return "data:image/png;base64," + base64.b64encode(png).decode()
