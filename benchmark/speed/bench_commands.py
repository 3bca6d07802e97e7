"""The README's commands by the wall clock, on all cores, starting with nothing compiled."""

from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, command

TRIAL = str(Path(__file__).parents[2] / "examples" / "trial.csv")


def rows():
    with TemporaryDirectory() as folder:

        def seconds(cache, *words):
            return command(folder, *words, NUMBA_CACHE_DIR=str(Path(folder, cache))).seconds

        yield Row("`run figure1`, with compilation", seconds("a", "run", "figure1"), note="900 data sets")
        select = "b", "select", TRIAL, "--outcome", "response"
        yield Row("`select examples/trial.csv`, with compilation", seconds(*select))
        yield Row("`select examples/trial.csv` again", seconds(*select))
