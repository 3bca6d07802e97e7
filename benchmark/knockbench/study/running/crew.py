"""Worker processes, each watched on its own.

joblib hands out the tasks, but a pool of its processes dies whole when one crashes and cannot stop a
compiled loop. So each joblib thread or Dask worker passes its task to a process of ours. A fault then costs
one result, and a run never meets the modules that an earlier run imported, even on a standing cluster.
"""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from knockbench.config.faults import own_place
from knockbench.config.live import Live
from knockbench.config.sources import search_path
from knockbench.study.running.worker import OUT_OF_MEMORY, kill_group
from knockbench.study.store.records import FAILED, Recipe, Result, Task

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_ENVIRONMENT = dict.fromkeys((*_THREADS, "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"), "1") | {
    "PYTHONHASHSEED": "0",
    # glibc would hand each large temporary array back to the system, and fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
_START = (
    "import json, sys; sys.path[:], *arguments = json.loads(sys.argv.pop()); "
    "from knockbench.study.running.worker import serve; serve(*arguments)"
)
_CALL = re.compile(r'File "(.*)", line (\d+) in (\S+)')
# SIGKILL and SIGTERM, which come from outside as a rule. Windows gives the number as the exit status.
_KILLED = (signal.SIGTERM,) if sys.platform == "win32" else (-signal.SIGKILL, -signal.SIGTERM)


@dataclass(frozen=True)
class Run:
    """What every worker of one run needs to know."""

    folders: list[str]  # the user's config folders
    path: list[str]  # the driver's import path
    time_limit: float | None
    objects: dict[str, Live] = field(default_factory=dict)  # what the user's process alone could import
    kept: list[str] = field(default_factory=list)  # the methods' outputs that the study's metrics read
    token: str = field(default_factory=lambda: uuid4().hex)


class _Died(Exception):
    """A worker ended in the middle of a request."""

    def __init__(self, reason: str, blameless: bool) -> None:
        self.reason = reason
        self.blameless = blameless  # the cause may lie outside the data set, which then gets a new worker


class _Worker:
    def __init__(self, run: Run, family: str) -> None:
        self.time_limit, self.family = run.time_limit, family
        self.recipes: set[str] = set()
        self.provenances: list[str] = []  # a worker spells each out once, and then gives its place here
        path = list(dict.fromkeys([*search_path(run.folders), *run.path]))
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, json.dumps([path, os.getpid(), run.time_limit, run.kept])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,  # Ctrl-C is for the driver
        )
        self.send("objects", run.objects)

    def send(self, *request: Any) -> None:
        with suppress(OSError):  # a dead worker is noticed when it fails to reply
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()

    def receive(self) -> Any:
        line = self.process.stdout.readline()
        if line.startswith(OUT_OF_MEMORY):  # which earlier tasks may have used up
            raise _Died(line.decode().strip(), blameless=True)
        if line.startswith(b"Timeout"):
            raise _Died(f"exceeded the time limit of {self.time_limit:g} s{self._place()}", blameless=False)
        if line.startswith((b"[", b"null")) and line.endswith(b"\n"):
            return json.loads(line)
        place, code = self._place(), self.process.wait()
        how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        raise _Died(f"the worker process crashed ({how}){place}", blameless=code in _KILLED)

    def _place(self) -> str:
        """The user's line in the stack that faulthandler writes, innermost call first, at the end."""
        calls = _CALL.findall(self.process.stdout.read().decode(errors="replace"))
        return own_place([(file, int(line), function) for file, line, function in reversed(calls)])

    def result(self) -> Result:
        *fields, provenance = self.receive()
        if isinstance(provenance, int):
            provenance = self.provenances[provenance]
        else:
            self.provenances.append(provenance)
        return Result._make([*fields, provenance])

    def kill(self) -> None:
        with suppress(OSError):
            kill_group(self.process.pid)

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


class _Crew:
    """The workers that one process keeps for one run, one for each of its threads.

    A thread replaces its worker when its tasks pass to another family.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        self.workers: dict[int, _Worker] = {}
        self.rehearsed: dict[str, bool] = {}  # by recipe: whether the first rehearsal ended
        self.compiling: dict[str, threading.Lock] = defaultdict(threading.Lock)  # by method
        self.roster = threading.Lock()
        self.dismissed = False

    def perform(self, task: Task) -> list[Result]:
        results: list[Result] = []
        retried = None
        while len(results) < len(task.cells):
            cells, prepared = task.cells[len(results) :], False
            try:
                worker = self._worker_for(task.recipe)
                worker.send("run", task.recipe.key, task.replicate, cells)
                worker.receive()
                prepared = True
                for _ in cells:
                    results.append(worker.result())
            except _Died as death:
                self._retire()
                if death.blameless and retried != len(results):
                    retried = len(results)
                else:  # without its first stage, a method has no result for any cell
                    results += [Result(FAILED, death.reason) for _ in (cells[:1] if prepared else cells)]
        return results

    def _worker_for(self, recipe: Recipe) -> _Worker:
        """This thread's worker. The first to meet a recipe compiles, while others with its method wait."""
        current = self.workers.get(threading.get_ident())
        if current and current.family != recipe.family:
            self._retire()
        with self.roster:
            if self.dismissed:
                raise InterruptedError("the run has ended")
            if threading.get_ident() not in self.workers:
                self.workers[threading.get_ident()] = _Worker(self.run, recipe.family)
            worker, compiling = self.workers[threading.get_ident()], self.compiling[recipe.method]
        if recipe.key in worker.recipes:
            return worker
        try:
            with nullcontext() if recipe.key in self.rehearsed else compiling:
                if first := recipe.key not in self.rehearsed:
                    self._teach(worker, recipe, rehearse=True)
            if not first:
                self._teach(worker, recipe, self.rehearsed[recipe.key])
        except _Died:
            if self.rehearsed.get(recipe.key) is False:
                raise
            self.rehearsed[recipe.key] = False
            self._retire()
            return self._worker_for(recipe)
        return worker

    def _teach(self, worker: _Worker, recipe: Recipe, rehearse: bool) -> None:
        worker.send("learn", recipe, rehearse)
        worker.receive()
        worker.recipes.add(recipe.key)
        self.rehearsed.setdefault(recipe.key, True)

    def _retire(self) -> None:
        with self.roster:
            worker = self.workers.pop(threading.get_ident(), None)
        if worker:
            worker.close()

    def dismiss(self) -> None:
        with self.roster:
            self.dismissed = True
            workers, self.workers = list(self.workers.values()), {}
        for worker in workers:
            worker.kill()
        for worker in workers:
            worker.close()


_CREWS: dict[str, _Crew] = {}


def perform(run: Run, task: Task) -> tuple[int, dict[str, Result]]:
    """Have a worker do a task. Returns the replication's number and each cell's result."""
    crew = _CREWS.get(run.token) or _CREWS.setdefault(run.token, _Crew(run))
    return task.replicate, dict(zip(task.cells, crew.perform(task), strict=True))


def dismiss(run: Run) -> None:
    """End this process's workers for a run. The crew stays on record, so that a late task starts no more."""
    _CREWS.setdefault(run.token, _Crew(run)).dismiss()
