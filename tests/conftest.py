from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True, scope="session")
def no_downloads(tmp_path_factory):
    """With a data folder nothing is downloaded. This one is empty, so scenarios that need it are skipped."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KNOCKBENCH_DATA", str(tmp_path_factory.mktemp("no_data")))
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets beside the checkout. Tests that use it skip without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder
