"""Mutations of HIV-1 protease that confer resistance to a drug, as analysed by Barber and Candes (2015).

    python examples/hiv.py FOLDER [--drug APV] [--seeds 20]

FOLDER holds PI_DATA.txt and PI_tsm.txt. The second lists the positions that treatment is known to select for,
which stand in for the truth. Data: Stanford HIV Drug Resistance Database (Rhee et al. 2005 and 2006).
"""

import argparse
import string
from pathlib import Path

import numpy as np
import pandas as pd

import knockbench as kb
from knockbench.config.methods import load_method

CREDIT = "Data: Stanford HIV Drug Resistance Database (Rhee et al. 2005 and 2006)."
DRUGS = ("APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV")
FILES = ("PI_DATA.txt", "PI_tsm.txt")


def load(folder, drug):
    """One 0/1 column per mutation, log resistance, each column's position, and the listed positions."""
    table = pd.read_csv(folder / FILES[0], sep="\t", dtype=str, keep_default_na=False)
    cells = table.filter(regex=r"^P\d+$")
    readable = cells.apply(lambda column: column.str.fullmatch(r"\.|-|[A-Zid]+")).all(axis=1)
    rows = readable & (table[drug] != "NA")
    mutations = pd.DataFrame(
        {
            (int(name[1:]), letter): column.str.contains(letter, regex=False)
            for name, column in cells[rows].items()
            for letter in string.ascii_uppercase + "id"
        }
    )
    mutations = mutations.loc[:, mutations.sum() >= 3]
    mutations = mutations.loc[:, ~mutations.T.duplicated(keep=False)]
    listed = pd.read_csv(folder / FILES[1], sep="\t", header=None, usecols=[0])[0]
    y = np.log(table.loc[rows, drug].to_numpy(dtype=float))
    return mutations.to_numpy(dtype=float), y, mutations.columns.get_level_values(0).to_numpy(), set(listed)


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
    parser.add_argument("folder", type=Path)
    parser.add_argument("--drug", choices=DRUGS, default="APV")
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    if args.seeds < 1:
        parser.error("--seeds must be at least 1")
    for name in FILES:
        if not (args.folder / name).is_file():
            parser.error(f"{args.folder} has no {name}")
    X, y, positions, listed = load(args.folder, args.drug)
    print(f"{args.drug}: {X.shape[0]} isolates x {X.shape[1]} mutations\n")
    results = compare(X, y, positions, listed, args.seeds)
    print(pd.DataFrame(results, index=["in the list", "outside it"]).T.to_string(float_format="{:g}".format))
    print(f"\n{CREDIT}")


if __name__ == "__main__":
    main()
