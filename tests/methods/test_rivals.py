"""Each rival on a design where its authors say what it finds. Tests skip where a package is not installed.

The columns and the outcome are given arbitrary origins and units, as real data have.
"""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.methods.rivals import packages, r_session

FDR = 0.2
PACKAGES = ("abess", "boruta", "dcrt", "debiased_lasso", "ipss", "knockpy_mlr", "trex")
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript")


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    X = rng.standard_normal((120, 20))
    return X, 2 * X[:, 0] - 2 * X[:, 19] + rng.standard_normal(120)


def run(method, X, y, **inputs):
    method = load_method(method).build() if isinstance(method, str) else method
    return method(X, y, FDR, np.random.default_rng(0), **inputs)


def in_other_units(name, X, y, *overrides):
    """The method's answer after each column, and a continuous outcome, is shifted and rescaled."""
    rng, p = np.random.default_rng(1), X.shape[1]
    moved = (X + rng.uniform(-5, 5, p)) * 10 ** rng.uniform(-2, 2, p)
    outcome = y if isinstance(y, kb.Binary) else kb.Continuous(30 * (y + 10))
    try:
        return run(load_method(name, list(overrides)).build(), moved, outcome)
    except kb.NotApplicable as skip:
        if "install" not in str(skip):
            raise
        pytest.skip(str(skip))


def fdp_and_power(selected, k):
    """With the first k columns as the signals."""
    return np.sum(selected >= k) / max(len(selected), 1), np.sum(selected < k) / k


def test_trex_has_the_power_of_its_vignette(rng):
    # The vignette of the authors' R package, TRexSelector, plots an FDR of 0.11 and a power of 0.93 for this
    # design. Stopped at the first dummy, the power is about 0.6.
    results = []
    for _ in range(12):
        X = rng.standard_normal((100, 150))
        found = in_other_units("trex", X, X[:, :10].sum(axis=1) + rng.standard_normal(100))
        results.append(fdp_and_power(found.selected, 10))
    fdr, power = np.mean(results, axis=0)
    assert fdr == pytest.approx(0.11, abs=0.08) and power == pytest.approx(0.93, abs=0.1)


def test_with_many_rows_the_debiased_lasso_is_least_squares_with_bh(rng):
    # Zhang and Zhang's score vector tends to the least squares residual as the nodewise penalty falls.
    import statsmodels.api as sm
    from statsmodels.stats.multitest import multipletests

    X = kb.Autoregressive(1000, 30, 0.7)(rng).X
    y = X[:, :15] @ np.linspace(0.3, 0.03, 15) + rng.standard_normal(1000)
    found = in_other_units("debiased_lasso", X, y)
    p_values = 1 - found.scores
    assert np.abs(p_values - sm.OLS(y, sm.add_constant(X)).fit().pvalues[1:]).mean() < 0.03
    at_target, at_half = (np.flatnonzero(multipletests(p_values, q, "fdr_bh")[0]) for q in (FDR, FDR / 2))
    assert found.selected.tolist() == at_target.tolist() != at_half.tolist()


def test_dcrt_finds_both_signals_among_ten_columns_as_in_its_example(rng):
    # hidimstat's example: n = 100, p = 10, two signals. The default screening would test one column.
    X = kb.Autoregressive(100, 10, 0.8)(rng).X
    signal = X[:, 0] + X[:, 9]
    found = in_other_units("dcrt", X, signal + signal.std() / 4 * rng.standard_normal(100))
    assert {0, 9} <= set(found.selected) and len(found.selected) <= 4


@pytest.mark.parametrize("name", ["dcrt", "debiased_lasso"])
def test_a_rival_that_regresses_each_column_on_the_others_skips_a_single_one(name, data):
    pytest.importorskip("hidimstat")
    with pytest.raises(kb.NotApplicable, match="at least 2 columns"):
        run(name, data[0][:, :1], data[1])


def test_dcrt_takes_a_binary_outcome_by_its_logistic_test(rng):
    X = rng.standard_normal((300, 12))
    found = in_other_units("dcrt", X, kb.Binary(X[:, :4].sum(axis=1) - 1 > rng.logistic(size=300)))
    fdp, power = fdp_and_power(found.selected, 4)
    assert power == 1 and fdp <= 0.5


def test_the_masked_likelihood_ratio_finds_signals_of_ten_standard_errors(rng):
    X = rng.standard_normal((100, 20))
    pytest.importorskip("knockpy")
    # Its model has no intercept. The columns stay centred here, since shifted ones could stand in for one.
    found = run("knockpy_mlr", X, 100 + X[:, :8].sum(axis=1) + rng.standard_normal(100))
    assert np.argsort(-found.scores)[:8].max() < 8 and fdp_and_power(found.selected, 8)[1] == 1


def test_ipss_finds_the_bumps_of_its_paper(rng):
    # The authors' stored results have a power of 0.83 with 500 rows, 5 to 15 bumps and 500 columns. This is
    # their easiest case, with fewer columns and subsamples. A linear selector would find nothing.
    X = kb.Autoregressive(500, 60, 0.5)(rng).X[:, rng.permutation(60)]
    signal = np.exp(-(X[:, :5] ** 2)).sum(axis=1)
    y = signal + signal.std() / np.sqrt(2) * rng.standard_normal(500)
    fdp, power = fdp_and_power(in_other_units("ipss", X, y, "options.B=15").selected, 5)
    assert power >= 0.8 and fdp <= 0.4


def test_boruta_confirms_all_relevant_columns_and_no_other(rng):
    # Kursa and Rudnicki's aim: also a column that is redundant, given the others.
    X = rng.standard_normal((150, 5))
    X[:, 2] = X[:, 0] + 0.2 * rng.standard_normal(150)
    y = X[:, 0] + X[:, 1] + 0.3 * rng.standard_normal(150)
    assert in_other_units("boruta", X, y, "options.max_iter=15").selected.tolist() == [0, 1, 2]


def test_abess_recovers_the_support_in_its_documentation():
    datasets = pytest.importorskip("abess.datasets")
    np.random.seed(12345)  # noqa: NPY002
    example = datasets.make_glm_data(n=100, p=50, k=10, family="gaussian")
    found = in_other_units("abess", example.x, example.y)
    assert found.selected.tolist() == np.flatnonzero(example.coef_).tolist()


@needs_r
@pytest.mark.parametrize(("p", "k"), [(60, 30), (3, 3), (1, 1)])
def test_susie_finds_as_many_strong_effects_as_there_are(p, k, rng):
    X = rng.standard_normal((300, p))
    found = in_other_units("susie", X, X[:, :k].sum(axis=1) + rng.standard_normal(300))
    assert found.scores[:k].min() > 0.99
    null, count = np.sort(1 - found.scores), len(found.selected)
    assert null[:count].mean() <= FDR and (count == p or null[: count + 1].mean() > FDR)


@needs_r
def test_susie_takes_a_fixed_number_of_effects(data):
    assert in_other_units("susie", *data, "options.L=1").scores.sum() == pytest.approx(1)


def test_a_rival_repeats_under_its_seed_and_leaves_the_global_generator_alone(data):
    class Draws(packages.Package):
        package = "numpy"

        def run(self, X, y, fdr, seed):
            return kb.Selection(np.array([0]), np.random.random(X.shape[1]))  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    found = run(Draws(), *data)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002
    assert np.array_equal(found.scores, np.random.RandomState(found.details["seed"]).random(20))


@pytest.mark.parametrize("name", PACKAGES)
def test_a_rival_that_is_not_installed_is_skipped_with_the_command(name, data, monkeypatch):
    monkeypatch.setattr(packages, "find_spec", lambda name: None)
    with pytest.raises(kb.NotApplicable, match=r"is not installed: pip install \w+"):
        run(name, *data)


def test_abess_fits_each_outcome_by_its_own_model(data, rng):
    pytest.importorskip("abess")
    X = data[0]
    eta = X[:, 0] - X[:, 19]
    times = kb.Survival(rng.exponential(np.exp(eta)), rng.random(120) < 0.8)
    for y in (kb.Binary(3 * eta > rng.logistic(size=120)), kb.Count(rng.poisson(np.exp(eta))), times):
        assert run("abess", X, y).selected.tolist() == [0, 19]


class LastTwo(packages.Package):
    package = "numpy"

    def run(self, X, y, fdr, seed):
        return kb.Selection(np.arange(X.shape[1])[-2:], np.arange(X.shape[1]) - 10.0)


def test_positions_come_back_through_dummies_and_constant_columns(rng):
    X = np.column_stack([np.ones(9), rng.random(9), np.arange(9) % 3, np.zeros(9)])
    found = run(LastTwo(), X, rng.random(9), categorical=[False, False, True, False])
    assert found.selected.tolist() == [2] and found.scores.tolist() == [0, -10, -8, 0]
    with pytest.raises(kb.NotApplicable, match="cannot take a survival outcome"):
        run(LastTwo(), X, kb.Survival(rng.random(9), np.ones(9)))
    with pytest.raises(kb.NotApplicable, match="cannot take rows that share a subject"):
        run(LastTwo(), X, rng.random(9), subject=np.arange(9) // 3)


@needs_r
def test_r_gets_the_data_the_options_and_a_seed_in_one_process(data):
    X, y = data
    code = """function(X, y, fdr, text, more) {
      cat("chatter without an end of line"); sink(tempfile())
      stopifnot(utf8ToInt(text) == c(34, 92, 233), more$on, is.null(more$none), more$values == c(1, Inf))
      list(selected = c(20, 1), scores = c(X[2, 1:16], y[3], fdr, runif(1), Sys.getpid()))
    }"""
    more = {"on": True, "none": None, "values": [1, float("inf")]}
    method = kb.RFunction(code=code, options={"text": '"\\é', "more": more})
    first, second = run(method, X, y), run(method, X, y)
    assert first.selected.tolist() == [0, 19] and first.scores[:18].tolist() == [*X[1, :16], y[2], FDR]
    assert np.array_equal(first.scores, second.scores) and first.scores[-1] != os.getpid()
    timed = kb.RFunction(code="function(X, y, fdr) seq_len(20) == sum(y[, 2])", outcomes=["survival"])
    assert run(timed, X, kb.Survival(np.exp(y), np.arange(120) < 7)).selected.tolist() == [6]
    assert run(replace(method, code="function(...) NULL"), X, y).selected.tolist() == []


@needs_r
@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ("stop('no luck')", RuntimeError, "in R: no luck"),
        ("(", RuntimeError, "in R: .*unexpected"),
        ("quit(status = 3)", RuntimeError, "R ended with status 3"),
        ("not_applicable('needs more rows')", kb.NotApplicable, "needs more rows"),
        ("as.numeric(X[1, ] > 0)", kb.InputError, "different positions from 1 to 20"),
        ("rep(1, 20)", kb.InputError, "different positions"),
        ("c(TRUE, FALSE)", RuntimeError, "TRUE or FALSE for each column"),
        ("list(chosen = 1)", RuntimeError, "element `selected`"),
        ("list(selected = 1, scores = 1)", kb.InputError, "a number for each of 20"),
    ],
)
def test_a_fault_in_r_is_named_and_costs_one_call(body, error, cause, data):
    with pytest.raises(error, match=cause):
        run(kb.RFunction(code=f"function(X, y, fdr) {body}"), *data)
    assert run(kb.RFunction(code="function(X, y, fdr) 2"), *data).selected.tolist() == [1]


@needs_r
def test_r_s_warnings_and_traceback_reach_python(data):
    code = """inner <- function(X) {
      for (i in 1:3) warning("did not converge")
      stop("no luck")
    }
    function(X, y, fdr) {
      inner(X)
    }"""
    with pytest.warns(r_session.RWarning) as given, pytest.raises(RuntimeError) as error:
        run(kb.RFunction(code=code), *data)
    assert [str(each.message) for each in given] == ["in R: did not converge"]
    calls = 'method(X, y, 0.2) > inner(X) at line 6 > stop("no luck") at line 3'
    assert error.value.__notes__ == [f"R traceback: {calls}"]


@needs_r
def test_the_loaded_versions_are_the_installed_ones_and_include_packages_named_only_in_the_code(data):
    installed = r_session.installed_versions()
    if "MASS" not in installed:
        pytest.skip("needs the R package MASS")
    run(kb.RFunction(code="function(X, y, fdr) { MASS::ginv(diag(2)); 1 }"), *data)
    loaded = r_session.loaded_versions()
    assert {"R", "MASS"} <= loaded.keys() and "stats" not in loaded and loaded.items() <= installed.items()


@needs_r
def test_a_missing_r_package_is_a_skip_with_the_command(data):
    with pytest.raises(kb.NotApplicable, match="conda install -c conda-forge r-nosuch"):
        run(kb.RFunction(code="identity", packages=["noSuch"]), *data)


def test_without_r_its_methods_are_skipped(data, monkeypatch):
    r_session._process.cache_clear()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(kb.NotApplicable, match="Rscript is not on the PATH"):
        run("susie", *data)
    assert r_session.installed_versions() == {}
    with pytest.raises(kb.InputError, match="there is no R script absent.R"):
        kb.RFunction(script="absent.R")
