"""Horseshoe regression against NumPyro's NUTS, in seconds per 1,000 effective draws of the worst coefficient.

Both times include the warm-up, and neither includes compiling. NumPyro runs one chain of 500 + 1,000 draws
at a target acceptance of 0.99, in its default single precision. knockbench runs its defaults.
"""

import runpy
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from peers import compared
from timing import timed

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
        sampler = NUTS(model, target_accept_prob=0.99, init_strategy=init_to_median)
        mcmc = MCMC(sampler, num_warmup=500, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(group_by_chain=True)["coef"]

    key, start = jax.random.PRNGKey(0), time.process_time()
    compiled = jax.jit(run).lower(key).compile()
    middle = time.process_time()
    draws = np.asarray(compiled(key))
    return middle - start, time.process_time() - middle, draws


def rows():
    """The ordinal outcome of the simulated trial. Of its four outcomes, this is where we lead by least."""
    example = runpy.run_path(ROOT / "examples/horseshoe.py")
    trial, fit = example["simulate_trial"](np.random.default_rng(0)), example["model"]("ordinal", 0)
    seconds = timed(lambda: fit.fit(trial), repeats=2, warm=False)
    stage = "Horseshoe, the trial's ordinal outcome, 1,000 effective draws"
    ours = 1000 * seconds / least_size(fit.coef_draws_)
    if not find_spec("numpyro"):
        yield compared(stage, ours, "NumPyro", None)
        return
    X = build_terms(trial, example["TERMS"], ())[1].X
    compiling, sampling, draws = nuts("ordinal", X, trial["grade"].to_numpy() - 1, unshrunk=1, curves=3)
    note = f"NumPyro also compiles for {compiling:.2g} s in every process"
    yield compared(stage, ours, "NumPyro", 1000 * sampling / least_size(draws), note)
