"""The study engine, through the command line. These are wall-clock times, so the machine must be quiet."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, command

PLUGINS = """
def nothing(X, y, fdr, rng):
    return []

def busy(X, y, fdr, rng):
    return [sum(range(3_000_000)) % 2]
"""
STUDY = """
scenarios: [{scenario: ar1_linear, n: 10, p: 3, k: 1, amplitudes: [1]}]
methods: [{name: nothing, _target_: plugins.nothing}, {name: busy, _target_: plugins.busy}]
"""


def rows():
    with TemporaryDirectory() as folder:
        Path(folder, "plugins.py").write_text(PLUGINS)
        Path(folder, "toy.yaml").write_text(STUDY)

        def run(method, replications, jobs):
            words = f"methods=[{method}] replications={replications} jobs={jobs}"
            return command(folder, "run", "toy.yaml", *words.split(), f"out={method}-{replications}-{jobs}")

        for word in ("--help", "list"):
            yield Row(f"knockbench {word}", min(command(folder, word)[0] for _ in range(3)))

        start_up, small = run("nothing", 1, 1)
        yield Row("A study of one trivial task, with its report", start_up)
        seconds, large = run("nothing", 100_000, 2)
        each = f"{(seconds - start_up) / 100:.2f} ms each"
        yield Row(
            "100,000 trivial tasks", seconds, note=f"{each}; {large:.0f} MB, against {small:.0f} for one"
        )

        two, one = run("busy", 700, 2)[0], run("busy", 700, 1)[0]
        note = f"{(one - start_up) / (two - start_up):.2f}x without start-up and report"
        yield Row("700 busy tasks on two workers", two, "one worker", one, note)
