"""Telling a column in other units from one that only differs as cohorts do."""

from dataclasses import dataclass

import numpy as np

from knockbench.analysis.numbers import short_number
from knockbench.arrays import FloatArray
from knockbench.validation.variables import rounded

# Typical sizes must differ by this factor, or more if the values span orders of magnitude, and then by so
# many standard errors beyond it. Cohorts often differ by a factor of 2 or 3, and most units by 10 or more.
_LEAST_FACTOR, _SPREADS, _ERRORS = 4.0, 1.25, 3.0
_FEWEST = 30  # rows of the first cohort, to know that a kind of value does not occur
_STRAY = 0.25  # the share of new rows with such a value that shows another coding


@dataclass(frozen=True)
class Scale:
    """Where a column's values lay in the first cohort."""

    low: float  # the 1st percentile, or the least of a few values
    high: float
    rows: int
    is_flag: bool  # whether it held just two whole numbers
    log_size: float  # the median of log |value|, without zeros
    log_spread: float  # the standard deviation of the same
    nonzero: int

    @classmethod
    def of(cls, x: FloatArray) -> "Scale":
        """From a column (n,) with NaN in its gaps."""
        seen = x[~np.isnan(x)]
        values, logs = np.unique(seen), np.log(np.abs(seen[seen != 0]))
        is_flag = len(values) == 2 and not (values % 1).any()
        low, high = values if is_flag else rounded(np.quantile(seen, [0.01, 0.99]), seen)
        size, spread = (round(float(each(logs)), 2) if len(logs) else 0.0 for each in (np.median, np.std))
        return cls(float(low), float(high), len(seen), bool(is_flag), size, spread, len(logs))

    def conflict(self, x: FloatArray) -> str:
        """Why these new values (n,) are plainly on another scale; or nothing."""
        seen = x[~np.isnan(x)]
        if not len(seen):
            return ""
        first = f"{short_number(self.low)} to {short_number(self.high)} in the first table"
        ends = " to ".join(map(short_number, np.unique(np.quantile(seen, [0.01, 0.99], method="nearest"))))
        ranges, width = f"it runs from {ends} here, and from {first}", self.high - self.low
        if self.is_flag:  # a rare third value may be a second copy of an allele
            others = ~np.isin(seen, (self.low, self.high))
            recoded = others.mean() > _STRAY or (
                others.any() and not np.isin((self.low, self.high), seen).all()
            )
            return ranges if recoded and self.rows >= _FEWEST else ""
        # One patient may well be extreme, so few rows must be further out.
        reach = width * (1 + 4 / len(seen))
        if width and not self.low - reach <= np.median(seen) <= self.high + reach:
            return ranges
        # Negative values in a column that had none have been centred or logged.
        negative = np.sum(seen < -0.001 * width) > max(_STRAY * len(seen), 2)
        if negative and self.low >= 0 and self.rows >= _FEWEST:
            return ranges
        logs = np.log(np.abs(seen[seen != 0]))
        if not len(logs) or self.nonzero < 10:
            return ""
        error = 1.25 * self.log_spread * np.sqrt(1 / len(logs) + 1 / self.nonzero)  # of a median
        limit = max(np.log(_LEAST_FACTOR), _SPREADS * self.log_spread) + _ERRORS * error
        return ranges if abs(np.median(logs) - self.log_size) > limit else ""

    def is_exceeded(self, x: FloatArray) -> bool:
        """Whether most of these new values (n,) lie beyond the first cohort's; or for a flag, any."""
        beyond = np.sum((x < self.low) | (x > self.high))
        return bool(beyond > (0 if self.is_flag else np.sum(~np.isnan(x)) / 2))
