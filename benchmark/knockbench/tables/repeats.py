"""Rows that share a patient. Analysed as independent, they make noise look like signal."""

from collections.abc import Sequence

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.errors import InputError
from knockbench.tables import identifiers
from knockbench.tables.identifiers import BARCODE, PATIENT, SAMPLE
from knockbench.tables.names import PERSON, ROW_LABEL, counted, is_called, quoted
from knockbench.tables.table import Column

_ADVICE = "name the column that tells the patients apart with --subject (subject= in Python)"
_MOST_ROWS, _MOST_COLUMNS, _MOST_ANCHORS = 10_000, 200, 30  # that are looked at, to keep this quick
_FEWEST_PATIENTS = 15  # fewer groups are more likely centres, batches or doses
_LARGEST_PATIENT = 50  # rows; a value that more of them share is a floor or a default


def check_identifiers(keys: Sequence[Column]) -> None:
    """Refuse identifiers of patients that repeat, and any others if none tells the rows apart."""
    for key in filter(identifiers.repeats, keys):
        unique = any(other.filled.all() and len(set(other.labels)) == len(other.labels) for other in keys)
        if is_called(key.name, ROW_LABEL, PERSON) or not unique:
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


def check_values(
    X: FloatArray, names: Sequence[str], beside: Sequence[tuple[str, FloatArray]], sites: int
) -> None:
    """Refuse rows that evidently repeat patients although no identifier says so.

    `beside` holds the outcome's and the adjusters' columns. Rows may share as many groups as there are
    `sites`, which are strata or the levels of an adjuster.
    """
    spread = np.unique(np.linspace(0, X.shape[1] - 1, _MOST_COLUMNS).astype(int))
    values = np.column_stack([X[:_MOST_ROWS, spread], *(column[:_MOST_ROWS] for _, column in beside)])
    if not (np.diff(np.sort(values, axis=0), axis=0) == 0).any():
        return
    # Shuffled, so that a file sorted by two columns does not make them agree.
    values = values[np.random.default_rng(0).permutation(len(values))]
    ranks = np.column_stack([np.unique(column, return_inverse=True)[1] for column in values.T])
    shared = _shared_columns(ranks, np.isnan(values), sites) or _copied_columns(ranks[:, : len(spread)])
    if shared:
        labels = [*(names[j] for j in spread), *(name for name, _ in beside)]
        raise InputError(
            f"the rows seem to repeat patients: groups of them agree in "
            f"{quoted((labels[j] for j in shared), 4)} far more often than chance allows; "
            f"{_ADVICE}, which may give each row a label of its own"
        )


def _shared_columns(ranks: IntArray, gaps: np.ndarray, sites: int) -> list[int]:
    """A column with many values, such as an exact age, and two or more others that its ties carry along.

    A column that is computed from it, such as its square or its band, does not count: unlike a patient's
    other traits, that changes little from one of its values to the next.
    """
    n, levels = len(ranks), ranks.max(axis=0) + 1
    chance = np.array([np.square(np.bincount(column) / n).sum() for column in ranks.T])
    anchors = np.flatnonzero((levels >= max(_FEWEST_PATIENTS, sites + 2)) & (levels <= n - _FEWEST_PATIENTS))
    for anchor in anchors[np.argsort(chance[anchors])][:_MOST_ANCHORS]:
        usable = ~gaps[:, anchor] & (np.bincount(ranks[:, anchor])[ranks[:, anchor]] <= _LARGEST_PATIENT)
        rows = ranks[usable][np.argsort(ranks[usable, anchor], kind="stable")]
        tied = np.diff(rows[:, anchor]) == 0
        if len(np.unique(rows[1:][tied, anchor])) < _FEWEST_PATIENTS:
            continue
        steps = np.diff(rows, axis=0)
        agreement = (steps[tied] == 0).mean(axis=0)
        # Agreement must close most of the gap from chance to certainty, and by 6 standard errors.
        margin = np.maximum(0.6 * (1 - chance), 6 * np.sqrt(chance * (1 - chance) / tied.sum()))
        # For unrelated values the mean square step is twice the variance, and for a smooth function near 0.
        rough = np.square(steps[~tied]).mean(axis=0) > 1.2 * rows.var(axis=0)
        carried = np.flatnonzero((agreement > chance + margin) & rough & (chance < 0.9)).tolist()
        if len([j for j in carried if j != anchor]) >= 2:
            return list(dict.fromkeys([int(anchor), *carried]))
    return []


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
