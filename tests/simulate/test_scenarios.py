import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy.stats import kurtosis, norm, rankdata, spearmanr

import knockbench as kb
from knockbench.config.catalogue import Catalogue
from knockbench.config.scenarios import scenario_spec
from knockbench.config.targets import instantiate
from knockbench.simulate.data import draw_design, draw_outcome
from knockbench.simulate.signals import Planted

CATALOGUE = Catalogue()
N = 40_000  # at which a correlation's standard error is at most 0.005


def simulate(name, amplitude, **keys):
    spec = scenario_spec(CATALOGUE, name, name, list(keys.items()))
    spec.check()
    parts, rng = instantiate(spec.settings), np.random.default_rng(1)
    sample = draw_design(parts["covariates"], rng)
    return sample.design, *draw_outcome(sample, parts["signal"], parts["outcome"], amplitude, rng)[:2]


def slopes(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0][:-1]


def planted(p, truth, size):
    return size * np.isin(np.arange(p), truth)


@pytest.mark.parametrize(
    ("name", "first_row"),
    [
        ("ar1_linear", 0.3 ** np.arange(6)),
        ("equicorrelated", np.array([1, 0.5, 0.5, 0.5, 0.5, 0.5]) / N),
        ("trial_ar1", 0.5 ** np.arange(6) / N),
        ("trial_independent", np.eye(6)[0] / N),
        ("blocks", np.array([1, 0.9, 0.9, 0.9, 0.9, 0])),
        ("lognormal", np.e * np.expm1(0.3 ** np.arange(6))),
    ],
)
def test_covariates_have_their_covariance(name, first_row):
    design = simulate(name, 1, n=N, p=6, k=2)[0]
    np.testing.assert_allclose(design.covariance()[0], first_row)
    margin = 0.15 if name == "lognormal" else 0.025
    np.testing.assert_allclose(np.cov(design.X.T), design.covariance(), atol=margin * first_row[0])


def test_linear_and_squared_effects_have_their_size_and_signs():
    design, y, truth = simulate("ar1_linear", 0.5, n=N, p=20)
    found = slopes(design.X, y.values)
    np.testing.assert_allclose(abs(found), planted(20, truth, 0.5), atol=0.025)
    assert len(truth) == 10 and found.min() < -0.4 and found.max() > 0.4
    assert np.std(y.values - design.X @ found) == pytest.approx(1, abs=0.02)
    design, y, truth = simulate("ar1_squared", 0.5, n=N, p=20)
    np.testing.assert_allclose(abs(slopes(design.X**2, y.values)), planted(20, truth, 0.5), atol=0.025)
    design, y, truth = simulate("trial_ar1", 100, n=N, p=20, k=5)
    np.testing.assert_allclose(slopes(design.X, y.values), planted(20, truth, 100), atol=6)


def test_survival_times_follow_the_authors_code():
    _, y, truth = simulate("weibull_cox", 0, n=N, p=10)
    assert y.event.mean() == pytest.approx(2 / 3, abs=0.01) and len(truth) == 0
    assert y.time.mean() == pytest.approx(1 / (500 + 250), rel=0.02)
    design, y, truth = simulate("weibull_cox", 0.5, n=3000, p=3, k=2, signs="same")
    fit = CoxPHFitter().fit(pd.DataFrame(design.X**2).assign(t=y.time, e=y.event), "t", "e")
    np.testing.assert_allclose(fit.params_, planted(3, truth, -0.5), atol=0.1)


def test_binary_and_count_outcomes_follow_their_links():
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    for name, model in (("ar1_binary", LogisticRegression()), ("ar1_count", PoissonRegressor(alpha=0))):
        design, y, truth = simulate(name, 0.4, n=N, p=4, k=2)
        assert y.kind == name[4:]
        np.testing.assert_allclose(
            abs(model.fit(design.X, y.values).coef_.ravel()), planted(4, truth, 0.4), atol=0.05
        )


def test_mixed_covariates_carry_equally_strong_signals(rng):
    design = simulate("mixed", 1, n=N, p=4, k=1)[0]
    assert [len(np.unique(x)) for x in design.X.T[1:3]] == [2, 4]
    assert design.categorical.tolist() == [False, False, True, False]
    assert np.mean(design.X[:, 3] == 0) == pytest.approx(0.6, abs=0.01)
    for j in range(4):
        eta = Planted(1, normal_scores=True)(design.X[:, [j]], 2, rng, design.categorical[[j]]).eta
        assert eta.std() == pytest.approx(2)
    balanced = np.arange(10.0)[:, None] % 2
    assert Planted(1, "squared", normal_scores=True)(balanced, 1, rng)[0].std() == pytest.approx(1)


def test_confounded_nulls_matter_only_through_the_confounder():
    design, y, truth = simulate("confounded", 0.5, n=N, p=10, k=2)
    correlations = np.corrcoef(design.adjust.T, design.X.T)[0, 1:]
    np.testing.assert_allclose(np.sort(correlations), [0] * 8 + [0.9] * 2, atol=0.02)
    found = slopes(np.hstack([design.X, design.adjust]), y.values)
    np.testing.assert_allclose(abs(found), [*planted(10, truth, 0.5), 1], atol=0.05)


def test_only_predictive_markers_are_true_in_a_trial():
    design, y, truth = simulate("trial_predictive", 0.6, n=N, p=8, k=2, prognostic=3)
    arm = design.treatment[:, None] - 0.5
    main, interaction = np.split(abs(slopes(np.hstack([design.X, arm * design.X, arm]), y.values))[:-1], 2)
    np.testing.assert_allclose(interaction, planted(8, truth, 0.6), atol=0.05)
    assert (main > 0.4).sum() == 3 and (main[truth] < 0.05).all()


def test_signals_are_planted_in_the_normal_scores_of_a_table(tmp_path, rng):
    X = rng.lognormal(size=(200, 6))
    table = pd.DataFrame(X).add_prefix("g").assign(copy=X[:, 0], flat=1.0)
    path = tmp_path / "données (1).csv"
    table.to_csv(path, index=False)
    design, y, truth = simulate("table", 1, path=str(path), k=3, signs="same", noise=0)
    np.testing.assert_allclose(design.X, X)
    scores = norm.ppf((rankdata(X[:, truth], axis=0) - 0.5) / 200)
    np.testing.assert_allclose(y.values, (scores / scores.std(axis=0)).sum(axis=1), atol=1e-9)
    design, y, _ = simulate("table", 1, path=str(path), k=2, n=50, p=4, outcome="survival")
    assert design.X.shape == (50, 4) and y.kind == "survival"
    with pytest.raises(kb.InputError, match="k = 10 signals do not fit in p = 6"):
        simulate("table", 1, path=str(path))


def test_a_table_is_read_with_the_options_of_select_and_its_gaps_are_filled(tmp_path, rng):
    X = rng.uniform(1, 2, size=(60, 4)).round(4)
    X[7, 1] = -99
    path = tmp_path / "table.csv"
    pd.DataFrame(X).add_prefix("g").to_csv(path, index=False)
    design = simulate("table", 1, path=str(path), k=1, missing=["-99"], only=["g0", "g1"])[0]
    assert design.X.shape == (60, 2) and 1 < design.X[7, 1] < 2 and design.gaps is None
    design = simulate("table", 1, path=str(path), k=1, drop=["g1"], transform="clr")[0]
    np.testing.assert_allclose(design.X.sum(axis=1), 0, atol=1e-9)


@pytest.mark.parametrize("name", [name for name in CATALOGUE.paths("scenario") if "table" not in name])
def test_every_scenario_gives_data_with_a_truth_and_has_none_at_amplitude_zero(name):
    spec = scenario_spec(CATALOGUE, name, name, [])
    spec.check()
    parts, rng = instantiate(spec.settings), np.random.default_rng(0)
    try:
        sample = draw_design(parts["covariates"], rng)
    except kb.NotApplicable as skip:
        assert "scenario.folder" in str(skip) or "pip install" in str(skip)
        return
    y, truth, signs = draw_outcome(sample, parts["signal"], parts["outcome"], spec.amplitudes[-1], rng)
    assert len(y) == len(sample.design.X) and len(signs) == len(truth)
    assert (len(truth) > 0) == (name != "global_null")
    if sample.y is None and "offsets" not in spec.settings["signal"]:  # no amplitude switches those off
        assert not len(draw_outcome(sample, parts["signal"], kb.Gaussian(), 0, rng)[1])


@pytest.mark.parametrize(
    ("name", "shape", "k"),
    [("mice_strong", (600, 300), 10), ("rnaseq_strong", (129, 500), 10), ("proteins_dense", (425, 123), 24)],
)
def test_real_covariates_have_their_shape_and_no_duplicates(name, shape, k, real_data):
    design, _, truth = simulate(name, 1, folder=str(real_data))
    assert len(design.X) == shape[0] and 0.8 * shape[1] < design.X.shape[1] <= shape[1] and len(truth) == k
    assert np.abs(np.triu(np.corrcoef(design.X.T), 1)).max() < 1 - 1e-9


def test_a_data_file_gives_runs_of_its_present_columns_and_is_read_once(tmp_path, rng):
    X = rng.uniform(0, 0.5, (30, 40)) + np.arange(40)
    pd.DataFrame(X).assign(name="x", absent=0.0).to_csv(tmp_path / "a.csv", index=False)
    part = kb.DataFile(folder=str(tmp_path), file="a.csv", n=20, p=5, stride=3, present=0.5)
    first = part(rng).X
    (tmp_path / "a.csv").unlink()
    starts = {int(part(rng).X[0, 0]) for _ in range(300)}
    assert first.shape == (20, 5) and (np.diff(first.astype(int)) == 3).all() and starts == set(range(28))
    with pytest.raises(kb.NotApplicable, match="needs the data file a.csv"):
        kb.DataFile(folder=str(tmp_path), file="a.csv")(rng)


def test_seeds_keep_the_design_or_the_support_across_replications():
    def two(part, *arguments):
        return [part(*arguments, np.random.default_rng(seed)) for seed in (1, 2)]

    fixed, free = two(kb.Autoregressive(20, 50, 0.3, design_seed=0)), two(kb.Autoregressive(20, 50, 0.3))
    assert np.array_equal(fixed[0].X, fixed[1].X) and not np.array_equal(free[0].X, free[1].X)
    one, other = two(kb.Planted(5, sizes="normal", support_seed=0), free[0].X, 1)
    assert np.array_equal(one.eta, other.eta) and np.array_equal(one.truth, other.truth)


def test_sizes_and_positions_can_be_given_or_random():
    keys = {"n": 50, "p": 6, "noise": 0, "k": 3}
    design, y, _ = simulate("ar1_linear", 2, **keys, support=[4, 0, 2], sizes=[1, 2, 3], signs="alternating")
    np.testing.assert_allclose(slopes(design.X, y.values), [-4, 0, 6, 0, 2, 0], atol=1e-9)
    assert simulate("ar1_linear", 1, **keys, support="spaced")[2].tolist() == [1, 3, 5]
    for sizes, mean in (("uniform", 1), ("normal", np.sqrt(2 / np.pi))):
        eta = kb.Planted(1000, sizes=sizes)(np.eye(1000), 1, np.random.default_rng(0)).eta
        assert abs(eta).mean() == pytest.approx(mean, abs=0.06) and abs(eta).std() > 0.5


def test_ren_and_barbers_coefficients_are_the_authors():
    design, y, truth = simulate("ren_barber", 3, noise=0)
    stored = [0.08676812, -0.11331965, 0.10984233, -0.03548009]
    np.testing.assert_allclose(slopes(design.X[:, truth], y.values)[:4], stored, atol=1e-5)
    assert truth.tolist() == list(range(9, 800, 10))


@pytest.mark.parametrize("outcome", ["gaussian", "student", "heteroscedastic"])
@pytest.mark.parametrize(("scale", "amplitude"), [("snr", 3), ("r2", 0.75), ("sd", 2 * np.sqrt(3))])
def test_an_amplitude_can_be_a_ratio_to_any_noise(outcome, scale, amplitude):
    keys = {"outcome": outcome, "outcome.noise": 2} | ({"noise_df": 6} if outcome == "student" else {})
    design, y, _ = simulate("ar1_linear", amplitude, n=N, p=4, k=3, scale=scale, **keys)
    fitted = design.X @ slopes(design.X, y.values)
    errors = y.values - fitted
    assert fitted.var() / errors.var() == pytest.approx(3, rel=0.06)
    assert (kurtosis(errors) > 1) == (outcome != "gaussian")
    assert (spearmanr(fitted, abs(errors))[0] > 0.2) == (outcome == "heteroscedastic")


def test_the_bumps_vary_in_number_and_in_strength(rng):
    signal = instantiate(scenario_spec(CATALOGUE, "ipss_bumps", "ipss_bumps", []).settings["signal"])
    X = rng.standard_normal((200, 20))
    effects = [signal(X, 1.25, rng) for _ in range(200)]
    assert {len(effect.truth) for effect in effects} == set(range(5, 16))
    ratios = [effect.eta.var() for effect in effects]
    assert 0.5 <= min(ratios) < 0.55 and 1.95 < max(ratios) <= 2
    Z = ((X - X.mean(axis=0)) / X.std(axis=0))[:, effects[0].truth]
    assert np.corrcoef(effects[0].eta, np.exp(-(Z**2)).sum(axis=1))[0, 1] == pytest.approx(1)


def test_interactions_links_and_modules_follow_their_formulas(rng):
    X = kb.Blocks(2000, 40, 0.8, size=8)(rng).X * np.resize([1, -1], 40)
    eta, truth, signs = kb.Interacting(3, signs="same", pair=2, main=0.5)(X, 3, rng)
    a, b, c = X[:, truth].T
    np.testing.assert_allclose(eta, 3 * (2 * (a * c + b * a) + 0.5 * (a + b + c)))
    assert not signs.any()
    eta, truth, signs = kb.SingleIndex(4)(X, 2, rng)
    total = X[:, truth] @ signs
    np.testing.assert_allclose(eta, 2 * np.exp((total - total.mean()) / total.std()))
    eta, truth, signs = kb.Module(4, signs="same", scale="sd")(X, 1.5, rng)
    assert len(set(truth // 8)) == 1 and eta.std() == pytest.approx(1.5)
    assert (np.corrcoef((X[:, truth] * signs).T) > 0.7).all()


def test_a_covariance_can_be_written_out_or_in_a_file(tmp_path, rng):
    matrix = np.array([[4, -1, 4], [-1, 1, -1], [4, -1, 4.0]])
    frame, path = pd.DataFrame(matrix, list("abc"), list("abc")), str(tmp_path / "s.csv")
    written = kb.GivenCovariance(N, matrix.tolist())(rng)
    np.testing.assert_allclose(np.cov(written.X.T), matrix, atol=0.1)
    for names in ({"header": False, "index": False}, {"index": False}, {}):
        frame.to_csv(path, **names)
        assert np.array_equal(kb.GivenCovariance(5, path=path)(rng).input("covariance"), matrix)
    for bad, cause in (
        ([[1, 2], [2, 1]], "semidefinite"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([1], "square"),
    ):
        with pytest.raises(kb.InputError, match=cause):
            kb.GivenCovariance(5, bad)


def test_the_families_of_covariates_have_their_traits(rng):
    heavy = kb.HeavyTailed(N, 3, 0.5, df=8)(rng)
    np.testing.assert_allclose(np.cov(heavy.X.T), heavy.covariance(), atol=0.04)
    assert kurtosis(heavy.X).mean() == pytest.approx(6 / (8 - 4), abs=0.4)
    values = np.linalg.eigvalsh(np.cov(kb.Factor(2000, 100, factors=3)(rng).X.T))
    assert (values > 5).sum() == 3
    values = np.linalg.eigvalsh(np.cov(kb.Mixture(2000, 100, 0, components=4)(rng).X.T))
    assert (values > 5).sum() == 3
    G = kb.Genotypes(N, 4, 0.9)(rng).X
    np.testing.assert_allclose((G == 2).mean(axis=0), (G.mean(axis=0) / 2) ** 2, atol=0.01)
    assert set(G.ravel()) == {0, 1, 2} and np.corrcoef(G.T)[0, 1] > 0.3
    shares = kb.Compositional(50, 200, 0.3)(rng).X
    assert np.allclose(shares.sum(axis=1), 1) and 0.1 < (shares == 0).mean() < 0.7
    X = kb.Squares(N, 4)(rng).X
    assert np.std(X[:, 2:] - X[:, :2] ** 2) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"support": [1, 2]}, "lists 2 values for 10 columns"),
        ({"k": 2, "support": [1, 1]}, "twice"),
        ({"k": 2, "support": [1, 2000]}, "at most"),
        ({"k": 2, "sizes": [1, 0]}, "above 0"),
        ({"scale": "r2"}, "below 1"),
        ({"scale": "snr", "noise": 0}, "the noise must be"),
        ({"k_spread": 11}, "at most 10"),
        ({"outcome": "start_stop"}, "need covariates with subjects"),
    ],
)
def test_settings_that_cannot_hold_are_refused(keys, cause):
    with pytest.raises(kb.InputError, match=cause):
        simulate("ar1_linear", 1, n=20, **keys)


def test_the_outcome_is_drawn_from_the_values_that_went_missing(rng):
    sample = draw_design(kb.Incomplete(N, 4, 0.7, 0.3, dependence=1.5), rng)
    seen, whole = sample.design.X, sample.source.X
    gaps = np.isnan(seen)
    assert np.array_equal(seen[~gaps], whole[~gaps]) and not gaps[:, ::2].any()
    assert gaps[abs(whole[:, 0]) < 0.1, 1].mean() == pytest.approx(0.3, abs=0.03)
    assert gaps[whole[:, 0] > 1, 1].mean() > 0.7
    y, truth, signs = draw_outcome(sample, kb.Planted(4), kb.Gaussian(0), 1, rng)
    np.testing.assert_allclose(y.values, whole[:, truth] @ signs)
    assert np.isnan(simulate("missing", 1)[0].X).mean() == pytest.approx(0.25, abs=0.01)


def test_visits_and_centres_share_their_covariates_and_baselines():
    design, y, _ = simulate("visits", 0, n=N, p=10)
    assert np.corrcoef(design.X[::4, 0], design.X[1::4, 0])[0, 1] == pytest.approx(0.807, abs=0.015)
    assert np.corrcoef(y.values[::4], y.values[3::4])[0, 1] == pytest.approx(1 / 1.25, abs=0.015)
    design, y, _ = simulate("centre_codes", 0, n=N, p=10)
    effects = slopes(np.hstack([design.X, design.adjust]), y.values)
    assert abs(effects[:10]).max() < 0.03 and effects[10:].std() > 0.7
    assert abs(np.corrcoef(design.X.T, y.values)[-1, :-1]).max() > 0.1
    assert simulate("pooled_trials", 1)[0].strata.max() == 4


def test_treatments_that_were_chosen_or_have_three_arms():
    from sklearn.linear_model import LogisticRegression

    design, y, truth = simulate("observational", 0.5, n=N, p=20, noise=0)
    X, treated = design.X, design.treatment
    expected = np.exp(0.3 * X[:, 10:].sum(axis=1)) + treated * (0.5 + 0.5 * X[:, :5].sum(axis=1))
    np.testing.assert_allclose(y.values, expected, atol=1e-9)
    np.testing.assert_allclose(
        LogisticRegression().fit(X, treated).coef_[0], [0] * 10 + [0.7] * 10, atol=0.07
    )
    design, y, truth = simulate("three_arms", 0.6, n=300, p=8, k=4, prognostic=2, noise=0)
    first, *others = (
        slopes(design.X[design.treatment == arm], y.values[design.treatment == arm]) for arm in range(3)
    )
    np.testing.assert_allclose(sum(abs(each - first) for each in others), planted(8, truth, 0.6), atol=1e-9)


def test_classes_follow_their_links(rng):
    eta = np.resize([1.0, -1.0], N)
    y = kb.Softmax()(eta, rng)
    shares = np.bincount(y.levels[y.values.astype(int)][::2]) / (N / 2)
    np.testing.assert_allclose(np.log(shares / shares[0]), [0, 1, -1], atol=0.07)
    below = np.cumsum(np.bincount(kb.ProportionalOdds(4)(eta, rng).values[::2].astype(int)))[:3] / (N / 2)
    np.testing.assert_allclose(np.log(below / (1 - below)), np.log([1 / 3, 1, 3]) - 1, atol=0.07)


@pytest.mark.parametrize("name", ["delayed_entry", "start_stop", "competing_risks"])
def test_cox_regression_recovers_the_hazard_of_each_kind_of_time(name):
    keys = {"baseline_spread": 0} if name == "start_stop" else {"drivers": 1}
    design, y, _ = simulate(name, 0.5, n=1500, p=2, k=1, support=[0], signs="same", **keys)
    frame = pd.DataFrame(design.X, columns=["a", "b"]).assign(t=y.time, e=y.event)
    entry = {} if y.entry is None else {"entry_col": "entry"}
    fit = CoxPHFitter().fit(frame.assign(entry=y.entry) if entry else frame, "t", "e", **entry)
    np.testing.assert_allclose(fit.params_, [-0.5, 0], atol=0.11)
    if name == "start_stop":
        np.testing.assert_allclose(y.entry[1::4], y.time[::4])
    else:
        assert abs(spearmanr(design.X[:, 1], y.time)[0]) > 0.15


def test_depth_moves_raw_counts_and_the_outcome_but_not_the_logged_counts():
    for raw in (True, False):
        design, y, _ = simulate("sequencing_depth", 0, raw=raw, n=1000)
        assert (design.adjust is None) == raw
        assert (np.median(spearmanr(design.X, y.values)[0][-1, :-1]) > 0.2) == raw
