"""The design, the adapter of plain functions, and what a method says of itself."""

import numpy as np
import pytest

import knockbench as kb
from knockbench.data.design import ROW_INPUTS


@pytest.fixture
def data(rng):
    X = rng.standard_normal((60, 40))
    return X, 2 * X[:, 0] + rng.standard_normal(60)


def test_a_design_is_read_only_and_is_cut_whole(data):
    X, rows, columns = data[0], np.array([5, 2, 9]), np.array([3, 1])
    covariance = np.arange(1600.0).reshape(40, 40)
    design = kb.Design(X, groups=np.arange(40), adjust=X[:, 7], covariance=covariance).take(rows, columns)
    assert np.array_equal(design.X, X[np.ix_(rows, columns)])
    assert design.groups.tolist() == [3, 1]
    assert np.array_equal(design.adjust, X[rows, 7:8])
    assert np.array_equal(design.input("covariance"), covariance[np.ix_(columns, columns)])
    with pytest.raises(ValueError, match="read-only"):
        design.X[0, 0] = 1
    with pytest.raises(kb.InputError, match="one entry for each row"):
        kb.Design(X, treatment=np.ones(59))


@pytest.mark.parametrize("name", sorted(ROW_INPUTS))
def test_every_input_of_the_rows_reaches_a_function_that_names_it_and_stops_any_other(name, data):
    """Nothing between the design and the plugin lists these inputs, so a new one is covered too."""
    given, seen = np.arange(60) % 2, {}
    named = eval(f"lambda X, y, fdr, rng, {name}=None: seen.update(value={name}) or []", {"seen": seen})
    kb.select(*data, method=named, **{name: given})
    assert np.array_equal(seen["value"].ravel(), given)
    with pytest.raises(kb.NotApplicable, match="cannot take") as refusal:
        kb.select(*data, method=lambda X, y, fdr, rng: [], **{name: given})
    assert refusal.value.refused == name


def test_a_users_sampler_keeps_its_factors(data):
    factors, seen = data[0][:, :2] + 1, {}

    class Sampler:
        def prepare(self, X, rng):
            def draw(rng):
                return rng.standard_normal(X.shape)

            draw.factors = factors
            return draw

    def statistic(Z, y, rng, adjust=None):
        seen["adjust"] = adjust
        return np.abs(y @ Z)

    kb.select(*data, method=kb.KnockoffMethod(Sampler(), statistic))
    assert np.array_equal(seen["adjust"], factors)


def test_screening_keeps_a_posteriors_scoring_rule(data):
    def statistic(Z, y, rng, copies):
        return (np.abs(y @ Z) / np.abs(y @ Z).max()) ** 4

    def scores(posterior):
        statistic.posterior = posterior
        return kb.select(
            *data, method=kb.KnockoffMethod(kb.FactorGraphSampler(), statistic, True, copies=3)
        ).scores

    # A lead in importance is at most 1 here; the posterior's rule gives log odds.
    assert scores(False).max() <= 1 < scores(True).max()


def test_a_new_methods_words_come_with_it(data):
    class First(kb.Method):
        description, caveat, references, targets_fdr = (
            "its position",
            "it is a toy",
            ("Nobody (2000)",),
            False,
        )

        def prepare(self, design, fdr, rng):
            return lambda y, fdr, rng: kb.Selection([0])

    account = First().account(kb.select(*data, method=First()), 0.2)
    assert account.procedure == ["Variables were selected by its position."]
    assert (account.caveat, account.references) == ("it is a toy", ("Nobody (2000)",))


def test_sets_are_checked_and_keep_the_callers_positions(data):
    def method(X, y, fdr, rng, adjust=None):
        return kb.Selection([0], sets=[[2, 1]])

    found = kb.select(*data, method=method, adjust=["x1"])
    assert [each.tolist() for each in found.findings] == [[0], [2, 3]]
    with pytest.raises(kb.InputError, match="position twice"):
        kb.select(*data, method=lambda X, y, fdr, rng: kb.Selection([1], sets=[[1, 2]]))
