"""The study engine's own cost, through the command line and by the wall clock."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, command

PLUGIN = "def nothing(X, y, fdr, rng): return []"
STUDY = """
scenarios: [{scenario: ar1_linear, n: 10, p: 3, k: 1, amplitudes: [1]}]
methods: [{name: nothing, _target_: plugin.nothing}]
"""


def rows(tasks=20_000):
    with TemporaryDirectory() as folder:
        Path(folder, "plugin.py").write_text(PLUGIN)
        Path(folder, "toy.yaml").write_text(STUDY)
        one, many = (
            command(folder, "run", "toy.yaml", f"replications={count}", f"out=out{count}", "jobs=2").seconds
            for count in (1, tasks)
        )
    yield Row("A study of one trivial task, with its report", one)
    yield Row(f"A study of {tasks:,} trivial tasks", many, note=f"{1000 * (many - one) / tasks:.2f} ms each")
