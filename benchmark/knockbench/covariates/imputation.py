"""The one imputation that every method shares: conditional means, found without the outcome.

If y is linear in a complete column, it is linear in that column's mean given the row's observed values, with
the same slope. A median or a random draw leaves part of the effect for the column's neighbours to pick up,
and they are then selected falsely.
"""

from dataclasses import replace

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.data.design import Design
from knockbench.errors import InputError

DESCRIPTION = (
    "Missing values were replaced, without the outcome, by their conditional means given the other "
    "covariates, from a sparse regression of each on the rest; a category got its likeliest level."
)


def completed(design: Design, out: FloatArray | None = None) -> Design:
    """The design with the NaN of `X` and `adjust` filled in, and `gaps` set. It never depends on a seed.

    A column with two values gets a mean between them. One that is constant within subjects stays so.
    To save a copy, `out` may be the writeable array behind `design.X`, which is then filled in place.
    """
    n, p = design.X.shape
    adjust = np.empty((n, 0)) if design.adjust is None else design.adjust
    if not any(np.isnan(part.min(initial=0)) for part in (design.X, adjust)):
        return design
    X, adjust = np.array(design.X, order="F") if out is None else out, np.array(adjust, order="F")
    columns, gaps = [*X.T, *adjust.T], np.isnan(X)
    for j, column in enumerate(columns):
        if (empty := np.isnan(column).all()) or np.isinf(column).any():
            name = f"column {j} of X" if j < p else f"column {j - p} of adjust"
            raise InputError(f"{name} {'has no values' if empty else 'holds an infinite value'}")
    coded = np.zeros(len(columns), bool)
    if design.categorical is not None:
        coded[:p] = design.categorical
    from knockbench.covariates.filling import fill

    fill(columns, coded, design)
    return replace(
        design,
        X=X,
        adjust=None if design.adjust is None else adjust,
        gaps=gaps if design.gaps is None else gaps | design.gaps,
    )
