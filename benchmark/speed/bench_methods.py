"""One `kb.select` with each of our methods that takes long enough to notice, other than the default."""

from functools import partial

from inputs import regression
from timing import Row, timed

import knockbench as kb

METHODS = [
    "spike_slab",
    "knockoff_adaptive",
    "knockoff_lcd",
    "knockoff_boosting",
    "knockoff_forest",
    "knockoff_lightgbm",
    "knockoff_model_free",
    "stability_selection",
    "data_splitting",
    "horseshoe",
    "horseshoe_projection",
]


def rows(n=300, p=2000):
    for method in METHODS:
        kb.select(*regression(60, 80), method=method)  # loads its kernels
        seconds = timed(partial(kb.select, *regression(n, p), method=method), repeats=1, warm=False)
        yield Row(f"`{method}`, {n:,} x {p:,}", seconds)
