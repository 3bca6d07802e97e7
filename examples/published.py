"""Print the results of the published studies beside their authors' figures.

Run it where `results/` is, after the studies. docs/published.md gives the sources of published.csv.
"""

from pathlib import Path

import pandas as pd

KEYS = ["scenario", "method", "amplitude"]
SHOWN = ["completed", "fdr", "fdr_se", "fdr_published", "power", "power_se", "power_published"]

for study, theirs in pd.read_csv(Path(__file__).with_suffix(".csv")).groupby("study", sort=False):
    summary = Path("results", study, "summary.csv")
    if not summary.exists():
        print(f"\n{study} has not been run")
        continue
    both = pd.read_csv(summary).merge(theirs, how="left", on=KEYS, suffixes=("", "_published"))
    print(f"\n{study}\n{both[KEYS + SHOWN].round(3).to_string(index=False, na_rep='')}")
