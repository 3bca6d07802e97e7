"""Saying where an error arose: at the line of the user's own code, if any was running."""

import traceback
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from knockbench.config.sources import is_installed
from knockbench.errors import InputError, one_line

Frame = tuple[str, int | None, str]  # a file, a line and a function
_LONGEST = 500  # characters of a message, and of its notes


def describe(error: BaseException) -> str:
    """An exception as one line, with its place and its notes, such as R's traceback."""
    frames = _frames(error)
    place = own_place(frames)
    if frames and not (place or isinstance(error, InputError | SyntaxError)):
        place = _place(frames[-1])
    notes = " ".join(" ".join(getattr(error, "__notes__", ())).split())
    message = one_line(error)[:_LONGEST]
    return message + ("" if place in message else place) + (f"; {notes[:_LONGEST]}" if notes else "")


def own_place(frames: Sequence[Frame]) -> str:
    """Words such as " (mine.py, line 3)" for the last of the frames in the user's code, if there is one."""
    return next((_place(frame) for frame in reversed(frames) if _is_own(frame[0])), "")


def _frames(error: BaseException) -> list[Frame]:
    """The calls that led to an exception and then to its cause, outermost first."""
    frames: list[Frame] = []
    for each in filter(None, (error, error.__cause__)):
        calls = traceback.walk_tb(each.__traceback__)
        frames += [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in calls]
    return frames


def _is_own(file: str) -> bool:
    generated = file.startswith(("<frozen", "<string>")) or file.endswith((".pyx", ".pxi", ".pxd"))
    return not (generated or is_installed(file) or Path(file).is_relative_to(str(files("knockbench"))))


def _place(frame: Frame) -> str:
    """A notebook's cell has no file, so its function is named."""
    file, line, function = frame
    return f" ({Path(file).name if Path(file).is_file() else function}, line {line})"
