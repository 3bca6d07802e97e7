"""The swap diagnostic for every sampler, on covariates like those of the study `samplers`.

    python examples/samplers.py [--replications 5]

It prints a Markdown table of the mean accuracy and its standard error. Chance is 0.5.
"""

import argparse

import numpy as np
from scipy.stats import sem

import knockbench as kb

COVARIATES = {
    "Heavy-tailed chain": kb.StudentChain(n=500, p=50, rho=0.6),
    "Genotypes": kb.Genotypes(n=500, p=50, rho=0.9),
    "Log-normal": kb.LogNormal(n=500, p=50, rho=0.6),
}
SAMPLERS = {
    "Gaussian": kb.GaussianSampler(),
    "Shrinkage": kb.ShrinkageSampler(),
    "Copula": kb.FactorGraphSampler(),
    "Sequential": kb.SequentialSampler(),
    "Hidden Markov": kb.HiddenMarkovSampler(),
    "Metropolised (oracle)": kb.MetropolisedSampler(),
    "Deep": kb.DeepSampler(),
    "Deep (adversarial)": kb.DeepSampler(loss="adversarial"),
}


def accuracy(sampler, covariates, seed):
    rng = np.random.default_rng(seed)
    design = covariates(rng)
    knockoffs = sampler.fit(design, rng).knockoffs(1, rng)(rng)[0]
    return kb.swap_test(design.X, knockoffs, rng).accuracy


def cell(sampler, covariates, replications):
    try:
        accuracies = [accuracy(sampler, covariates, seed) for seed in range(replications)]
    except kb.NotApplicable:
        return "skipped"
    return f"{np.mean(accuracies):.2f} ({sem(accuracies):.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=5)
    replications = parser.parse_args().replications
    print("| Sampler |", " | ".join(COVARIATES), "|\n|---|---|---|---|")
    for name, sampler in SAMPLERS.items():
        cells = [cell(sampler, covariates, replications) for covariates in COVARIATES.values()]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
