"""Sequencing counts and other compositions: allowing for each sample's depth."""

from dataclasses import replace

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.checks import check_choice
from knockbench.errors import InputError
from knockbench.tables.frames import Covariates
from knockbench.tables.names import counted

TRANSFORMS = {"log-cpm": "log2(1 + counts per million)", "clr": "centred log ratios"}
_FEWEST_GENES = 50  # with fewer columns of counts, the table is more likely clinical
_UNEVEN = 1.5  # the ninth decile of the depths over the first; normalised counts stay well below it


def transformed(covariates: Covariates, transform: str | None, notes: list[str]) -> Covariates:
    """The variables, with those that are numbers taken as the parts of each row's total."""
    if transform is None:
        return covariates
    check_choice("transform", transform, TRANSFORMS)
    parts, depths = _numeric(covariates), _depths(covariates)
    shares = covariates.X[:, parts]
    for j in np.flatnonzero(parts)[(shares < 0).any(axis=0)]:
        raise InputError(f"{transform} needs counts or proportions, but {covariates.names[j]!r} is negative")
    if not depths.all():
        raise InputError(f"{transform} needs counts in every row, but sample {depths.argmin() + 1} has none")
    shares /= depths[:, None]
    if transform == "log-cpm":
        shares = np.log2(1 + 1e6 * shares)
    else:
        # One floor for all rows, so that a zero's value does not bring the depth back.
        shares = np.log(np.maximum(shares, shares[shares > 0].min() / 2))
        shares -= np.nanmean(shares, axis=1, keepdims=True)
    X = covariates.X.copy(order="F")
    X[:, parts] = shares
    notes.append(f"took {TRANSFORMS[transform]} of the {counted(parts.sum(), 'numeric column')}")
    return replace(covariates, X=X)


def log_depths(covariates: Covariates) -> FloatArray | None:
    """The logarithm of each row's total, if the totals plainly differ.

    No transform takes depth out of rare parts, which are zero more often in shallow samples. They would stand
    in for whatever goes with depth, such as a batch, unless it is adjusted for.
    """
    depths = _depths(covariates)
    return np.log(depths) if _is_uneven(depths) else None


def depth_warnings(covariates: Covariates) -> list[str]:
    """A warning if the variables look like raw counts whose totals plainly differ."""
    top = covariates.X[:20]
    counts = np.all(~((top % 1 > 0) | (top < 0)), axis=0)
    # Genotypes and scores are whole numbers too, but small ones.
    if counts.sum() < max(_FEWEST_GENES, 0.9 * top.shape[1]) or not (top[:, counts] > 200).any():
        return []
    depths = _depths(covariates, among=counts)
    if not _is_uneven(depths):
        return []
    return [
        f"the variables look like raw counts, and the samples' depths differ, from {depths.min():,.0f} to "
        f"{depths.max():,.0f}; --transform log-cpm or clr allows for that"
    ]


def _numeric(covariates: Covariates) -> BoolArray:
    return ~np.isin(np.arange(len(covariates.names)), list(covariates.levels))


def _depths(covariates: Covariates, among: BoolArray | bool = True) -> FloatArray:
    """Each row's total over its numeric columns, or over those `among` some."""
    return covariates.X.sum(axis=1, where=_numeric(covariates) & among & ~np.isnan(covariates.X))


def _is_uneven(depths: FloatArray) -> bool:
    low, high = np.quantile(depths, [0.1, 0.9])
    return bool(high >= _UNEVEN * low)
