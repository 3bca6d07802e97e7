"""Each adapter against a direct call of its package. Tests skip where the package is not installed."""

import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.methods.rivals import packages, r_session

FDR = 0.2
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript")


@pytest.fixture(scope="module")
def data():
    """Signals from plain to doubtful, in the first and last columns too, so that the seed matters."""
    rng = np.random.default_rng(3)
    X = rng.standard_normal((120, 20))
    return X, X[:, [0, 19, 3, 5, 7, 9, 11, 13]] @ [2, -2, 1.5, 1, 0.6, 0.4, 0.3, 0.2] + rng.standard_normal(
        120
    )


def run(method, X, y, **inputs):
    method = load_method(method).build() if isinstance(method, str) else method
    return method(X, y, FDR, np.random.default_rng(0), **inputs)


def direct_ipss(X, y, seed):
    from ipss import ipss

    return sorted(ipss(X, y, target_fdr=FDR)["selected_features"])


def direct_trex(X, y, seed):
    from trexselector import trex

    return sorted(trex(X, y, tFDR=FDR, seed=seed)["selected_var"])


def direct_dcrt(X, y, seed):
    from hidimstat import D0CRT
    from sklearn.linear_model import LassoCV

    test = D0CRT(estimator=LassoCV(), random_state=seed).fit(X, y)
    test.importance(X, y)
    return np.flatnonzero(test.fdr_selection(fdr=FDR))


def direct_debiased_lasso(X, y, seed):
    from hidimstat import DesparsifiedLasso

    test = DesparsifiedLasso(random_state=seed).fit(X, y)
    test.importance()
    return np.flatnonzero(test.fdr_selection(fdr=FDR))


def direct_boruta(X, y, seed):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(max_depth=5, max_features="sqrt")
    return np.flatnonzero(BorutaPy(forest, n_estimators="auto", random_state=seed).fit(X, y).support_)


def direct_abess(X, y, seed):
    from abess import LinearRegression

    return np.flatnonzero(LinearRegression().fit(X, y).coef_)


def direct_knockpy_mlr(X, y, seed):
    from knockpy import KnockoffFilter

    return np.flatnonzero(KnockoffFilter(fstat="mlr").forward(X=X, y=y, fdr=FDR))


DIRECT = {name.removeprefix("direct_"): call for name, call in vars().items() if name.startswith("direct_")}


@pytest.mark.parametrize("name", DIRECT)
def test_an_adapter_selects_what_its_package_does_under_the_same_seed(name, data):
    X, y = data
    if name == "boruta":  # which stops early, and so is quick, only if no column is doubtful
        X = X[:, [0, 1, 2, 19]]
    method = load_method(name).build()
    pytest.importorskip(method.package)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    found = run(method, X, y)
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002
    np.random.seed(found.details["seed"])  # noqa: NPY002
    assert found.selected.tolist() == list(DIRECT[name](X.copy(), y.copy(), found.details["seed"]))
    assert {0, X.shape[1] - 1} <= set(found.selected) and len(found.selected) < X.shape[1]


@pytest.mark.parametrize("name", DIRECT)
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
def test_susie_selects_what_a_direct_call_does(data, tmp_path):
    try:
        found = run("susie", *data)
    except kb.NotApplicable as skip:
        pytest.skip(str(skip))
    np.savetxt(tmp_path / "data", np.column_stack(data))
    call = "d <- as.matrix(read.table('data')); cat(sprintf('%.15g', susieR::susie(d[, -21], d[, 21])$pip))"
    done = subprocess.run(["Rscript", "-e", call], cwd=tmp_path, capture_output=True, check=True)
    inclusion = np.array(done.stdout.split(), dtype=float)
    np.testing.assert_allclose(found.scores, inclusion, atol=1e-9)
    null, count = np.sort(1 - inclusion), len(found.selected)
    assert null[:count].mean() <= FDR < null[: count + 1].mean()
    assert inclusion[found.selected].min() > np.delete(inclusion, found.selected).max()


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
def test_a_missing_r_package_is_a_skip_with_the_command(data):
    with pytest.raises(kb.NotApplicable, match="conda install -c conda-forge r-nosuch"):
        run(kb.RFunction(code="identity", packages=["noSuch"]), *data)


def test_without_r_its_methods_are_skipped(data, monkeypatch):
    r_session._process.cache_clear()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(kb.NotApplicable, match="Rscript is not on the PATH"):
        run("susie", *data)
    with pytest.raises(kb.InputError, match="there is no R script absent.R"):
        kb.RFunction(script="absent.R")
