"""Mutations of HIV-1 that confer resistance to a drug, as analysed by Barber and Candes (2015).

    python examples/hiv.py [FOLDER] [--drug APV] [--seeds 20]

The data are downloaded, unless FOLDER holds them: PI_DATA.txt and PI_tsm.txt for a protease inhibitor. The
positions that treatment is known to select for stand in for the truth.
"""

import argparse

import numpy as np
import pandas as pd

import knockbench as kb
from knockbench.config.methods import load_method
from knockbench.simulate import hiv

CREDIT = "Data: Stanford HIV Drug Resistance Database (Rhee et al. 2005 and 2006)."


def load(folder, drug):
    """One 0/1 column per mutation, log resistance, each column's position, and the listed positions."""
    mutations, y = hiv.resistance(drug, folder)
    positions = np.array([hiv.position(name) for name in mutations])
    return mutations.to_numpy(), y.to_numpy(), positions, hiv.listed_positions(drug, folder)


def compare(X, y, positions, listed, seeds):
    """For each method at an FDR of 0.2: the positions found in the list, and those found outside it."""

    def count(name, overrides, seed=0):
        method = load_method(name, overrides).build()
        found = set(positions[kb.select(X, y, method=method, fdr=0.2, seed=seed).selected])
        return len(found & listed), len(found - listed)

    knockoffs = [count("knockoff_fixed_x", ["sampler.s=equi"], seed) for seed in range(seeds)]
    # The published analysis takes every t-test as it stands, also for a mutation that three isolates carry.
    return {
        "Regression + BH, no intercept": count("regression_bh", ["intercept=false", "wald_only=true"]),
        "Regression + BH": count("regression_bh", ["wald_only=true"]),
        f"Fixed-X knockoffs, median of {seeds}": tuple(np.median(knockoffs, axis=0)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--drug", choices=hiv.DRUGS, default="APV")
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    if args.seeds < 1:
        parser.error("--seeds must be at least 1")
    try:
        X, y, positions, listed = load(args.folder, args.drug)
    except kb.InputError as error:
        parser.error(str(error))
    print(f"{args.drug}: {X.shape[0]} isolates x {X.shape[1]} mutations\n")
    results = compare(X, y, positions, listed, args.seeds)
    print(pd.DataFrame(results, index=["in the list", "outside it"]).T.to_string(float_format="{:g}".format))
    print(f"\n{CREDIT}")


if __name__ == "__main__":
    main()
