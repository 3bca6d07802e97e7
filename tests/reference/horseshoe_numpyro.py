"""The horseshoe models in NumPyro. Run as a script, it writes horseshoe_numpyro.json.

The models follow brms's Stan code in form (non-centred, with expanded survival rows), and share nothing with
knockbench's sampler. Only the spline basis, which is data to the model, comes from knockbench. Given
arguments, the script redoes only the cases whose names start with one of them.
"""

import json
import sys
from pathlib import Path

import arviz
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

from knockbench.models.horseshoe.smooth import smooth


def half_t(name):
    return numpyro.sample(name, dist.FoldedDistribution(dist.StudentT(3, 0, 2.5)))


def build_model(family, X, y, unshrunk=0, curves=0, prior="regularised", cuts=None, group=None, offset=0.0):
    """The first `unshrunk` columns of X are not shrunk, and the next `curves` belong to a smooth term."""
    n, p = X.shape
    regularised, known = prior == "regularised", offset - np.mean(offset)
    if family == "gaussian":
        y, known = y - known, 0.0
    means, spreads = X.mean(axis=0), X.std(axis=0)
    centred = jnp.asarray(X - means)
    location, unit = (y.mean(), y.std()) if family == "gaussian" else (0.0, 1.0)
    if family == "survival":
        time, event = y
        edges = [0, *cuts, np.inf]
        rows = [
            (i, k, min(time[i], edges[k + 1]) - edges[k], event[i] and time[i] <= edges[k + 1])
            for i in range(n)
            for k in range(len(edges) - 1)
            if time[i] > edges[k]
        ]
        patient, interval, exposure, died = map(np.array, zip(*rows, strict=True))

    def model():
        sigma = half_t("unit_sigma") if family == "gaussian" else 1.0
        tau = (
            numpyro.sample("unit_tau", dist.HalfCauchy(1)) * sigma * (0.2 / np.sqrt(n) if regularised else 1)
        )
        with numpyro.plate("shrunk", p - unshrunk - curves):
            if prior == "laplace":
                z, lam = numpyro.sample("z", dist.Laplace()), 1.0
            else:
                z, lam = numpyro.sample("z", dist.Normal()), numpyro.sample("lam", dist.HalfCauchy(1))
        if regularised:
            c2 = numpyro.sample("c2", dist.InverseGamma(2, 8))
            lam = jnp.sqrt(c2 * lam**2 / (c2 + tau**2 * lam**2))
            numpyro.deterministic("slab", unit * jnp.sqrt(c2))
        parts = [numpyro.sample("free", dist.Normal(0, 2.5 / spreads[:unshrunk]))] if unshrunk else []
        if curves:
            sd = half_t("unit_sd")
            parts.append(sd * numpyro.sample("wiggle", dist.Normal(jnp.zeros(curves))))
            numpyro.deterministic("smooth_sd", unit * sd)
        b = jnp.concatenate([*parts, z * lam * tau])
        eta, shift = centred @ b + known, means @ b + np.mean(offset) / unit
        if group is not None:
            spread = half_t("unit_group_sd")
            effects = spread * numpyro.sample("u", dist.Normal(jnp.zeros(group.max() + 1)))
            eta += effects[group]
            numpyro.deterministic("group_sd", unit * spread)
            numpyro.deterministic("group_effect", unit * effects)
        numpyro.deterministic("coef", unit * b)
        numpyro.deterministic("tau", unit * tau)

        if family == "ordinal":
            ordered = dist.ImproperUniform(dist.constraints.ordered_vector, (), (int(y.max()),))
            cutpoints = numpyro.sample("cutpoints", ordered)
            numpyro.factor("cutpoint_prior", dist.Normal().log_prob(cutpoints).sum())
            numpyro.deterministic("thresholds", cutpoints + shift)
            numpyro.sample("y", dist.OrderedLogistic(eta, cutpoints), obs=y)
            return
        if family == "survival":
            crude = np.log(event.sum() / time.sum())
            baseline = crude + numpyro.sample("baseline", dist.Normal(jnp.zeros(len(cuts) + 1)))
            numpyro.deterministic("log_baseline", baseline - shift)
            rate = jnp.exp(baseline[interval] + eta[patient] + np.log(exposure))
            numpyro.sample("y", dist.Poisson(rate), obs=died.astype(int))
            return
        a = numpyro.sample("a", dist.Normal())
        numpyro.deterministic("intercept", location + unit * (a - shift))
        if family == "gaussian":
            numpyro.deterministic("sigma", unit * sigma)
            numpyro.sample("y", dist.Normal(a + eta, sigma), obs=(y - location) / unit)
        elif family == "bernoulli":
            numpyro.sample("y", dist.Bernoulli(logits=a + eta), obs=y)
        else:
            shape = numpyro.sample("shape", dist.InverseGamma(0.4, 0.3))
            numpyro.sample("y", dist.NegativeBinomial2(jnp.exp(a + eta), shape), obs=y)

    return model


def cases():
    """Name -> the data, the settings of knockbench's estimator, and the same model's arguments here."""
    rng = np.random.default_rng(2217)
    n = 100
    age, dose = rng.integers(20, 80, n) * 1.0, rng.normal(3, 2, n).round(2)
    X = np.column_stack([rng.normal(size=(n, 5)) + rng.normal(size=(n, 1)), rng.binomial(1, 0.3, (n, 3))])
    X = X.round(2)
    eta = X @ [0.8, -0.3, 0, 0, 0, 1.0, 0, 0] + 0.1 * dose + 0.6 * np.sin(age / 10) - 0.6
    time = (100 * rng.exponential(np.exp(-eta))).round(2) + 0.01
    outcomes = {
        "gaussian": (50 + 4 * rng.normal(eta)).round(2),
        "bernoulli": (rng.logistic(eta) > 0).astype(int),
        "negative_binomial": rng.negative_binomial(2, 2 / (2 + np.exp(1 + eta))),
        "ordinal": np.searchsorted([-2, -0.5, 0.5, 2], rng.logistic(eta)),
        "survival": (np.minimum(time, 200), time < 200),
    }
    table = {"dose": dose, "age": age} | {f"x{j}": x for j, x in enumerate(X.T)}
    matrix = np.column_stack([dose, *smooth(age, 4).values(), X])
    formula = "dose + s(age, k=4) + " + " + ".join(f"x{j}" for j in range(8))
    for family, y in outcomes.items():
        settings = {"family": family, "formula": formula, "unshrunk": ["dose"], "intervals": [25, 80]}
        yield family, table, y, settings, build_model(family, matrix, y, 2, 2, cuts=[25, 80])

    wide = rng.normal(size=(25, 40)).round(2)
    for name, family, prior, columns, y in (
        ("original", "gaussian", "original", X, outcomes["gaussian"]),
        ("separated", "bernoulli", "regularised", X, (X[:, 0] > 0).astype(int)),
        ("wide", "gaussian", "regularised", wide, rng.normal(1.5 * wide[:, 0] - wide[:, 1]).round(2)),
        ("wide_counts", "negative_binomial", "regularised", wide, rng.poisson(np.exp(1 + wide[:, 0]))),
    ):
        model = build_model(family, columns, y, prior=prior)
        yield (
            name,
            {f"x{j}": x for j, x in enumerate(columns.T)},
            y,
            {"family": family, "prior": prior},
            model,
        )
    yield from grouped_and_laplace_cases()


def grouped_and_laplace_cases():
    """Every family with random intercepts and an offset, and two with the Laplace prior."""
    rng = np.random.default_rng(3301)
    n = 60
    X, centre = rng.normal(size=(n, 4)).round(2), rng.permutation(np.arange(n) % 6)
    years = rng.uniform(0.5, 4, n).round(2)
    eta = X @ [0.8, -0.4, 0, 0] + rng.normal(0, 0.8, 6)[centre] + np.log(years) - 0.7
    time = rng.exponential(np.exp(-eta)).round(3) + 0.001
    outcomes = {
        "gaussian": (2 * rng.normal(eta)).round(2),
        "bernoulli": (rng.logistic(eta) > 0).astype(int),
        "negative_binomial": rng.negative_binomial(2, 2 / (2 + np.exp(1 + eta))),
        "ordinal": np.searchsorted([-1, 1], rng.logistic(eta)),
        "survival": (np.minimum(time, 3), time < 3),
    }
    table = {f"x{j}": x for j, x in enumerate(X.T)}
    formula = "x0 + x1 + x2 + x3 + (1 | centre) + offset(log(years))"
    for family, y in outcomes.items():
        model = build_model(family, X, y, cuts=[0.7], group=centre, offset=np.log(years))
        settings = {"family": family, "formula": formula, "intervals": [0.7]}
        yield f"grouped_{family}", table | {"centre": centre, "years": years}, y, settings, model
    for family in ("gaussian", "bernoulli"):
        model = build_model(family, X, outcomes[family], prior="laplace")
        yield f"laplace_{family}", table, outcomes[family], {"family": family, "prior": "laplace"}, model


def summarise(draws):
    """The means, 10% and 90% points, and their Monte Carlo errors, for draws of shape (chains, draws, k)."""
    values = [draws.mean(axis=(0, 1)), *np.quantile(draws, (0.1, 0.9), axis=(0, 1))]
    errors = [
        arviz.mcse({"x": draws}),
        *(arviz.mcse({"x": draws}, method="quantile", prob=q) for q in (0.1, 0.9)),
    ]
    return {"values": np.round(values, 6), "errors": np.round([error["x"].values for error in errors], 6)}


def main():
    numpyro.enable_x64()
    names = "coef", "intercept", "sigma", "shape", "thresholds", "log_baseline", "tau", "slab", "smooth_sd"
    names += "group_sd", "group_effect"
    positive = "shape", "tau", "slab", "smooth_sd", "group_sd"
    path = Path(__file__).with_suffix(".json")
    stored = json.loads(path.read_text()) if sys.argv[1:] else {}
    for name, table, y, settings, model in cases():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        nuts = NUTS(model, target_accept_prob=0.99)
        mcmc = MCMC(nuts, num_warmup=1000, num_samples=10_000, progress_bar=False)
        mcmc.run(jax.random.PRNGKey(0))
        draws = {key: np.reshape(value, (4, 2500, -1)) for key, value in mcmc.get_samples().items()}
        # The positive parameters have heavy tails, so their logs are compared.
        logged = {key: np.log(draws[key]) for key in positive if key in draws}
        posterior = {key: summarise((draws | logged)[key]) for key in names if key in draws}
        divergent = int(mcmc.get_extra_fields()["diverging"].sum())
        print(name, "divergent:", divergent, flush=True)
        case = {"X": table, "y": y, "settings": settings, "divergent": divergent, "posterior": posterior}
        stored[name] = case
    options = {"default": np.ndarray.tolist, "separators": (",", ":")}
    lines = [f'"{name}": {json.dumps(case, **options)}' for name, case in stored.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
