"""Rows that share a patient. Analysed as independent, they make noise look like signal."""

from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.errors import InputError
from knockbench.tables import identifiers
from knockbench.tables.frames import Covariates
from knockbench.tables.identifiers import BARCODE, PATIENT, SAMPLE
from knockbench.tables.names import PERSON, ROW_LABEL, counted, given, is_called, matches, quoted
from knockbench.tables.table import Column

_MOST_ROWS, _MOST_COLUMNS, _MOST_ANCHORS = 10_000, 200, 30  # that are looked at, to keep this quick
_FEWEST_PATIENTS = 15  # fewer groups are more likely centres, batches or doses
_LARGEST_PATIENT = 50  # rows; a value that more of them share is a floor or a default


def check_identifiers(keys: Sequence[Column], id: str | None = None, dropped: Sequence[str] = ()) -> None:
    """Refuse repeats in a patient's identifier, in the one called `id`, or in all that are not `dropped`."""
    unique = any(map(identifiers.is_unique, keys))
    for key in filter(identifiers.repeated, keys):
        fine = identifiers.is_fine(key) and not unique and not matches(key.name, dropped)
        if fine or is_called(key.name, ROW_LABEL, PERSON) or matches(key.name, given(id)):
            raise identifiers.repeat_error(
                key,
                f"use --subject {key.name!r} (subject= in Python) to allow for rows that share a patient, "
                "or keep one row for each",
            )


def tumour_samples(keys: Sequence[Column], notes: list[str]) -> IntArray | None:
    """The row of each TCGA patient's tumour with the lowest sample code, if the rows are TCGA's samples."""
    for key in keys:
        barcodes = identifiers.loosely(list(key.labels))[0]
        if not all(len(code) >= SAMPLE and BARCODE.fullmatch(code) for code in barcodes):
            continue
        # Sample codes 01 to 09 are tumours, and the rest are normal tissue and controls.
        tumours = [i for i, code in enumerate(barcodes) if code[PATIENT + 1] == "0"] or range(len(barcodes))
        first = {barcodes[i][:PATIENT]: i for i in sorted(tumours, key=barcodes.__getitem__, reverse=True)}
        rows = np.sort(list(first.values()))
        if len(rows) < len(barcodes):
            notes.append(
                f"kept one tumour sample of each of {counted(len(rows), 'TCGA patient')}, that with the "
                f"lowest code, and left out {counted(len(barcodes) - len(rows), 'further sample')}, "
                f"{len(barcodes) - len(tumours):,} of them normal tissue: "
                f"{quoted(np.delete(key.labels, rows), 3)}; with --subject, every row stays"
            )
        return rows
    return None


def check_values(covariates: Covariates, beside: Sequence[Covariates]) -> None:
    """Refuse rows that evidently repeat patients although no identifier says so.

    The columns `beside` the covariates, such as the outcome and the strata, can show it too.
    """
    spread = np.unique(np.linspace(0, len(covariates.names) - 1, _MOST_COLUMNS).astype(int))
    parts = [covariates.take(spread), *beside]
    # Shuffled, so that a file sorted by two columns does not make them agree.
    values = np.random.default_rng(0).permutation(np.hstack([part.X[:_MOST_ROWS] for part in parts]))
    ties = np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) == 0, axis=0)
    if ties.max() < _FEWEST_PATIENTS:
        return
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T])
    # Rows may share a labelled site, and any number that describes a stratum or an adjuster's level.
    sites = max((len(labels) for part in beside for labels in part.levels.values()), default=0)
    measured = ~np.concatenate([part.categorical for part in parts])
    levels = ranks.max(axis=0) + 1
    anchors = np.flatnonzero(
        measured & (ties >= _FEWEST_PATIENTS) & (levels > max(_FEWEST_PATIENTS, sites + 1))
    )
    gapped = np.where(np.isnan(values), np.nan, ranks)
    tried = (
        _shared(gapped, levels, j) for j in anchors[np.argsort(-levels[anchors])][:_MOST_ANCHORS].tolist()
    )
    if shared := next(filter(None, tried), None) or _copied_columns(ranks[:, : len(spread)]):
        names = [name for part in parts for name in part.names]
        shown = quoted((names[j] for j in shared), 4)
        raise InputError(
            f"the rows seem to repeat patients: groups of them agree in {shown} "
            "far more often than chance allows; name the column that tells the patients apart with --subject "
            "(subject= in Python), which may give each row a label of its own"
        )


def _shared(ranks: FloatArray, levels: IntArray, anchor: int) -> list[int]:
    """The columns that an anchor's ties carry along, unless something plainer than patients explains that."""
    if not (found := _carried(ranks, anchor)):
        return []
    # The square of age carries age and its logarithm along; but age decides it, and carries nothing.
    for j in found[1:6]:
        pairs = np.unique(np.nan_to_num(ranks[:, [j, anchor]], nan=-1), axis=0)
        if len(pairs) == levels[j] and not _carried(ranks, j):
            return []
    # In a pool, the cohort that rounds a measurement ties it, and shares a few labels too.
    sizes = np.unique(ranks[:, anchor], return_counts=True, equal_nan=False)[1]
    tied = sizes[sizes > 1].sum()
    return found if levels[found[1:]].max() > _FEWEST_PATIENTS or tied > len(ranks) / 2 else []


def _carried(ranks: FloatArray, anchor: int) -> list[int]:
    """A column with many values, such as an exact age, if its ties carry two or more others along.

    Rows that tie in it are compared with rows that nearly do. A column that is computed from it, such as its
    square or its band, is alike in both; a patient's other traits are alike only in the first.
    """
    values, sizes = np.unique(ranks[:, anchor], return_counts=True)
    shared = values[(sizes > 1) & (sizes <= _LARGEST_PATIENT)]
    if len(shared) < _FEWEST_PATIENTS:
        return []
    rows = ranks[np.isin(ranks[:, anchor], shared)]
    rows = rows[np.argsort(rows[:, anchor], kind="stable")]
    steps = np.diff(rows, axis=0)
    tied, near = steps[steps[:, anchor] == 0], steps[steps[:, anchor] > 0]
    pairs = [np.maximum(np.count_nonzero(~np.isnan(each), axis=0), 1) for each in (tied, near)]
    within, between = (tied == 0).sum(axis=0) / pairs[0], (near == 0).sum(axis=0) / pairs[1]
    pooled = (within * pairs[0] + between * pairs[1]) / (pairs[0] + pairs[1])
    error = np.sqrt(pooled * (1 - pooled) * (1 / pairs[0] + 1 / pairs[1]))
    # Agreement must close most of its gap to certainty, and by five standard errors.
    closer = within - between > np.maximum(0.7 * (1 - between), 5 * error)
    # Between unrelated rows the mean square step is twice the variance; for a smooth function it is near 0.
    rough = np.nansum(near**2, axis=0) / pairs[1] > np.ma.masked_invalid(rows).var(axis=0).filled(np.inf)
    carried = [j for j in np.flatnonzero(closer & rough).tolist() if j != anchor]
    return [anchor, *carried] if len(carried) >= 2 else []


def _copied_columns(ranks: IntArray) -> list[int]:
    """All the columns, or all but one such as a visit's number, if the rows come in sets of equal size.

    Let f(k) patterns occur k times. For independent rows from any distribution the counts are a mixture of
    Poisson laws, so f(k)^2 is at most about 1.5 f(k - 1) f(k + 1).
    """
    p, levels = ranks.shape[1], ranks.max(axis=0) + 1
    terms = ranks * np.random.default_rng(0).integers(1 << 40, size=p)  # whose sum tells the patterns apart
    for left_out in [[], *([j] for j in range(p if p <= 30 else 0))]:
        kept = np.delete(np.arange(p), left_out)
        sizes = np.unique(terms[:, kept].sum(axis=1), return_counts=True)[1]
        # A designed experiment repeats its patterns too, but it has few levels, or fills their grid.
        if (
            len(kept) < 4
            or levels[kept].max() < _FEWEST_PATIENTS
            or np.log(levels[kept]).sum() < np.log(10 * len(sizes))
        ):
            continue
        f = np.append(np.bincount(sizes), [0, 0]).astype(float)
        if ((f[2:-1] >= _FEWEST_PATIENTS) & (f[2:-1] ** 2 > 30 * (f[1:-2] + 1) * (f[3:] + 1))).any():
            return kept.tolist()
    return []
