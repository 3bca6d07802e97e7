import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.covariates.copula import graph
from knockbench.covariates.copula.model import FactorGraphSampler
from knockbench.covariates.copula.sparse_knockoffs import SparseKnockoffs
from knockbench.covariates.gaussian.s_solvers import solve_s
from knockbench.data.columns import standardise
from knockbench.data.ranks import normal_scores, rank_range
from knockbench.knockoffs.statistics.posterior import EffectPosterior

QUICK = {"method": "knockoff_adaptive", "statistic": {"chains": 1, "sweeps": 60}}


def ar1(p, rho):
    return rho ** np.abs(np.subtract.outer(range(p), range(p)))


def gaussian(n, covariance, rng):
    return rng.standard_normal((n, len(covariance))) @ np.linalg.cholesky(covariance).T


def root_of(covariance):
    return sparse.csr_array(np.linalg.inv(np.linalg.cholesky(covariance)).round(12))


def swap_error(X, knockoffs, unit):
    """The largest gap between a correlation of the data and the same with knockoffs in either place."""
    p = X.shape[1]
    joint = np.corrcoef(np.hstack([X, *knockoffs]).T).reshape(len(knockoffs) + 1, p, -1, p)
    gaps = np.abs(joint - joint[0, :, 0][:, None]).transpose(0, 2, 1, 3)
    return max(gaps[..., unit[:, None] != unit].max(), np.einsum("aaij->aij", gaps).max())


def test_normal_scores_agree_with_scipy(rng):
    values = rng.integers(12, size=(5, 40))
    assert np.allclose(
        normal_scores(*rank_range(values)), stats.norm.ppf((stats.rankdata(values, axis=1) - 0.5) / 40)
    )


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("size", [1, 3])
def test_with_the_true_precision_all_copies_are_exchangeable(copies, size, rng):
    p, covariance = 12, ar1(12, 0.7)
    group, root = np.arange(p) // size, root_of(covariance)
    knockoffs = SparseKnockoffs(root, group, copies, rng)
    # The copies are linear in the original and the noise, so unit vectors give their covariance exactly.
    basis = np.eye((copies + 1) * p).reshape(copies + 1, p, -1)
    original = np.linalg.cholesky(covariance) @ basis[0]
    stacked = np.vstack([original, *(original + step for step in knockoffs.departures(basis[0], basis[1:]))])
    D = (copies + 1) / copies * (knockoffs.T @ knockoffs.T.T).toarray()
    expected = np.kron(np.ones((copies + 1,) * 2), covariance - D) + np.kron(np.eye(copies + 1), D)
    assert np.abs(stacked @ stacked.T - expected).max() < 1e-3
    assert not D[group[:, None] != group].any()
    assert D.diagonal().min() > 0.1


def test_the_sparse_s_is_near_the_dense_maximum_entropy_solution(rng):
    covariance = ar1(150, 0.5)
    s = 1.2 * SparseKnockoffs(root_of(covariance), np.arange(150), 5, rng).T.diagonal() ** 2
    assert s.mean() == pytest.approx(solve_s(covariance, "maxent", 5).mean(), rel=0.04)


def test_the_graph_recovers_a_shuffled_chain(rng):
    order = rng.permutation(30)
    covariance = ar1(30, 0.6)[np.ix_(order, order)]
    variables = np.ascontiguousarray(gaussian(20_000, covariance, rng).T)
    root = graph.Search(variables, 20_000).fit()[1]
    assert root.nnz < 30 + 29 + 15
    assert np.abs(np.linalg.inv((root.T @ root).toarray()) - covariance).max() < 0.05


def test_mixed_columns_keep_their_values_and_their_correlations(rng):
    X = gaussian(8000, ar1(8, 0.6), rng)
    X[:, 1], X[:, 2], X[:, 4] = X[:, 1] > 0, X[:, 2] > 0.8, np.maximum(X[:, 4], 0)
    X[:, 6] = np.array([2, 0, 1])[np.digitize(X[:, 6], [-1, 0.3])]
    knockoffs = FactorGraphSampler().fit(kb.Design(X, np.arange(8) == 6), rng).knockoffs(2, rng)(rng)
    assert all(np.array_equal(np.sort(copy, axis=0), np.sort(X, axis=0)) for copy in knockoffs)

    def dummies(matrix):
        return np.column_stack([np.delete(matrix, 6, axis=1), matrix[:, [6]] == np.arange(3)])

    assert swap_error(dummies(X), [dummies(copy) for copy in knockoffs], np.arange(10).clip(0, 7)) < 0.05
    assert (standardise(X) * standardise(knockoffs[0])).mean(axis=0).max() < 0.85


def test_factors_are_found_where_they_exist_and_knockoffs_keep_them(rng):
    noise = gaussian(200, ar1(600, 0.3), rng)
    X = noise + rng.standard_normal((200, 3)) @ rng.standard_normal((3, 600))
    assert FactorGraphSampler().fit(kb.Design(noise), rng).factors.shape == (200, 0)
    model = FactorGraphSampler().fit(kb.Design(X), rng)
    assert model.factors.shape == (200, 3)
    data, mixed = (
        np.corrcoef(X.T, model.knockoffs(1, rng)(rng)[0].T)[:600].reshape(600, 2, 600).transpose(1, 0, 2)
    )
    assert (data - mixed)[~np.eye(600, dtype=bool)].std() < 0.04 < 0.3 < data.std()


def test_chance_edges_do_not_pull_knockoffs_toward_their_originals(rng):
    X = gaussian(300, ar1(1500, 0.3), rng)
    knockoffs = FactorGraphSampler().fit(kb.Design(X), rng).knockoffs(5, rng)(rng)[0]
    best = 1 - solve_s(ar1(100, 0.3), "maxent", 5).mean()
    assert (standardise(X) * standardise(knockoffs)).mean() < best + 0.07


def test_clusters_of_neighbours_are_not_taken_for_factors(rng):
    X = 3 * np.repeat(rng.standard_normal((200, 80)), 5, axis=1) + rng.standard_normal((200, 400))
    assert FactorGraphSampler().fit(kb.Design(X), rng).factors.shape[1] <= 1


def test_a_sample_that_is_extreme_throughout_stays_so(rng):
    X = rng.standard_normal((200, 300)) / np.sqrt(rng.chisquare(3, (200, 1)))
    ours, theirs = (np.log(abs(matrix)).mean(axis=1) for matrix in (X, FactorGraphSampler()(X, rng)))
    assert np.abs(ours - theirs).max() < 0.2 < 2 < np.ptp(ours)


def test_knockoffs_keep_their_dependence_on_an_adjustment_covariate(rng):
    confounder = rng.standard_normal((2000, 1))
    X = 2 * confounder + rng.standard_normal((2000, 3))
    both = np.hstack([X, FactorGraphSampler()(X, rng, adjust=confounder)])
    assert np.ptp(standardise(confounder).T @ standardise(both) / 2000) < 0.02


def test_uneven_weights_do_not_fill_the_model_with_null_columns(rng):
    Z = rng.standard_normal((3000, 60)) + 1.5 * rng.standard_normal((3000, 1))
    y = kb.Count(rng.poisson(np.exp(0.2 * Z[:, :3].sum(axis=1))))
    chances = EffectPosterior(chains=1)(Z, y, rng)
    assert chances[:3].min() > 0.99
    assert chances[3:].mean() < 0.1  # 0.03 to 0.06 over seeds


OUTCOMES = {
    "outliers": lambda eta, rng: eta + rng.standard_cauchy(len(eta)) / 2,
    "separable": lambda eta, rng: eta > np.median(eta),
    "overdispersed": lambda eta, rng: kb.Count(rng.poisson(np.exp(2 + eta) * rng.gamma(2, 0.5, len(eta)))),
    "survival": lambda eta, rng: kb.Survival(rng.exponential(np.exp(eta)), rng.random(len(eta)) < 0.7),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_three_effects_of_different_shapes_are_found_at_a_tenth(outcome, rng):
    X = gaussian(400, ar1(100, 0.3), rng)
    eta = X[:, 0] + 0.7 * X[:, 40] ** 2 + 1.5 * np.sin(2 * X[:, 99])
    selected = set(kb.select(X, OUTCOMES[outcome](eta, rng), fdr=0.1, **QUICK).selected)
    assert {0, 40, 99} <= selected
    assert len(selected) <= 6


def test_a_categorical_variable_and_a_cluster_are_selected_whole(rng):
    frame = pd.DataFrame(rng.standard_normal((300, 30))).add_prefix("x")
    frame["site"] = rng.choice(list("abcde"), 300)
    frame["twin"] = frame.x0 + rng.standard_normal(300) / 50
    y = frame.x0 + 1.5 * frame.site.isin(["b", "d"]) + rng.standard_normal(300)
    assert {"x0", "twin", "site"} <= set(kb.select(frame, y, groups="auto", **QUICK).names)


def test_predictive_markers_are_told_from_prognostic_ones(rng):
    picks = np.zeros(20)
    for seed in range(30):
        X, arm = rng.standard_normal((400, 20)), rng.integers(2, size=400)
        y = X[:, :3].sum(axis=1) + X[:, 3] ** 2 + arm * X[:, 4:7].sum(axis=1) + rng.standard_normal(400)
        picks[
            kb.select(X, y, seed=seed, treatment=arm, **QUICK | {"method": "knockoff_predictive"}).selected
        ] += 1
    assert picks[4:7].min() == 30
    assert picks[:4].mean() < 6


@pytest.mark.parametrize("n", [10, 40])
@pytest.mark.parametrize("p", [1, 2, 300])
def test_tiny_tables_give_finite_scores(n, p, rng):
    X = rng.integers(3, size=(n, p))
    assert np.isfinite(kb.select(X, X[:, 0] + rng.standard_normal(n), **QUICK).scores).all()


def test_it_holds_its_fdr_with_power_on_real_genes(real_data, rng):
    table = pd.read_csv(real_data / "melanoma" / "expression.csv.gz", index_col=0)
    genes = np.unique(standardise(normal_scores(*rank_range(table.T.to_numpy())).T), axis=1)
    select = load_method("knockoff_adaptive").build().prepare(kb.Design(genes), 0.2, rng)
    fdp, power = [], []
    for _ in range(20):
        truth = rng.choice(genes.shape[1], 10, replace=False)
        y = genes[:, truth] @ rng.choice([-0.6, 0.6], 10) + rng.standard_normal(len(genes))
        hits = np.isin(select(kb.Continuous(y), 0.2, rng).selected, truth)
        fdp.append((~hits).sum() / max(1, len(hits)))
        power.append(hits.sum() / 10)
    assert np.mean(fdp) <= 0.2 + 3 * stats.sem(fdp)
    assert np.mean(power) >= 0.65 - 3 * stats.sem(power)


def test_copies_of_a_patients_own_column_are_the_same_in_each_of_its_rows(rng):
    patient = np.repeat(np.arange(100), 4)
    X = np.hstack([rng.standard_normal((100, 3))[patient], rng.standard_normal((400, 3))])
    fitted = FactorGraphSampler().fit(kb.Design(X, subject=patient), rng)
    within = fitted.knockoffs(1, rng)(rng)[0].reshape(100, 4, 6).var(axis=1, ddof=1).mean(axis=0)
    assert within[:3].max() < 0.1 and within[3:].min() > 0.7


def test_new_rows_have_the_datas_margins_and_correlations(rng):
    X = np.exp(gaussian(2000, ar1(5, 0.6), rng))
    new = FactorGraphSampler().fit(kb.Design(X), rng).rows(6000, rng)
    assert np.array_equal(np.unique(new[:, 0]), np.unique(X[:, 0]))
    assert np.abs(np.corrcoef(np.log(new).T) - ar1(5, 0.6)).max() < 0.07


def test_each_draw_of_the_filter_has_factors_of_its_own(rng):
    X, seen = (
        rng.standard_normal((50, 2)) @ rng.standard_normal((2, 100)) + rng.standard_normal((50, 100)),
        [],
    )

    def statistic(Z, y, rng, adjust=None):
        seen.append(adjust)
        return np.ones(Z.shape[1])

    kb.select(X, rng.standard_normal(50), method=kb.KnockoffMethod(FactorGraphSampler(), statistic, draws=2))
    assert seen[0].size and not np.allclose(*seen)
