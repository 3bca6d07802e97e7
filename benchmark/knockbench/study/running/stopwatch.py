"""The time that a method takes: on the wall clock, and on the CPU, with any program that it runs."""

import os
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter, process_time
from typing import Any, NamedTuple


class Times(NamedTuple):
    """Seconds."""

    wall: float = 0.0
    cpu: float = 0.0


def timed(call: Callable[[], Any], used: Times) -> tuple[Any, Times]:
    """What a call returns, and its times added to those already `used`."""
    programs = _programs_seconds()
    wall, cpu = perf_counter(), process_time()
    answer = call()
    wall, cpu = perf_counter() - wall, process_time() - cpu
    return answer, Times(used.wall + wall, used.cpu + cpu + max(_programs_seconds() - programs, 0))


def _programs_seconds() -> float:
    """The CPU time of the programs that this process has started, whether or not they have ended."""
    ended = os.times()
    seconds = ended.children_user + ended.children_system
    if _may_have_children():
        import psutil

        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                own = child.cpu_times()
                seconds += own.user + own.system + own.children_user + own.children_system
    return seconds


def _may_have_children() -> bool:
    """Listing the children reads every process of the machine, while this takes a microsecond."""
    if not hasattr(os, "waitid"):
        return True
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
