from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.simulate.data import draw_design, draw_outcome
from knockbench.study.scoring.score import score

REAL = kb.Observed(), kb.Observed(), 1


def test_acic_outcomes_are_the_authors_given_their_noise(real_data):
    """Their outcomes share one draw of noise. It is recovered from one, and must then give the other 23."""
    theirs = pd.read_csv(real_data / "acic2017" / "outcomes.csv.gz")

    def ours(errors, m, n, c, noise):
        part = kb.Acic2017([1 / 3, 2][m], [0.25, 1.25][n], ["weak", "strong"][c], errors, str(real_data))
        key = f"{errors[:3]}_m{m}_n{n}_c{c}_r1"
        given = SimpleNamespace(standard_normal=lambda n: noise + np.zeros(n), normal=lambda *_: 0)
        chance, treated = part.surfaces[0], theirs[f"z_{key}"].to_numpy()
        for rows in (chance < 0.5, chance >= 0.5):
            assert treated[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.03)
        return part.outcome(treated, given), theirs[f"y_{key}"].to_numpy()

    (mean, y), (shifted, _) = ours("iid", 1, 1, 0, 0), ours("iid", 1, 1, 0, 1)
    noise = (y - mean) / (shifted - mean)
    assert noise.std() == pytest.approx(1, abs=0.03)
    for design in product(("iid", "heteroscedastic", "nonadditive"), (0, 1), (0, 1), (0, 1)):
        mine, y = ours(*design, noise)
        # They fitted two Box-Cox transforms to 4,802 rows, of which the design keeps 4,302.
        assert np.sqrt(np.mean((mine - y) ** 2)) < 0.02 * y.std()


def test_the_acic_truth_is_the_authors(real_data, rng):
    roles = pd.read_csv(real_data / "acic2017" / "truth.csv")
    for errors, true in (("grouped", ["modifier"]), ("nonadditive", ["modifier", "confounder"])):
        sample = draw_design(kb.Acic2017(errors=errors, folder=str(real_data)), rng)
        truth = draw_outcome(sample, *REAL, rng)[1]
        assert {f"x_{j + 1}" for j in truth} == set(roles["variable"][roles["role"].isin(true)])
    assert sample.design.X.shape == (4302, 58) and sample.design.arms == 2
    assert np.flatnonzero(sample.design.categorical).tolist() == [1, 20, 23]


def test_hiv_findings_are_counted_by_position_as_published(real_data, rng):
    sample = draw_design(kb.HivMutations("APV", str(real_data)), rng)
    y, truth, _ = draw_outcome(sample, *REAL, rng)
    assert sample.design.X.shape == (767, 201) and sample.design.groups is None
    found = kb.RegressionTests(intercept=False, wald_only=True)(sample.design.X, y, 0.2, rng)
    result = score(found, truth, sample.scored, 0)
    assert (result.true_discoveries, result.discoveries - result.true_discoveries) == (17, 8)
