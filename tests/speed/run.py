"""Run the speed benchmarks on one thread and print a Markdown table: `run.py [name ...]`."""

import importlib
import os
import sys
from pathlib import Path

from timing import ONE_THREAD


def main(names):
    os.environ.update(ONE_THREAD)
    names = names or [path.stem[6:] for path in sorted(Path(__file__).parent.glob("bench_*.py"))]
    print("| Stage | Seconds | Peer | Peer's seconds | Ratio | Target | Note |\n" + "|---" * 7 + "|")
    for name in names:
        for row in importlib.import_module(f"bench_{name}").rows():
            peer = ["", ""]
            if row.peer_seconds is not None:
                peer = [f"{row.peer_seconds:.3g}", f"{row.peer_seconds / row.seconds:,.1f}x"]
            target = f"{row.target:g}x" if row.target else ""
            cells = [row.stage, f"{row.seconds:.3g}", row.peer, *peer, target, row.note]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
