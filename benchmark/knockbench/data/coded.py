"""Variables as codes into tables of their distinct values.

A rearranged copy of a variable then needs only codes of its own: two bytes a value, or one for genotypes.
"""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.compiled import kernel
from knockbench.data.blocks import column_blocks
from knockbench.data.ranks import normal_scores, rank_range


@dataclass(frozen=True)
class Coded:
    """Variable j has the value `value[start[j] + code[j, i]]` in row i. Codes rise with the values."""

    code: IntArray  # (p, n)
    start: IntArray  # (p + 1,): where each variable's entries begin in the four tables below
    value: FloatArray
    count: IntArray  # of the rows with that value
    raw: FloatArray  # float32: the value, standardised
    score: FloatArray  # float32: its normal score, standardised

    @classmethod
    def of(cls, X: FloatArray, columns: IntArray | None = None) -> "Coded":
        """Some columns of X (n, any), by default all."""
        columns = np.arange(X.shape[1]) if columns is None else columns
        parts = [_block(X.T[columns[part]]) for part in column_blocks(len(X), len(columns))]
        code, sizes, *tables = (np.concatenate(each) for each in zip(*parts, strict=True))
        return cls(code, np.append(0, np.cumsum(sizes)), *tables)

    @property
    def sizes(self) -> IntArray:
        """How many distinct values each variable has."""
        return np.diff(self.start)

    def entries(self, j: int | np.integer) -> slice:
        """Variable j's part of the tables."""
        return slice(self.start[j], self.start[j + 1])

    def mean(self, table: FloatArray) -> FloatArray:
        """Each variable's mean over the rows, of a function that `table` gives for each distinct value."""
        return (
            np.add.reduceat(np.multiply(self.count, table, dtype=table.dtype), self.start[:-1])
            / self.code.shape[1]
        )


@kernel
def look_up(code: IntArray, variable: IntArray, table: FloatArray, start: IntArray) -> FloatArray:
    """Functions of variables, as (any, n). The k-th is of `variable[k]`, and its table is at `start[k]`."""
    values = np.empty((len(variable), code.shape[1]), table.dtype)
    for k in range(len(variable)):
        codes, entries, out = code[variable[k]], table[start[k] :], values[k]
        for i in range(len(out)):
            out[i] = entries[codes[i]]
    return values


def _block(variables: FloatArray) -> tuple[np.ndarray, ...]:
    """The codes of a few variables (any, n), their numbers of distinct values, and the four tables."""
    n = variables.shape[1]
    code, sizes, value, below, through = _tabulate(variables, *rank_range(variables))
    count = through - below
    raw, score = (_standardised(table, count, sizes) for table in (value, normal_scores(below, through, n)))
    return code.astype(np.min_scalar_type(sizes.max() - 1)), sizes, value, count, raw, score


@kernel
def _standardised(table: FloatArray, count: IntArray, sizes: IntArray) -> FloatArray:
    """Each variable's entries with mean 0 and mean square 1 over the rows; 0 if it is constant."""
    result, start = np.zeros(len(table), np.float32), 0
    for size in sizes:
        values, counts, out = table[start : start + size], count[start : start + size], result[start:]
        start += size
        rows = total = squares = 0.0
        for k in range(size):
            rows += counts[k]
            total += counts[k] * values[k]
        for k in range(size):
            squares += counts[k] * (values[k] - total / rows) ** 2
        for k in range(size if size > 1 else 0):
            out[k] = (values[k] - total / rows) / np.sqrt(squares / rows)
    return result


@kernel
def _tabulate(
    variables: FloatArray, below: IntArray, through: IntArray
) -> tuple[IntArray, IntArray, FloatArray, IntArray, IntArray]:
    """The codes, the sizes, and each distinct value with its `rank_range`."""
    p, n = variables.shape
    code, sizes, value = np.empty((p, n), np.int32), np.zeros(p, np.int64), np.empty(p * n)
    low, high, entry = np.empty(p * n, np.int32), np.empty(p * n, np.int32), 0
    row_at, code_at = np.empty(n, np.int32), np.empty(n, np.int32)
    for j in range(p):
        row_at[:] = -1
        for i in range(n):
            row_at[below[j, i]] = i
        for rank in range(n):
            i = row_at[rank]
            if i >= 0:
                value[entry], low[entry], high[entry] = variables[j, i], rank, through[j, i]
                code_at[rank] = sizes[j]
                sizes[j] += 1
                entry += 1
        for i in range(n):
            code[j, i] = code_at[below[j, i]]
    return code, sizes, value[:entry].copy(), low[:entry], high[:entry]
