import numpy as np
import pandas as pd
import pytest

import knockbench as kb


@pytest.fixture
def data(rng):
    X = pd.DataFrame(rng.standard_normal((150, 20)), columns=[f"g{j}" for j in range(20)])
    return X, X.iloc[:, :8].sum(axis=1) + rng.standard_normal(150)


class Spy:
    """Selects the first column, and keeps what it was given."""

    def __call__(self, X, y, fdr, rng, categorical=None, groups=None, adjust=None, treatment=None):
        self.__dict__.update(X=X, y=y, categorical=categorical, groups=groups, adjust=adjust, arm=treatment)
        return [0]


def test_the_default_finds_strong_signals_in_frames_and_arrays_alike(data):
    X, y = data
    found, plain = kb.select(X, y), kb.select(X.to_numpy(), y.tolist(), method="knockoff_consensus")
    assert found.names[:8] == list(X.columns[:8])
    assert plain.names[0] == "x0"
    np.testing.assert_array_equal(found.scores, plain.scores)
    assert not np.array_equal(found.scores, kb.select(X, y, seed=1).scores)


def test_a_seed_that_made_the_data_does_not_make_the_noise():
    X = np.random.default_rng(0).standard_normal((30, 4))

    def method(X, y, fdr, rng):
        return kb.Selection([], rng.standard_normal(4))

    assert not np.isin(kb.select(X, X.sum(axis=1), seed=0, method=method).scores, X).any()


def test_settings(data):
    found = kb.select(*data, method="knockoff_boosting", offset=0, draws=np.int64(2), statistic={"steps": 1})
    assert found.details["offset"] == 0
    assert np.count_nonzero(found.scores) == 1
    assert "groups" in kb.select(*data, groups="auto").details
    assert kb.select(*data, method="knockoff_boosting", statistic=kb.LassoCoefficient()).names[0] == "g0"


def test_text_category_and_bool_columns(rng):
    X = pd.DataFrame(
        {
            "sex": ["m", "f"] * 6,
            "site": pd.Categorical([30, 10, 20] * 4),
            "smoker": [True, False, False] * 4,
            "age": pd.array(range(12), dtype="Int64"),
            "coded": [5, 7, 9, 9] * 3,
        }
    )
    spy = Spy()
    found = kb.select(X, rng.standard_normal(12), method=spy, categorical=["coded"])
    assert spy.X[:2].tolist() == [[1, 2, 1, 0, 0], [0, 0, 0, 1, 1]]
    assert spy.categorical.tolist() == [False, True, False, False, True]
    assert (found.names, found.scores.tolist()) == (["sex"], [1, 0, 0, 0, 0])


@pytest.mark.parametrize("by_name", [True, False])
def test_adjustment_and_treatment_leave_the_candidates_but_keep_their_positions(by_name, data):
    X, y = data
    X = X.assign(g0=np.resize(["a", "b", "c"], 150), g1=np.resize(["placebo", "drug"], 150))
    given = {"adjust": ["g0"], "treatment": "g1"} if by_name else {"adjust": X[["g0"]], "treatment": X.g1}
    spy = Spy()
    found = kb.select(X, y, method=spy, groups={"g2": "a", "g4": "a"}, **given)
    assert (found.selected.tolist(), found.names, len(found.scores)) == ([2], ["g2"], 20)
    assert (spy.X.shape, spy.adjust[:3].tolist()) == ((150, 18), [[0, 0], [1, 0], [0, 1]])
    assert spy.arm[:2].tolist() == [1, 0]
    assert spy.groups[0] == spy.groups[2] and len(set(spy.groups)) == 17


def test_a_treatment_selects_its_modifiers(data, rng):
    X, arm = data[0], np.arange(150) % 2
    found = kb.select(X, 2 * X.g0 + 4 * (arm - 0.5) * X.g5 + rng.standard_normal(150), treatment=arm)
    assert found.scores.argmax() == 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: {"y": y[::-1]}, "indexes of X and y differ"),
        (lambda X, y: {"adjust": y[::-1]}, "indexes of X and adjust differ"),
        (lambda X, y: {"y": y[1:]}, "150 rows, but y has 149"),
        (lambda X, y: {"y": y.where(y > -2)}, "outcome is missing"),
        (lambda X, y: {"y": y * 0}, "constant"),
        (lambda X, y: {"y": X.g3}, "still holds the outcome 'g3'"),
        (lambda X, y: {"X": X.to_numpy(), "y": 2 * X.g3.to_numpy()}, "still holds the outcome 'x3'"),
        (lambda X, y: {"X": X.assign(g3=np.where(y > 0, "ill", "well")), "y": y > 0}, "outcome 'g3'"),
        (lambda X, y: {"X": X.assign(g3=X.g3.where(y > 0)), "y": y > 0}, "'g3'.*leak"),
        (lambda X, y: {"y": np.ma.masked_less(y.to_numpy(), -2)}, "missing"),
        (lambda X, y: {"X": X.assign(line=np.arange(150))}, "'line'.*identifiers"),
        (lambda X, y: {"X": X.assign(patient_id=X.index * 37 % 151)}, "identifiers"),
        (lambda X, y: {"X": X.assign(g3=pd.Categorical(X.index * 37 % 151))}, "identifiers"),
        (lambda X, y: {"strata": np.where(y > 0, 1, np.nan)}, "strata.* is missing"),
        (lambda X, y: {"X": X.assign(g3=np.inf)}, "position 0: 'g3' is 'inf'"),
        (lambda X, y: {"X": X.assign(g3=["oops", *X.g3[1:]])}, "'g3' is 'oops', which is not a number"),
        (lambda X, y: {"X": X.assign(g3=[f"P{i}" for i in X.index])}, "identifier"),
        (lambda X, y: {"X": X.assign(g3=pd.Timestamp(0))}, "Timestamp"),
        (lambda X, y: {"X": X.g1}, "must be a matrix"),
        (lambda X, y: {"X": X * 0}, "no column that varies"),
        (lambda X, y: {"X": X[:4], "y": y[:4]}, "too few rows"),
        (lambda X, y: {"fdr": 20}, "above 0 and below 1"),
        (lambda X, y: {"seed": -1}, "seed"),
        (lambda X, y: {"method": "knockoff_lcb"}, "did you mean 'knockoff_lcd'"),
        (lambda X, y: {"method": Spy}, "instance"),
        (lambda X, y: {"ofset": 0}, "ofset"),
        (lambda X, y: {"method": Spy(), "offset": 0}, "no setting 'offset'"),
        (lambda X, y: {"groups": [1, 2]}, "one label for each"),
        (lambda X, y: {"groups": range(20), "method": "bh_screening"}, "cannot take groups"),
        (lambda X, y: {"treatment": y}, "two arms"),
        (lambda X, y: {"treatment": y > 0, "method": "lasso_cv"}, "lasso_cv does not apply"),
        (lambda X, y: {"adjust": "gg3"}, "did you mean 'g3'"),
        (lambda X, y: {"categorical": [99]}, "categorical must be"),
    ],
)
def test_bad_input(change, message, data):
    X, y = data
    with pytest.raises(kb.InputError, match=message):
        kb.select(**{"X": X, "y": y, **change(X, y)})
