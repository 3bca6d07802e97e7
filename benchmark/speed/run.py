"""Run the speed benchmarks on one thread and print a Markdown table: `run.py [name ...]`."""

import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from timing import ONE_THREAD


def print_rows(name):
    for row in importlib.import_module(f"bench_{name}").rows():
        peer = ["", ""]
        if row.peer_seconds is not None:
            peer = [f"{row.peer_seconds:.3g}", f"{row.peer_seconds / row.seconds:,.1f}x"]
        cells = [row.stage, f"{row.seconds:.3g}", row.peer, *peer, row.note]
        print(f"| {' | '.join(cells)} |", flush=True)


def main(names):
    os.environ.update(ONE_THREAD)
    names = names or [path.stem[6:] for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
    print("| Stage | Seconds | Peer | Peer's seconds | Ratio | Note |\n" + "|---" * 6 + "|", flush=True)
    # A process for each, because a command's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        list(pool.map(print_rows, names))


if __name__ == "__main__":
    main(sys.argv[1:])
