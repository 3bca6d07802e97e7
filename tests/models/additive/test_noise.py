import numpy as np
import pytest

from knockbench.models.additive.noise import fit_noise
from knockbench.models.additive.settings import Settings


def test_normal_errors_on_a_line_are_left_alone(rng):
    eta = rng.standard_normal(500)
    error = 0.5 * rng.standard_normal(500)
    found = fit_noise(eta, eta + error, None, True, 1.0, Settings())
    assert (found.slope == 1).all()
    np.testing.assert_allclose(found.residual, error / np.sqrt(np.mean(error**2)), rtol=1e-6)


def test_the_slope_of_an_exponential_link_is_found(rng):
    eta = rng.standard_normal(2000)
    found = fit_noise(eta, np.exp(eta) + 0.2 * rng.standard_normal(2000), None, True, 1.0, Settings())
    inner = np.abs(eta) < 2
    assert found.slope[inner] == pytest.approx(np.exp(eta[inner]), abs=0.15, rel=0.1)
    assert np.median(found.precision) == pytest.approx(5, rel=0.1)


def test_a_spread_that_follows_the_predictor_is_found(rng):
    eta = rng.standard_normal(3000)
    found = fit_noise(eta, eta + np.exp(0.4 * eta) * rng.standard_normal(3000), None, False, 1.0, Settings())
    assert np.polyfit(eta, -np.log(found.precision), 1)[0] == pytest.approx(0.4, abs=0.05)


def test_outliers_get_a_bounded_score(rng):
    eta = rng.standard_normal(500)
    found = fit_noise(eta, eta + rng.standard_cauchy(500), None, True, 1.0, Settings())
    assert np.abs(found.residual).max() < 1.5
    assert found.precision.min() > 0.3
