"""Monte Carlo checks that are too long for the tests, whose helpers they share: `pytest benchmark/checks`."""

import sys
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).parents[2] / "tests"
sys.path += [str(TESTS / folder) for folder in ("covariates", "methods", "models/horseshoe")]


@pytest.fixture
def rng():
    return np.random.default_rng(0)
