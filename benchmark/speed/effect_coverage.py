"""Coverage and bias of the report's effects on planted signals: `effect_coverage.py METHOD [REPLICATIONS]`.

Every single finding counts, true or false, against its planted coefficient. Prints a Markdown table.
"""

import argparse

import numpy as np

import knockbench as kb
from knockbench.analysis.effects import detectable_effect, effects
from knockbench.analysis.selection import run_method
from knockbench.analysis.terms import Variable
from knockbench.config.methods import load_method
from knockbench.data.design import Design

FDR, RHO = 0.2, 0.4
# name: outcome, rows, columns, and the least and greatest of 8 evenly spaced coefficients
CASES = {
    "Continuous, weak": ("continuous", 200, 60, 0.12, 0.3),
    "Continuous, strong": ("continuous", 200, 60, 0.4, 1.0),
    "Continuous, p > n": ("continuous", 150, 500, 0.2, 0.6),
    "Binary": ("binary", 400, 60, 0.2, 0.7),
    "Survival": ("survival", 300, 60, 0.15, 0.5),
    "Four rows a subject": ("repeated", 400, 40, 0.15, 0.5),
}


def chain(n, p, rng):
    place = np.arange(p)
    return rng.standard_normal((n, p)) @ np.linalg.cholesky(RHO ** abs(place[:, None] - place)).T


def simulate(kind, n, p, sizes, rng):
    X, noise, subject = chain(n, p, rng), rng.standard_normal(n), None
    if kind == "repeated":
        subject = np.arange(n) // 4
        X = 0.8 * chain(n // 4, p, rng)[subject] + 0.6 * X
        noise = 0.8 * rng.standard_normal(n // 4)[subject] + 0.6 * noise
    beta = np.zeros(p)
    beta[rng.choice(p, len(sizes), replace=False)] = sizes * rng.choice([-1, 1], len(sizes))
    eta = X @ beta
    if kind == "binary":
        y = kb.Binary(eta > rng.logistic(size=n))
    elif kind == "survival":
        event, censoring = rng.exponential(np.exp(-eta)), rng.exponential(2, n)
        y = kb.Survival(np.minimum(event, censoring), event <= censoring)
    else:
        y = kb.Continuous(eta + noise)
    return Design(X, subject=subject), y, beta


def tally(design, y, beta, found):
    """Sums over the findings: their number; then for shrunk and ordinary: covered, width and excess size."""
    findings = [members.tolist() for members in found.findings]
    variables = {j: Variable(design.X[:, j], np.ones(len(y), bool)) for each in findings for j in each}
    fitted, sums = effects(design, y, findings, variables, FDR)[0], np.zeros(7)
    for j in found.selected:
        main, variable = fitted[j].main, variables[j]
        term = variable.plain if main.label in variable.plain.comparisons else variable.curved
        slopes = np.linalg.lstsq(term.basis, variable.x - variable.x.mean())[0]
        truth = beta[j] * term.contrasts[term.comparisons.index(main.label)] @ slopes
        sums[0] += 1
        for start, interval in ((1, main.shrunk), (4, main.plain)):
            if interval:  # a finding without an interval counts as a miss
                value, low, high = interval
                sums[start : start + 3] += [
                    low <= truth <= high,
                    high - low,
                    np.sign(main.z) * (value - truth),
                ]
    return sums


def power_at_the_detectable_effect(method, name, case, seeds):
    """How often a lone signal is found, when it is as large as the report says can be detected."""
    kind, n, p = case[:3]
    found = []
    for replication, seed in enumerate(seeds):
        rng = np.random.default_rng(seed)
        size = detectable_effect(*simulate(kind, n, p, [], rng)[:2], FDR)
        design, y, beta = simulate(kind, n, p, [size], rng)
        found.append(beta[run_method(method, name, design, y, FDR, replication).selected].any())
    return np.mean(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("replications", type=int, nargs="?", default=60)
    parser.add_argument("--seed", type=int, default=2027)
    args = parser.parse_args()
    method = load_method(args.method).build()
    print("| Case | n x p | Findings | Coverage (SE) | Ordinary | Overstatement | Ordinary | Width | Power |")
    print("|---|---|---|---|---|---|---|---|---|")
    for number, (name, case) in enumerate(CASES.items()):
        if case[0] == "repeated" and "subject" not in method.takes:
            continue
        sums, seeds = [], [[args.seed, number, k] for k in range(args.replications)]
        for replication, seed in enumerate(seeds):
            design, y, beta = simulate(*case[:3], np.linspace(*case[3:], 8), np.random.default_rng(seed))
            sums.append(tally(design, y, beta, run_method(method, args.method, design, y, FDR, replication)))
        sums = np.array(sums)
        count, covered, width, excess, plain_covered, plain_width, plain_excess = sums.sum(axis=0)
        error = np.linalg.norm(sums[:, 1] - covered / count * sums[:, 0]) / count  # by replication
        power = power_at_the_detectable_effect(method, args.method, case, seeds)
        print(
            f"| {name} | {case[1]} x {case[2]} | {count:.0f} | {covered / count:.3f} ({error:.3f}) | "
            f"{plain_covered / count:.3f} | {excess / count:+.3f} | {plain_excess / count:+.3f} | "
            f"{width / plain_width:.2f} | {power:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
