import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from knockbench.data.coded import Coded, look_up
from knockbench.data.columns import expand_categories, standardise
from knockbench.data.ranks import row_order
from knockbench.models.additive.columns import Columns


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 400), st.sampled_from([1, 3, 50, 10**6]))
def test_codes_give_back_the_values_and_their_scores(seed, n, levels):
    X = np.random.default_rng(seed).integers(levels, size=(n, 5)) / 7 + 1e6
    chosen = np.array([4, 0, 2])
    coded, X = Coded.of(X, chosen), X[:, chosen]
    value, raw, score = (
        look_up(coded.code, np.arange(3), table, coded.start).T
        for table in (coded.value, coded.raw, coded.score)
    )
    assert np.array_equal(value, X)
    assert np.allclose(raw, standardise(X), atol=1e-5)
    assert np.allclose(score, standardise(stats.norm.ppf((stats.rankdata(X, axis=0) - 0.5) / n)), atol=1e-5)


def test_genotypes_take_one_byte_also_where_a_later_block_needs_two(rng):
    X = rng.integers(3, size=(1000, 300)).astype(float)
    assert Coded.of(X).code.itemsize == 1
    X[:, -1] = np.arange(1000)
    assert np.array_equal(Coded.of(X).code.T, X)


def test_a_categorical_variable_gives_its_standardised_dummies(rng):
    X, categorical = rng.integers(4, size=(90, 4)).astype(float), np.array([True, False, True, False])
    columns = Columns.of(Coded.of(X), categorical, np.arange(4))
    dummies, source = expand_categories(X, categorical)
    assert np.array_equal(columns.unit, source)
    assert np.allclose(columns.raw(slice(None)).T, standardise(dummies), atol=1e-5)


def test_row_order_sorts(rng):
    values = rng.standard_normal((7, 300)).astype(np.float32).round(1) * np.float32(1e-20)
    order = row_order(values)
    assert np.array_equal(np.take_along_axis(values, order, axis=1), np.sort(values))
    assert (np.sort(order) == np.arange(300)).all()
