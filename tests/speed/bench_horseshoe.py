"""Horseshoe regression against NumPyro's NUTS, in seconds per 1,000 effective draws of the worst coefficient.

Both times include the warm-up. NumPyro runs one chain of 500 + 1,000 draws at a target acceptance of 0.99, in
its default single precision. knockbench runs its defaults, with its kernels already in numba's disk cache.
"""

import runpy
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from timing import Row, timed

import knockbench as kb
from knockbench.models.horseshoe.terms import build_terms

ROOT = Path(__file__).parents[2]


def least_size(draws):
    import arviz

    if not np.ptp(draws, axis=1).all():
        raise RuntimeError("a chain never moved, and ArviZ would count all its draws as effective")
    return min(float(arviz.ess(series)) for series in np.moveaxis(draws, 2, 0))


def nuts(*arguments, **named):
    """NumPyro's seconds to compile and to sample, and its draws of the coefficients."""
    import jax
    from numpyro.infer import MCMC, NUTS, init_to_median

    model = runpy.run_path(ROOT / "tests/reference/horseshoe_numpyro.py")["build_model"](*arguments, **named)

    def run(key):
        # From its default random start, NUTS overflows on the survival model and never moves.
        sampler = NUTS(model, target_accept_prob=0.99, init_strategy=init_to_median)
        mcmc = MCMC(sampler, num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(group_by_chain=True)["coef"]

    key, start = jax.random.PRNGKey(0), time.process_time()
    compiled = jax.jit(run).lower(key).compile()
    middle = time.process_time()
    draws = np.asarray(compiled(key))
    return middle - start, time.process_time() - middle, draws


def compare(stage, estimator, data, peer):
    seconds = timed(lambda: estimator.fit(*data), repeats=2, warm=False)
    size = least_size(estimator.coef_draws_)
    stage, ours = f"Horseshoe, {stage}, per 1,000 effective draws", 1000 * seconds / size
    note = f"{size:.0f} effective draws in {seconds:.2g} s"
    if not find_spec("numpyro"):
        yield Row(stage, ours, note=f"{note}; NumPyro is not installed")
        return
    compiling, sampling, draws = peer()
    size = least_size(draws)
    note += f"; NumPyro {size:.0f} in {compiling:.2g} + {sampling:.3g} s"
    yield Row(stage, ours, "NumPyro, with compiling", 1000 * (compiling + sampling) / size, note)
    yield Row(stage, ours, "NumPyro, without compiling", 1000 * sampling / size)


def linear(n, p, signals, size, rho=0.0):
    rng = np.random.default_rng(1)
    X = np.sqrt(rho) * rng.normal(size=(n, 1)) + np.sqrt(1 - rho) * rng.normal(size=(n, p))
    return X, rng.normal(size * X[:, :signals].sum(axis=1))


def rows():
    gaussian = kb.HorseshoeRegression(random_state=0)
    wide = linear(300, 2000, 10, 0.5)
    yield Row("Horseshoe, Gaussian 300 x 2000, default run", timed(lambda: gaussian.fit(*wide), repeats=1))
    if not find_spec("arviz"):
        yield Row("Horseshoe, effective draws", np.nan, note="ArviZ is not installed")
        return

    for structure, rho in (("independent", 0.0), ("equicorrelated", 0.5)):
        data = linear(2000, 200, 50, 3 / np.sqrt(2000), rho)
        stage = f"Gaussian 2000 x 200, {structure}"
        yield from compare(stage, gaussian, data, lambda data=data: nuts("gaussian", *data))

    example = runpy.run_path(ROOT / "examples/horseshoe.py")
    trial = example["simulate_trial"](np.random.default_rng(0))
    X = build_terms(trial, example["TERMS"], ())[1].X
    outcomes = {
        "bernoulli": trial["response"].to_numpy(),
        "negative_binomial": trial["flares"].to_numpy(),
        "ordinal": trial["grade"].to_numpy() - 1,
        "survival": (trial["time"].to_numpy(), trial["event"].to_numpy()),
    }
    for family, y in outcomes.items():
        fit = example["model"](family, 0).set_params(intervals=8)  # the model that NumPyro is given

        def peer(family=family, y=y, fit=fit):
            return nuts(family, X, y, unshrunk=1, curves=3, cuts=getattr(fit, "cuts_", None))

        yield from compare(f"{family} trial", fit, (trial,), peer)
