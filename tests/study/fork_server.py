"""Starts workers for the tests, by forking a process that has imported their libraries already.

Each is a real worker in a process of its own, without the time that the imports take.
"""

import json
import os
import socket
import sys
from pathlib import Path

import numba
import numpy as np
import scipy.linalg
import scipy.special  # noqa: F401

from knockbench.study.running import tasks, worker  # noqa: F401
from knockbench.study.store.provenance import packaged_digest, packaged_folders


def work(request, pipes):
    os.setsid()
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.path[:], _, *arguments = json.loads(request["arguments"])
    worker.serve(os.getppid(), *arguments)


def watch(request, pipes, report):
    """Tell the worker's process id, and then its exit status."""
    if (pid := os.fork()) == 0:
        os.close(report)
        return work(request, pipes)
    for pipe in pipes:
        os.close(pipe)
    os.write(report, b"%d\n" % pid)
    return os.write(report, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


if __name__ == "__main__":
    numba.njit(lambda x: x @ x)(np.ones(1))  # its first use in a process takes most of a second
    home = packaged_folders()[""]
    for name, module in sys.modules.items():
        if name.startswith("knockbench.") and (file := Path(module.__file__ or "")).is_relative_to(home):
            packaged_digest(file.relative_to(home).as_posix(), file.read_bytes())
    channel = socket.socket(fileno=os.dup(0))
    watchers = []
    while (received := socket.recv_fds(channel, 2**20, 4))[0]:
        text, (*pipes, report), *_ = received
        watchers.append(os.fork())
        if watchers[-1] == 0:
            channel.close()
            watch(json.loads(text), pipes, report)
            os._exit(0)
        for pipe in (*pipes, report):
            os.close(pipe)
    for watcher in watchers:
        os.waitpid(watcher, 0)
