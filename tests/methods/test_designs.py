"""Methods on subjects, strata, delayed entry and classes: each is honoured or refused, and never ignored."""

import numpy as np
import pytest
from scipy.stats import binom

import knockbench as kb
from knockbench.contract.adapter import as_method
from knockbench.data.folds import folds_of
from knockbench.methods.interface import prepare
from knockbench.models.lasso.fit import Lasso

N, P = 300, 12
TESTS = [kb.MarginalTests(), kb.RegressionTests()]
METHODS = [*TESTS, kb.CrossValidatedLasso(), kb.PermutationLasso()]
STATISTICS = [
    kb.LassoCoefficient(),
    kb.RiskReduction(steps=40),
    kb.RSquaredDifference(steps=30, learner="linear"),
    kb.ForestImportance(trees=50),
    kb.LightGBMGain(trees=30, share=1),
]


def planted(case):
    """Columns 0 and 1 matter. Column 2 only seems to, if the design or the outcome is misread."""
    rng = np.random.default_rng(7)
    X, strata = rng.standard_normal((N, P)), rng.integers(3, size=N)
    eta, ones = 0.7 * (X[:, 0] - X[:, 1]), np.ones(N)
    wait = rng.exponential(np.exp(-eta))
    if case == "strata":
        X[:, 2] = strata + 0.3 * X[:, 2]
        return kb.Design(X, strata=strata), kb.Continuous(eta + 3 * strata + rng.standard_normal(N))
    if case == "baselines":
        X[:, 2] = strata + 0.3 * X[:, 2]
        return kb.Design(X, strata=strata), kb.Survival(10.0**strata * wait ** (1 / (1 + strata)), ones)
    if case == "entry":
        entry = 10 + 1.5 * X[:, 2]
        return kb.Design(X), kb.Survival(entry + wait, ones, entry)
    if case == "ordinal":
        return kb.Design(X), kb.Ordinal(np.digitize(2 * eta + rng.logistic(size=N), [-2, 0, 1, 3]))
    chosen = (2 * np.array([0 * ones, X[:, 0], X[:, 1]]) + rng.gumbel(size=(3, N))).argmax(axis=0)
    return kb.Design(X), kb.Multiclass(chosen)


def scores(plugin, design, y):
    rng = np.random.default_rng(1)
    if plugin in METHODS:
        return prepare(plugin, design, 0.1, rng)(y, 0.1, rng).scores
    design.require(plugin.takes)
    return plugin.prepare(design, 0, rng)(design.outcome_for(plugin.takes, y), rng)


@pytest.mark.parametrize("plugin", METHODS + STATISTICS, ids=type)
@pytest.mark.parametrize("case", ["strata", "baselines", "entry", "ordinal", "multiclass"])
def test_the_true_columns_come_first(plugin, case):
    if (plugin, case) == (kb.RegressionTests(), "multiclass"):
        with pytest.raises(kb.NotApplicable, match="cannot take a multiclass outcome"):
            scores(plugin, *planted(case))
    else:
        assert sorted(np.argsort(-scores(plugin, *planted(case)))[:2]) == [0, 1]


@pytest.mark.parametrize("plugin", [TESTS[0], METHODS[2], STATISTICS[3]], ids=type)
def test_the_numbering_of_classes_changes_nothing(plugin):
    design, y = planted("multiclass")
    renamed = kb.Multiclass(np.array(["c", "a", "b"])[y.values.astype(int)])
    assert np.array_equal(scores(plugin, design, y), scores(plugin, design, renamed))


@pytest.mark.parametrize("case", ["baselines", "entry", "ordinal"])
def test_the_lasso_is_optimal_though_its_hessian_is_only_a_bound(case, rng):
    design, y = planted(case)
    y, Z = y.stratified(design.strata), (design.X - design.X.mean(axis=0)) / design.X.std(axis=0)
    lasso = Lasso(Z, adjust=design.fixed, training=folds_of(design, 5, rng))
    penalty = lasso.cross_validate(y).best
    coef = lasso.fit(y, penalty)
    gradient = y.derivatives(Z @ coef, np.ones(N)).residual @ Z / N
    assert coef[:2].all() and np.abs(gradient).max() < penalty + 1e-5
    np.testing.assert_allclose(gradient[coef != 0], penalty * np.sign(coef[coef != 0]), atol=1e-5)


@pytest.mark.parametrize("method", TESTS, ids=type)
@pytest.mark.parametrize("kind", ["continuous", "binary", "survival"])
def test_tests_keep_their_level_when_rows_share_a_subject(method, kind, rng):
    subject, found = np.repeat(np.arange(80), 4), []
    for _ in range(40):
        X = np.hstack([rng.standard_normal((80, 5)), rng.random((80, 5)) < 0.15])[subject]
        eta = 1.5 * rng.standard_normal(80)[subject] + rng.standard_normal(320)
        y = {"continuous": eta, "binary": eta > 1, "survival": kb.Survival(np.exp(eta), np.ones(320))}[kind]
        found.append(method(X, y, 0.1, rng, subject=subject).p_values)
    assert 4 < np.sum(np.array(found) < 0.05) <= binom.isf(0.002, 400, 0.05)  # ignoring subjects gives 100


@pytest.mark.parametrize(
    "sampler", [kb.GaussianSampler(), kb.ShrinkageSampler(), kb.FixedXSampler()], ids=type
)
def test_gaussian_knockoffs_keep_each_stratums_means(sampler, rng):
    design, _ = planted("strata")
    moved = sampler(design.X, rng, strata=design.strata) - design.X
    assert moved.std() > 0.01 and np.abs(design.fixed.T @ moved).max() < 1e-9
    with pytest.raises(kb.NotApplicable, match="cannot take rows that share a subject"):
        sampler(design.X, rng, subject=np.arange(N) // 2)


def test_a_plain_function_never_loses_an_entry_time_or_a_gap(rng):
    design, y = planted("entry")
    gappy = kb.Design(np.where(np.eye(N, P), np.nan, design.X))
    select = prepare(as_method(lambda X, y, fdr, rng: np.isfinite(X).all(axis=0)), gappy, 0.1, rng)
    assert len(select(kb.Survival(y.time, y.event), 0.1, rng).selected) == P
    with pytest.raises(kb.NotApplicable, match="cannot take delayed entry"):
        select(y, 0.1, rng)
