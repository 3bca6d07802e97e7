"""Every method and outcome type on every input: through `kb.select` beside its quickest peer.

    every_method.py [python] [scaling] [METHOD ...] [WORD OF AN INPUT'S NAME ...]

Each input is timed in a process of its own, on one thread. The single timings go to standard error.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import NamedTuple

import inputs
import method_peers
import numpy as np
from peers import Timing
from timing import ONE_THREAD, timed

import knockbench as kb
from knockbench.config.methods import method_names

PARTS = ("python", "scaling")
TARGET = 2
# A peer is stopped once it has taken this many times our time, and this many seconds.
PATIENCE, LEAST_LIMIT = 2.5, 1.5
TREATED = "knockoff_predictive"
# Those that apply to all these inputs, and are either the default or have a peer that does the same work.
METHODS = [
    "bh_screening",
    "elastic_net_cv",
    "horseshoe",
    "knockoff_adaptive",
    "knockoff_boosting",
    "knockoff_consensus",
    "knockoff_fixed_x",
    "knockoff_forest",
    "knockoff_lcd",
    "knockoff_lightgbm",
    "lasso_cv",
    "permutation_lasso",
    "regression_bh",
]


class Cell(NamedTuple):
    method: str
    input: str
    outcome: str
    seconds: float
    peer: str = ""
    theirs: Timing | None = None

    @property
    def ratio(self):
        return self.theirs.seconds / self.seconds

    @property
    def lead(self):
        return f"{'> ' * self.theirs.stopped}{self.ratio:,.{int(self.ratio < 10)}f}x"


def select(method, X, y):
    kb.select(X, y, method=method, treatment=np.arange(len(X)) % 2 if method == TREATED else None)


def seconds(method, X, y):
    """The processor time of `kb.select`, or None if the method does not apply."""
    call = partial(select, method, X, y)
    try:
        first = timed(call, 1, warm=False)
    except kb.NotApplicable:
        return None
    return first if first > 1 else min(first, timed(call, int(np.clip(0.5 / first, 1, 20)), warm=False))


def compile_all(methods):
    """Compile the kernels, or load them from numba's cache."""
    rng = np.random.default_rng(0)
    X, outcomes = inputs.make("Breast cancer, 569 x 30")
    for method in methods:
        for y in outcomes:
            for covariates in (X[:, :6], inputs.covariates(len(X), 600, rng))[: 1 + (y is outcomes[0])]:
                try:
                    select(method, covariates, y)
                except kb.NotApplicable:
                    continue


def in_python(methods, name):
    compile_all(methods)
    X, outcomes = inputs.make(name)
    ours = [{method: time for method in methods if (time := seconds(method, X, y))} for y in outcomes]
    limits = [{method: max(PATIENCE * time, LEAST_LIMIT) for method, time in own.items()} for own in ours]
    sampled = [own[method] for own in limits for method in method_peers.SAMPLED if method in own]
    drawing = method_peers.sampler(X, outcomes[0], max(sampled)) if sampled else None
    cells = []
    for y, own, limit in zip(outcomes, ours, limits, strict=True):
        peers = method_peers.methods(limit, X, y, drawing)
        cells += [logged(Cell(method, name, y.kind, own[method], *peers.get(method, ()))) for method in own]
    return cells


def scaling(method):
    """A line of the table of what ten times the rows, or the columns, multiplies the time by."""
    compile_all([method])
    wide = 500 if method in ("horseshoe", "knockoff_model_free") else 2000  # they refuse 20,000
    cells = []
    for shapes in ([(2000, 200), (20_000, 200)], [(300, wide), (300, 10 * wide)]):
        rng = np.random.default_rng(2027)
        tables = [inputs.covariates(n, p, rng, rho=0.6, factors=5) for n, p in shapes]
        small, large = (seconds(method, X, inputs.outcomes(X, rng)[0]) for X in tables)
        cells.append(f"{large / small:.0f}x" if small and large else "skips")
    return f"| `{method}` | {' | '.join(cells)} |"


def logged(cell):
    beside = f"; {cell.peer} {cell.lead}" if cell.theirs else ""
    print(f"{cell.method}, {cell.input}, {cell.outcome}: {cell.seconds:.3g} s{beside}", file=sys.stderr)
    return cell


def summary(cells):
    """The range of seconds over outcome types, and the least lead over a peer."""
    if not cells:
        return "skips"
    times = sorted(cell.seconds for cell in cells)
    text = " to ".join(dict.fromkeys(f"{float(f'{time:.2g}'):g}" for time in (times[0], times[-1])))
    worst = min((cell for cell in cells if cell.theirs), key=lambda cell: cell.ratio, default=None)
    if worst is None:
        return text
    return f"{text} (**{worst.lead}**)" if worst.ratio < TARGET else f"{text} ({worst.lead})"


def print_table(cells, methods, names):
    header = ["Method", *names, "Peers"]
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for method in methods:
        own = [cell for cell in cells if cell.method == method]
        row = [summary([cell for cell in own if cell.input == name]) for name in names]
        rivals = ", ".join(sorted({part for cell in own if cell.theirs for part in cell.peer.split(" + ")}))
        print(f"| `{method}` | {' | '.join([*row, rivals or 'none'])} |", flush=True)


def main(words):
    os.environ.update(ONE_THREAD)
    methods = [name for name in method_names() if name in words] or METHODS
    names = [name for name in inputs.INPUTS if set(name.split()) & set(words)] or list(inputs.INPUTS)
    parts = [part for part in PARTS if part in words] or PARTS
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        pool.submit(compile_all, methods).result()
        timed_inputs = reversed(names) if "python" in parts else []  # the largest first
        jobs = [pool.submit(in_python, methods, name) for name in timed_inputs]
        lines = pool.map(scaling, methods if "scaling" in parts else [])
        if jobs:
            print_table([cell for job in jobs for cell in job.result()], methods, names)
        if lines := list(lines):
            print(
                "\n| Method | Ten times the rows | Ten times the columns |\n|---|---|---|", *lines, sep="\n"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
