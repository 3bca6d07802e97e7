"""A basis for each column: cubic B-splines, straight lines, dummies or bins, all in one sparse form.

A column's range is cut into cells. In cell c only the basis functions c to c + 3 are non-zero, and each is a
cubic in the position t within the cell. So a row needs just its cell and its position.
"""

from typing import NamedTuple

import numpy as np

from knockbench.arrays import BoolArray, FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.blocks import column_blocks

PLAIN, PENALISED, STUMP = range(3)  # how a basis is fitted
EQUAL_CELLS = 21  # mboost's 20 interior knots
QUANTILE_CELLS = 7  # gives the ten basis functions of the screening step
STUMP_CELLS = 256  # cuts under half a percent of the rows apart, as in histogram boosting
DEGREES_OF_FREEDOM = 4  # of a P-spline, as in mboost. A column with no more values than this gets dummies.

# Row a holds the coefficients of 1, t, t^2 and t^3 in the cell's function a.
_DUMMY, _LINE = np.diag([1.0, 0, 0, 0]), np.diag([1.0, 1, 0, 0])
_UNIFORM = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


class Bases(NamedTuple):
    """The bases of p columns. Column j owns the slots start[j]:start[j + 1], three more than its cells."""

    cell: IntArray  # (p, n)
    position: FloatArray  # (p, n), from 0 to 1
    kind: IntArray  # (p,)
    start: IntArray  # (p + 1,)
    piece: IntArray  # (slots,): which of `pieces` holds in each cell
    pieces: FloatArray  # (any, 4, 4)


def learner_bases(X: FloatArray, learner: str, categorical: BoolArray | None = None) -> Bases:
    """Boosting's bases: equidistant splines as in mboost's `bbs`, lines, or the bins of a stump."""
    columns = np.ascontiguousarray(X.T, dtype=float)
    ends, levels = _quantiles(columns, 1)
    coded = levels <= (DEGREES_OF_FREEDOM if learner == "spline" else 1)
    if categorical is not None:
        coded |= categorical
    cell, position = np.zeros(columns.shape, np.uint32), np.zeros(columns.shape, np.float32)
    count = EQUAL_CELLS if learner == "spline" else 1
    cells = np.full(len(columns), count)
    if learner == "tree":
        for j in np.flatnonzero(~coded):
            edges = np.unique(columns[j])
            if len(edges) > STUMP_CELLS:
                edges = np.unique(np.quantile(columns[j], np.linspace(0, 1, STUMP_CELLS), method="nearest"))
            cell[j], cells[j] = np.searchsorted(edges, columns[j]), len(edges)
    else:
        width = np.where(coded, np.inf, (ends[:, 1] - ends[:, 0]) / count)
        for block in column_blocks(*X.shape):
            place = (columns[block] - ends[block, :1]) / width[block, None]
            cell[block] = np.minimum(place.astype(np.uint32), count - 1)
            position[block] = place - cell[block]
    kind = np.where(coded, PLAIN, {"spline": PENALISED, "linear": PLAIN, "tree": STUMP}[learner])
    start = _code_levels(columns, coded, cell, cells)
    pieces = np.stack([_DUMMY, {"spline": _UNIFORM, "linear": _LINE, "tree": _DUMMY}[learner]])
    return Bases(cell, position, kind, start, np.repeat(~coded, cells + 3).astype(np.intp), pieces)


def quantile_bases(X: FloatArray, categorical: BoolArray | None = None) -> Bases:
    """Cubic B-splines with interior knots at the quantiles 1/7 to 6/7. Tied knots count once."""
    columns = np.ascontiguousarray(X.T, dtype=float)
    knots, levels = _quantiles(columns, QUANTILE_CELLS)
    coded = levels <= QUANTILE_CELLS + 3
    if categorical is not None:
        coded |= categorical
    cell, position = np.zeros(columns.shape, np.uint32), np.zeros(columns.shape, np.float32)
    pieces = np.zeros((1 + len(columns) * QUANTILE_CELLS, 4, 4))
    pieces[0] = _DUMMY
    cells = _cut_at_knots(columns, knots, coded, cell, position, pieces[1:])
    start = _code_levels(columns, coded, cell, cells)
    owner = np.repeat(np.arange(len(columns)), cells + 3)
    piece = np.where(coded[owner], 0, 1 + owner * QUANTILE_CELLS + np.arange(len(owner)) - start[owner])
    return Bases(cell, position, np.full(len(columns), PLAIN), start, piece, pieces)


def _quantiles(columns: FloatArray, parts: int) -> tuple[FloatArray, IntArray]:
    """For each of `columns` (p, n): its quantiles at 0, 1 / parts, ..., 1, and how many values it takes."""
    p, n = columns.shape
    rank = np.arange(parts + 1) * (n - 1) / parts
    quantiles, levels = np.empty((p, parts + 1)), np.empty(p, np.intp)
    for block in column_blocks(n, p):
        ordered = np.sort(columns[block], axis=1)
        below, above = ordered[:, np.floor(rank).astype(int)], ordered[:, np.ceil(rank).astype(int)]
        quantiles[block] = below + rank % 1 * (above - below)
        levels[block] = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    return quantiles, levels


def _code_levels(columns: FloatArray, coded: BoolArray, cell: IntArray, cells: IntArray) -> IntArray:
    """Give each level of the `coded` columns its own cell, and return where each column's slots start."""
    for j in np.flatnonzero(coded):
        values = np.unique(columns[j])
        cell[j], cells[j] = np.searchsorted(values, columns[j]), len(values)
    return np.append(0, np.cumsum(cells + 3))


@kernel
def _cut_at_knots(
    columns: FloatArray,
    knots: FloatArray,
    coded: BoolArray,
    cell: IntArray,
    position: FloatArray,
    pieces: FloatArray,
) -> IntArray:
    """Fill in the rows' cells and positions and the cells' polynomials. Returns the numbers of cells."""
    cells, padded = np.empty(len(columns), np.intp), np.empty(QUANTILE_CELLS + 7)
    for j in range(len(columns)):
        if coded[j]:
            continue
        count = 0
        for k in range(4):
            padded[k] = knots[j, 0]
        for k in range(1, QUANTILE_CELLS + 1):
            if knots[j, k] > padded[count + 3]:
                count += 1
                for later in range(count + 3, len(padded)):
                    padded[later] = knots[j, k]
        cells[j] = count
        for k in range(1, count):
            knot = padded[k + 3]
            for i in range(columns.shape[1]):
                cell[j, i] += columns[j, i] >= knot
        for i in range(columns.shape[1]):
            c = cell[j, i] + 3
            position[j, i] = (columns[j, i] - padded[c]) / (padded[c + 1] - padded[c])
        for c in range(count):  # de Boor's recursion, on polynomials in t
            piece, left = pieces[j * QUANTILE_CELLS + c], padded[c + 3]
            piece[0, 0], width = 1.0, padded[c + 4] - left
            for degree in range(1, 4):
                for a in range(degree - 1, -1, -1):
                    low, high = padded[c + 4 + a - degree], padded[c + 4 + a]
                    level, slope = (left - low) / (high - low), width / (high - low)
                    for power in range(3, -1, -1):
                        rising = level * piece[a, power] + (slope * piece[a, power - 1] if power else 0.0)
                        piece[a + 1, power] += rising
                        piece[a, power] -= rising
    return cells
