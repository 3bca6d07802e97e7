"""Run the study hiv_positions, and print its counts beside published ones.

    python examples/hiv_positions.py [key=value ...]

An entry is the mean number of positions found in the known list / outside it, at a target of 0.05.
Data: Stanford HIV Drug Resistance Database (Rhee et al. 2005 and 2006).
"""

import sys

import knockbench as kb

# One draw of fixed-X MVR knockoffs with the masked likelihood ratio, from the results that Spector and
# Fithian store with their analysis (amspector100/mlr_knockoff_paper). They found nothing for the other drugs.
PUBLISHED = {
    "APV": (14, 0),
    "IDV": (18, 3),
    "LPV": (19, 2),
    "NFV": (15, 2),
    "RTV": (19, 4),
    "SQV": (19, 6),
    "DLV": (9, 6),
    "NVP": (7, 4),
}


def counts(result):
    """A row for each drug and one for all, and a column for each method and one for the published counts."""
    found = result.replicates.dropna(subset="selected").astype({"selected": float, "true_positives": float})
    if found.empty:
        sys.exit(f"No method gave an answer: {result.summary['note'].iloc[0]}")
    found["outside"] = found["selected"] - found["true_positives"]
    sides = []
    for side, column in enumerate(("true_positives", "outside")):
        table = found.pivot_table(column, "scenario", "method", sort=False)
        table["published MLR"] = [PUBLISHED.get(drug, (0, 0))[side] for drug in table.index]
        table.loc["All"] = table.sum(skipna=False)
        sides.append(table.map("{:.1f}".format))
    return (sides[0] + " / " + sides[1]).rename_axis(index=None, columns=None)


if __name__ == "__main__":
    print(counts(kb.run_study("hiv_positions", sys.argv[1:])).to_string())
