"""A study replaces only what a study of its name wrote, in this release or an earlier one."""

from os.path import lexists
from pathlib import Path

from knockbench.config.saved import is_saved
from knockbench.config.values import FIGURES
from knockbench.errors import InputError

WRITTEN = (
    *("config.yaml", "summary.csv", "replicates.csv", "differences.csv", "summary.md", "summary.tex"),
    *("table.md", "table.tex", "tradeoff.csv", "tradeoff.md", "tradeoff.tex", "report.html"),
)

_SUMMARY_HEAD = b"scenario,method,amplitude,target_fdr,"
_PAGE_MARKS = (b'content="knockbench study"', b"<summary>config.yaml</summary>")  # the second since 0.1
_PLOT_MARKS = (b"Software\0knockbench", b"/Creator (knockbench)")  # in a PNG's and a PDF's metadata


def check_folder(folder: Path, with_plots: bool = True) -> None:
    """Refuse a study's folder, results/NAME, if writing the study would replace someone else's files.

    A folder is the study's if it holds the study's saved config.yaml. A summary.csv, which is often all that
    is kept under version control, and a page are known by their content.
    """
    if lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is a file, so the study cannot have that folder; choose another name=")
    present = {path.name for pattern in WRITTEN for path in folder.glob(pattern)}
    own = present - {"report.html"} if is_saved(folder / "config.yaml", folder.name) else set()
    if _content(folder / "summary.csv").startswith(_SUMMARY_HEAD):
        own.add("summary.csv")
    if any(mark in _content(folder / "report.html") for mark in _PAGE_MARKS):
        own.add("report.html")
    foreign = [folder / name for name in sorted(present - own)]
    if with_plots and not own:
        plots = filter(lexists, plot_files(folder))
        foreign += [plot for plot in plots if not any(mark in _content(plot) for mark in _PLOT_MARKS)]
    if foreign:
        them = "it" if len(foreign) == 1 else "them"
        raise InputError(
            f"will not replace {', '.join(map(str, foreign))}: nothing shows that the study {folder.name} "
            f"wrote {them}; move or delete {them}, or choose another name= or out="
        )


def plot_files(folder: Path) -> list[Path]:
    """Every figure that the study of this folder could write."""
    plots = folder.parent.parent / "plots"
    stems = [folder.name, *(f"{folder.name}-{kind}" for kind in FIGURES)]
    return [plots / f"{stem}{suffix}" for stem in stems for suffix in (".png", ".pdf")]


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
