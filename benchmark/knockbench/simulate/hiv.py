"""Mutations of HIV-1 and resistance to 16 drugs, in the design of Barber and Candes (2015).

The data are the Stanford HIV Drug Resistance Database's (Rhee et al. 2005 and 2006). A data folder may hold
that database's own files, as hiv/PI_DATA.txt, hiv/PI_tsm.txt and likewise for NRTI and NNRTI. Otherwise they
come from the copy that Spector and Fithian keep with their analysis.
"""

import json
import string
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from knockbench.errors import unknown
from knockbench.simulate.downloads import data_folder, on_github

if TYPE_CHECKING:
    import pandas as pd

DRUGS = {  # each with its class
    **dict.fromkeys(("APV", "ATV", "IDV", "LPV", "NFV", "RTV", "SQV"), "PI"),
    **dict.fromkeys(("3TC", "ABC", "AZT", "D4T", "DDI", "TDF"), "NRTI"),
    **dict.fromkeys(("DLV", "EFV", "NVP"), "NNRTI"),
}
_COPY = ("amspector100/mlr_knockoff_paper", "d149fe9a33ecb3056e53563fe91ae38952ddb1b4")
ISOLATES = on_github(
    *_COPY,
    "real_data/hiv_data/HIV_data.RData",
    "21db9c24b9b54ceac8360b56d3f2bc7fabed3aa1c27c39201e0073c3b85f7c8c",
)
POSITIONS = on_github(
    *_COPY,
    "real_data/hiv_data/signal_genes.json",
    "3698e9674534be752bef2fddceab7361c8c3df1c059f49da4acc834f9edc6a2d",
)


def resistance(drug: str, folder: str | None = None) -> "tuple[pd.DataFrame, pd.Series]":
    """The isolates tested with a drug: a 0/1 column for each mutation, such as P82.A, and log resistance.

    A mutation is left out if fewer than three isolates carry it, or if another has the same carriers.
    """
    mutations, fold_change = _isolates(drug, folder)
    tested = fold_change.notna().to_numpy()
    mutations = mutations[tested].astype(float).reset_index(drop=True)
    mutations = mutations.loc[:, mutations.sum() >= 3]
    mutations = mutations.loc[:, ~mutations.T.duplicated(keep=False)]
    in_order = sorted(mutations, key=lambda name: (position(name), name))
    return mutations[in_order], np.log(fold_change[tested].astype(float)).reset_index(drop=True)


def position(mutation: str) -> int:
    """The position of a mutation: 82 for P82.A."""
    return int(mutation[1:].partition(".")[0])


def listed_positions(drug: str, folder: str | None = None) -> set[int]:
    """The positions that treatment with the drug's class is known to select for. The list is incomplete."""
    if path := _database_file(drug, "tsm", folder):
        return {int(line.split()[0]) for line in path.read_text("utf-8").splitlines() if line.strip()}
    return set(json.loads(POSITIONS.path(folder).read_text("utf-8"))[DRUGS[drug]][0])


def _isolates(drug: str, folder: str | None) -> "tuple[pd.DataFrame, pd.Series]":
    """Every readable isolate's mutations, and its fold change in resistance, which may be missing."""
    import pandas as pd

    if (path := _database_file(drug, "DATA", folder)) is None:
        data = ISOLATES.read_r(folder)["data"][DRUGS[drug]]
        return data["X"].to_pandas(), data["Y"].rename(columns={"X3TC": "3TC"})[drug]
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    cells = table.filter(regex=r"^P\d+$")  # "-" or "." for no mutation, and otherwise a letter for each
    readable = cells.apply(lambda column: column.str.fullmatch(r"\.|-|[A-Zid]+")).all(axis=1)
    mutations = {
        f"{name}.{letter}": column.str.contains(letter, regex=False)
        for name, column in cells[readable].items()
        for letter in set("".join(column)) & set(string.ascii_letters)
    }
    return pd.DataFrame(mutations), pd.to_numeric(table.loc[readable, drug], errors="coerce")


def _database_file(drug: str, part: str, folder: str | None) -> Path | None:
    if drug not in DRUGS:
        raise unknown("drug", drug, DRUGS)
    if (local := data_folder(folder)) is None:
        return None
    paths = [place / f"{DRUGS[drug]}_{part}.txt" for place in (local / "hiv", local)]
    return next((path for path in paths if path.is_file()), None)
