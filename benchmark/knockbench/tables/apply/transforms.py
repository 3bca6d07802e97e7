"""Sequencing counts and other compositions: allowing for each sample's depth."""

from dataclasses import replace

import numpy as np

from knockbench.arrays import BoolArray, FloatArray
from knockbench.checks import check_choice
from knockbench.errors import InputError
from knockbench.tables.apply.covariates import Covariates
from knockbench.tables.names import counted

TRANSFORMS = {"log-cpm": "log2(1 + counts per million)", "clr": "centred log ratios"}
_FEWEST_GENES = 50  # with fewer columns of counts, the table is more likely clinical
_UNEVEN = 1.5  # the ninth decile of the depths over the first; normalised counts stay well below it


def transformed(
    covariates: Covariates, transform: str | None, notes: list[str], zero: float | None = None
) -> Covariates:
    """The variables, with those that are numbers taken as the parts of each row's total.

    `zero` is the log ratio that an earlier table gave to its zeros.
    """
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
        shares, zero = np.log2(1 + 1e6 * shares), 0.0
    else:
        # The robust form of Martino et al. (2019): a row is centred on the parts that it has. All zeros then
        # take one value, or else the row's centre would tell apart samples that lack the same part.
        present = shares > 0
        with np.errstate(divide="ignore"):
            shares = np.log(shares)
        shares -= shares.mean(axis=1, keepdims=True, where=present)
        zero = float(shares[present].min() - np.log(2)) if zero is None else zero
        shares = np.maximum(shares, zero)
    X = covariates.X.copy(order="F")
    X[:, parts] = shares
    notes.append(f"took {TRANSFORMS[transform]} of the {counted(parts.sum(), 'numeric column')}")
    return replace(covariates, X=X, zero=zero)


def log_depths(covariates: Covariates, wanted: bool | None = None) -> FloatArray | None:
    """The logarithm of each row's total, if it is `wanted`: by default, if the totals plainly differ.

    No transform takes depth out of rare parts, which are zero more often in shallow samples. They would stand
    in for whatever goes with depth, such as a batch, unless it is adjusted for.
    """
    depths = _depths(covariates)
    return np.log(depths) if wanted or (wanted is None and _is_uneven(depths)) else None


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
