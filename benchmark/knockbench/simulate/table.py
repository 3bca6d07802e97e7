"""Covariates from a user's own table."""

from dataclasses import dataclass, field
from functools import cached_property

from knockbench.arrays import Rng
from knockbench.checks import check_choice, check_count
from knockbench.covariates.imputation import completed
from knockbench.data.design import Design
from knockbench.data.units import find_units
from knockbench.errors import InputError
from knockbench.simulate.covariates import Drawn
from knockbench.simulate.public import some
from knockbench.tables.dataset import Covariates, load_covariates


@dataclass(frozen=True)
class Table(Drawn):
    """A table's variables; or, anew for each replication, a random `n` of its rows and `p` of its columns.

    Only the first of a set of duplicate columns is kept, since no method could tell which holds a signal.
    Gaps are filled in first, and the signals planted in the filled values.

    Parameters
    ----------
    path : str
    id, drop, transpose, header_row, missing, transform, decimal
        As the options of `knockbench select`.
    only : list of str
        As its `--columns`.
    n, p : int, optional
    """

    path: str
    id: str | None = None
    drop: list[str] = field(default_factory=list)
    transpose: bool = False
    n: int | None = None
    p: int | None = None
    header_row: int | None = None
    only: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    transform: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("transpose", self.transpose, (False, True))
        for name, least, most in zip(("n", "p"), (2, 1), self._whole.X.shape, strict=True):
            if (size := getattr(self, name)) is not None:
                check_count(name, size, least)
                if size > most:
                    raise InputError(f"{name} = {size} is more than the table's {most}")

    @property
    def columns(self) -> int:
        """How many columns a draw has."""
        return self.p or self._whole.X.shape[1]

    @property
    def notes(self) -> list[str]:
        """What was read, dropped or changed."""
        n, p = self._whole.X.shape
        duplicates = self._file.X.shape[1] - p
        left_out = [f"Left out {duplicates} columns that duplicate another."] if duplicates else []
        return [*self._file.notes, *left_out, f"Signals are planted in {n:,} rows x {p:,} variables."]

    @cached_property
    def _file(self) -> Covariates:
        return load_covariates(
            self.path,
            self.id,
            self.drop,
            self.transpose,
            self.transform,
            header_row=self.header_row,
            columns=self.only,
            missing=self.missing,
            decimal=self.decimal,
        )

    @cached_property
    def _whole(self) -> Design:
        categorical = self._file.categorical
        X = completed(Design(self._file.X, categorical)).X
        return Design(X, categorical).take(columns=find_units(X, categorical, None).kept)

    def _draw(self, rng: Rng) -> Design:
        n, p = self._whole.X.shape
        return self._whole.take(some("n", self.n, n, rng), some("p", self.p, p, rng))
