"""Rows that share a patient. Analysed as independent, they make noise look like signal.

A patient's identifier settles the matter, whether it repeats or not. Without one there is one rule: the row
that is closest to another in some columns must not be far more like it in the rest than later neighbours are.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.errors import InputError
from knockbench.tables.apply.assembly import Dataset
from knockbench.tables.names import PATIENT, PERSON, ROW_LABEL, counted, is_called, quoted
from knockbench.tables.propose.columns import SITE
from knockbench.tables.propose.identifiers import (
    BARCODE,
    PATIENT_PART,
    SAMPLE_PART,
    is_fine,
    is_unique,
    loosely,
    repeat_error,
    repeated,
)
from knockbench.tables.propose.joins import merged
from knockbench.tables.propose.leaks import ranks_of
from knockbench.tables.schema import Schema
from knockbench.tables.table import Column, Table

_MOST_ROWS, _MOST_COLUMNS = 10_000, 200  # that are looked at, to keep this quick
_MOST_PAIRS, _MOST_NEIGHBOURS = 300, 1000  # rows that are matched in one try, and those among which they are
_FEWEST_PATIENTS = 15  # fewer groups are more likely centres, batches or doses
_LATER = 20  # the rank of the first later neighbour: more than a patient has rows
_TRAIT = re.compile(r"(.* )?(sex|gender|male|female|dob|birth ?(date|year)|(date|year) of birth)")
_AGE = re.compile(r"age( .*)?")


def check_identifiers(keys: Sequence[Column], id: str | None, dropped: Collection[str], advice: str) -> None:
    """Refuse repeats in a patient's identifier, in the one called `id`, or in all that are not `dropped`."""
    unique = any(map(is_unique, keys))
    for key in filter(repeated, keys):
        fine = is_fine(key) and not unique and key.name not in dropped
        if fine or is_called(key.name, ROW_LABEL, PERSON) or key.name.casefold() == (id or "").casefold():
            raise repeat_error(key, advice.format(repr(key.name)) + "; if it is a measurement, use --keep")


def check_subject(table: Table, schema: Schema, subject: IntArray) -> None:
    """Refuse a patient's identifier under which people differ, as when each site counts from 1."""
    name = schema.named("subject") or ""
    if "," in name or schema.entry(name).keep:
        return
    shared = np.count_nonzero(np.bincount(subject) > 1)

    def differing(pattern: re.Pattern[str], by: float = 0) -> list[str]:
        found = []
        for column in (table.named(each) for each in table.all_names if is_called(each, pattern)):
            first, rows = merged(column, subject)
            rows = rows[~(abs(column.numbers[rows] - first.numbers[subject[rows]]) <= by)]
            if len(set(subject[rows].tolist())) > max(2, shared / 5) and not schema.entry(column.name).keep:
                found.append(column.name)
        return found

    sites, ages = differing(SITE), differing(_AGE, by=5)
    traits = differing(_TRAIT)
    # A family or a cage may hold both sexes, but in one place. A patient may move, or age.
    patient = is_called(name, ROW_LABEL, PERSON, PATIENT)
    if (traits or (sites and ages)) if patient else (traits and sites and ages):
        key = f"{sites[0] if sites else 'SITE'},{name}"
        raise InputError(
            f"rows with one {name!r} differ in {quoted(dict.fromkeys([*traits, *ages]))}, so they are "
            f"several people, as when identifiers restart at each site; name both columns, as in "
            f"--subject {key!r}, or use --keep {name!r} if it is right"
        )


def tumour_samples(keys: Sequence[Column], notes: list[str]) -> IntArray | None:
    """The row of each TCGA patient's tumour with the lowest sample code, if the rows are TCGA's samples."""
    for key in (key for key in keys if key.labels[0][:4].casefold() == "tcga"):
        barcodes = loosely(list(key.labels))
        if not all(len(code) >= SAMPLE_PART and BARCODE.fullmatch(code) for code in barcodes):
            continue
        # Sample codes 01 to 09 are tumours, and the rest are normal tissue and controls.
        tumours = [i for i, code in enumerate(barcodes) if code[PATIENT_PART + 1] == "0"] or range(
            len(barcodes)
        )
        first = {
            barcodes[i][:PATIENT_PART]: i for i in sorted(tumours, key=barcodes.__getitem__, reverse=True)
        }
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


def check_values(data: Dataset, keys: Sequence[Column]) -> None:
    """Refuse rows that evidently repeat patients although no identifier says so."""
    if any(is_called(key.name, PATIENT) and is_unique(key) for key in keys):
        return
    spread = np.unique(np.linspace(0, len(data.covariates.names) - 1, _MOST_COLUMNS).astype(int))
    beside = [part for part in (data.adjust, data.treatment) if part]
    names = [*(data.covariates.names[j] for j in spread), *(name for part in beside for name in part.names)]
    parts = [data.covariates.X[:_MOST_ROWS, spread], *(part.X[:_MOST_ROWS] for part in beside)]
    values = np.column_stack([*parts, data.response.outcome.parts[0][:_MOST_ROWS]])
    names.append(data.response.name)
    free = [j for j, name in enumerate(names) if not data.schema.entry(name).keep]
    # The rows of a matched set, or of a small batch that is adjusted for, are known to be alike.
    known = [part.X[:, j] for part in (data.strata, data.adjust) if part for j in part.levels]
    known = [codes[:_MOST_ROWS] for codes in known if len(codes) <= 2 * _LATER * np.nanmax(codes)]
    alike = [free[j] for j in _alike_columns(values[:, free], known)]
    # Beside an identifier of each row, one number and some labels are more likely a doctor and a hospital.
    measured = sum(len(np.unique(values[:, j])) >= _FEWEST_PATIENTS for j in alike)
    personal = measured > 1 or any(is_called(names[j], _TRAIT, _AGE) for j in alike)
    if alike and (personal or not any(map(is_unique, keys))):
        raise InputError(
            f"the rows seem to repeat patients: small groups of them are far more alike in "
            f"{quoted((names[j] for j in alike), 4)} than their other neighbours are; name the column "
            "that tells the patients apart with --subject (subject= in Python), which may give each row a "
            "label of its own, or name these columns in --keep if they describe something else"
        )


def _alike_columns(values: FloatArray, known: list[FloatArray]) -> list[int]:
    """The columns that show patients, from the first choice of matching columns that finds any."""
    n, p = values.shape
    if n < 3 * _FEWEST_PATIENTS or p < 3:
        return []
    ranks, distinct, unevenness = np.full((n, p), np.nan), np.zeros(p, int), np.zeros(p)
    for j, column in enumerate(values.T):
        seen = column[filled := np.isfinite(column)]
        distinct[j] = len(levels := np.unique(seen))
        if distinct[j] > 1:
            ranks[filled, j] = (centred := ranks_of(seen) - len(seen) / 2) / centred.std()
            unevenness[j] = np.median(np.diff(levels)) / np.diff(levels).min()  # 1 if rounding makes the ties
    measured = distinct >= _FEWEST_PATIENTS  # rows of a few genotypes or answers repeat by chance
    recurring = np.flatnonzero(measured & (distinct < 0.8 * np.isfinite(values).sum(axis=0)))
    rng = np.random.default_rng(0)

    def is_computed(j: int, others: list[int]) -> bool:
        """Whether a column's values recur only because it is a function of age, or a ratio, or the like."""
        rounded = (each for each in recurring[:30].tolist() if each != j and unevenness[each] < 1.01)
        source = next((each for each in rounded if _decides(ranks[:, each], ranks[:, j])), None)
        if source is not None and len(_match(ranks, [source], known, rng).carried) < 2:
            return True
        return len(others) <= 4 and _is_formula(values[:, j], values[:, others])

    # A patient's rows may be equal in some traits. Match on a measurement that recurs, such as an age, and
    # then also on the columns that go with it best.
    for k, j in enumerate(recurring[np.argsort(-unevenness[recurring], kind="stable")][:6].tolist()):
        chosen = [j]
        for _ in range(min(3, p - 2) if k < 3 and p <= 30 else 1):
            found = _match(ranks, chosen, known, rng)
            if (
                len(found.carried) >= 2
                and found.equal > 0.4
                and not is_computed(j, chosen[1:] + found.carried)
            ):
                return sorted(chosen + found.carried)
            chosen.append(int(np.argmin(found.near / found.far)))
    # Or they may be similar in all measurements. Match on most columns, and compare the rest as a whole.
    for _ in range(3 if measured.sum() >= 6 else 0):
        rest = rng.choice(np.flatnonzero(measured[:-1]), max(measured.sum() // 4, 2), replace=False)
        chosen = [j for j in np.argsort(-distinct).tolist() if j not in rest and j < p - 1]
        found = _match(ranks, chosen, known, rng)
        near, far, unrelated = (each[rest].sum() for each in (found.near, found.far, found.unrelated))
        clear = far - near > 6 * np.linalg.norm(found.error[rest])
        throughout = np.mean(found.near[rest] < 0.75 * found.far[rest]) > 0.5
        # In a small table, the later neighbours are not much closer than any row.
        abrupt = near / far < min(0.7, (far / unrelated) ** (3 if n > 150 else 6)) and far > unrelated / 2
        if clear and throughout and abrupt:
            return np.flatnonzero(measured[:-1]).tolist()
    return []


def _decides(source: FloatArray, result: FloatArray) -> bool:
    pairs = np.unique(np.nan_to_num(np.column_stack([source, result]), nan=9), axis=0)
    return len(pairs) == len(np.unique(pairs[:, 0]))


def _is_formula(result: FloatArray, terms: FloatArray) -> bool:
    """Whether a column is a weighted sum of others, or a product of their powers."""
    whole = np.column_stack([result, terms])
    whole = whole[np.isfinite(whole).all(axis=1)]
    for scaled in (whole, np.log(whole, out=np.zeros(whole.shape), where=whole > 0)) if len(whole) else ():
        centred = scaled - scaled.mean(axis=0)
        fitted = centred[:, 1:] @ np.linalg.lstsq(centred[:, 1:], centred[:, 0])[0]
        if (centred[:, 0] - fitted).var() < 0.01 * centred[:, 0].var():
            return True
    return False


class _Match(NamedTuple):
    """Each column's mean squared difference between rows that were matched on other columns."""

    near: FloatArray  # from the closest row; infinite in the matching columns
    far: FloatArray  # from later neighbours
    unrelated: FloatArray  # from any row
    error: FloatArray  # the standard error of far - near
    equal: float  # the share of the closest rows that are equal in the first matching column

    @property
    def carried(self) -> list[int]:
        """A column that is merely correlated with the matching ones grows less alike by degrees.

        A patient's trait is alike in the closest row, and then at once nearly as unlike as in any two rows.
        """
        gain = self.far - self.near
        abrupt = gain > np.maximum(
            2 * (self.unrelated - self.far), (4 if len(gain) <= 30 else 5) * self.error
        )
        return np.flatnonzero(abrupt & (self.near < 0.6 * self.far)).tolist()


def _match(ranks: FloatArray, chosen: list[int], known: list[FloatArray], rng: Rng) -> _Match:
    """Find each row's neighbours in the `chosen` columns, but for those that share a `known` code with it."""
    start = max(len(ranks) - _MOST_NEIGHBOURS, 0) // 2
    rows = rng.permutation(np.argsort(ranks[:, chosen[0]], kind="stable")[start : start + _MOST_NEIGHBOURS])
    ranks, m = ranks[rows], min(len(rows), _MOST_PAIRS)
    points = np.nan_to_num(ranks[:, chosen])
    distances = (points**2).sum(axis=1) - 2 * points[:m] @ points.T  # but for a constant in each row
    distances += 1e-9 * rng.random(distances.shape)  # to break ties
    for codes in (rows, *(each[rows] for each in known)):
        distances[codes[:m, None] == codes] = np.inf
    later = int(np.clip(len(rows) // _FEWEST_PATIENTS, 6, _LATER))
    neighbours = np.argpartition(distances, later + 4, axis=1)[:, : later + 5]
    neighbours = np.take_along_axis(neighbours, np.take_along_axis(distances, neighbours, 1).argsort(1), 1)

    closest = (ranks[:m] - ranks[neighbours[:, 0]]) ** 2
    further = np.mean([(ranks[:m] - ranks[each]) ** 2 for each in neighbours[:, later:].T], axis=0)
    usable = np.isfinite(closest + further)
    pairs = np.maximum(usable.sum(axis=0), 1)
    closest, further = np.where(usable, closest, 0), np.where(usable, further, 0)
    near, far = closest.sum(axis=0) / pairs, further.sum(axis=0) / pairs
    unrelated = 2 * np.ma.masked_invalid(ranks).var(axis=0).filled(0)
    error = np.sqrt(((further - closest) ** 2).sum(axis=0)) / pairs
    near[chosen] = near[far == 0] = np.inf
    equal = float((usable & (closest == 0))[:, chosen[0]].mean())
    return _Match(near, np.maximum(far, 1e-12), unrelated, error, equal)
