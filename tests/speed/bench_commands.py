"""The README's commands by the wall clock, on all cores: first with nothing compiled, then again."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, command

TRIAL = str(Path(__file__).parents[2] / "examples" / "trial.csv")


def rows():
    with TemporaryDirectory() as folder:

        def seconds(cache, *words):
            return command(folder, *words, NUMBA_CACHE_DIR=str(Path(folder, cache))).seconds

        first = seconds("a", "run", "figure1")
        compiled = seconds("a", "run", "figure1", "out=again")
        yield Row("`run figure1`, the first time", first, note="900 data sets, three methods")
        yield Row("Of that, compilation", first - compiled)
        yield Row("`run figure1` with nothing to compute", seconds("a", "run", "figure1"))
        yield Row("`report` on its 2,700 results", seconds("a", "report", "."))
        select = "b", "select", TRIAL, "--outcome", "response"
        yield Row("`select examples/trial.csv`, the first time", seconds(*select))
        yield Row("The same, compiled", seconds(*select))
