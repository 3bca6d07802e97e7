"""What a method gives back: its selection, and its own account of how that was made."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from knockbench.arrays import FloatArray, IntArray


class Match(NamedTuple):
    """Correlations that show how well knockoffs imitate the data."""

    data: FloatArray  # (pairs,): of two variables
    mixed: FloatArray  # (pairs,): of the first with the second's knockoff
    knockoff: FloatArray  # (pairs,): of their two knockoffs
    own: FloatArray  # (columns,): of a variable with its own knockoff


class Term(NamedTuple):
    """One effect in a fitted model of the outcome."""

    columns: tuple[int, ...]  # one position, or the two of a product
    shape: str  # "line", "curve", "levels", "product", or "modifier" for a change in the treatment's effect
    inclusion: float  # its posterior probability


def _per_column(absent: float) -> Any:
    """A result with one value a column. A column that the method never saw gets `absent`."""
    return field(default=None, metadata={"absent": absent})


@dataclass(frozen=True, eq=False)
class Selection:
    """A method's answer. All but `selected` is optional.

    Parameters
    ----------
    selected : array of positions, or a mask of shape (p,)
        The columns that are reported on their own, or as members of their `groups`.
    scores : array of shape (p,)
        Larger is stronger.
    details : dict
        Anything else. It also shows `groups`, `p_values`, `least_fdr` and `stability`, where they are set.
    sets : list of arrays of positions
        Further findings, of which each says that at least one of its columns matters. They overlap neither
        one another nor `selected`.
    groups : array of shape (p,)
        Labels, if whole groups of columns were selected. A study then scores groups.
    p_values : array of shape (p,)
    least_fdr : array of shape (p,)
        The smallest target at which each column would be selected; 1 if there is none.
    stability : array of shape (p,)
        The share of independent draws that select each column.
    threshold : float
        The least score that is selected, where scores below its negative estimate the errors.
    match : Match
        How well the knockoffs imitate the data.
    terms : list of Term
        The effects in the method's own model of the outcome, the likeliest first.
    table_p_value : float
        That of a test that the columns, taken together, do not predict the outcome.
    remarks : list of str
        Sentences on what the fit did that a reader must know, such as a change of the outcome's scale.
    converged : bool
        False if a sampler stopped at its limit.
    """

    selected: IntArray
    scores: FloatArray | None = _per_column(0)
    details: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    sets: Sequence[IntArray] = ()
    groups: IntArray | None = _per_column(-1)
    p_values: FloatArray | None = _per_column(1)
    least_fdr: FloatArray | None = _per_column(1)
    stability: FloatArray | None = _per_column(0)
    threshold: float | None = None
    match: Match | None = None
    terms: Sequence[Term] = ()
    table_p_value: float | None = None
    remarks: Sequence[str] = ()
    converged: bool = True

    def __post_init__(self) -> None:
        shown = {name: getattr(self, name) for name in PER_COLUMN if name != "scores"}
        shown = {name: values for name, values in shown.items() if values is not None}
        object.__setattr__(self, "details", {**self.details, **shown})

    @property
    def findings(self) -> list[IntArray]:
        """Disjoint arrays of positions: each selected column or group, and then the `sets`."""
        labels = self.selected if self.groups is None else self.groups[self.selected]
        return [self.selected[labels == label] for label in dict.fromkeys(labels.tolist())] + list(self.sets)

    def among(self, p: int, columns: IntArray) -> "Selection":
        """The same answer in terms of p columns, of which the method saw those at the positions `columns`."""

        def spread(values: np.ndarray, absent: float) -> np.ndarray:
            full = np.full(p, absent, dtype=values.dtype)
            full[columns] = values
            return full

        known: dict[str, Any] = {
            name: spread(getattr(self, name), absent)
            for name, absent in PER_COLUMN.items()
            if getattr(self, name) is not None
        }
        details = {
            key: spread(value, 0) if isinstance(value, np.ndarray) and value.shape == columns.shape else value
            for key, value in self.details.items()
        }
        sets = [columns[members] for members in self.sets]
        terms = [term._replace(columns=tuple(columns[list(term.columns)].tolist())) for term in self.terms]
        selected = columns[self.selected]
        return replace(self, selected=selected, details=details, sets=sets, terms=terms, **known)


PER_COLUMN = {each.name: each.metadata["absent"] for each in fields(Selection) if each.metadata}


@dataclass(frozen=True)
class Account:
    """A method's own words for a report, about one selection as it was made.

    Parameters
    ----------
    procedure : list of str
        Sentences for a paper's methods section.
    guarantee : str
        What is known of the FDR, in one or two sentences.
    references : list of str
        The sources, as "Authors (year), journal".
    caveat : str
        A warning for the top of the report, if the FDR is not controlled.
    targets_fdr : bool
        Whether the target had any effect.
    conditional : bool
        Whether each variable was tested given all the others.
    probabilities : bool
        Whether each score is the probability that the variable matters.
    scores, stability : str
        What the scores mean, and what the stability does.
    nothing : str
        Why nothing was selected, for use if so.
    """

    procedure: Sequence[str]
    guarantee: str
    references: Sequence[str] = ()
    caveat: str = ""
    targets_fdr: bool = True
    conditional: bool = False
    scores: str = ""
    stability: str = ""
    nothing: str = "No variable had enough evidence for this method to keep it."
    probabilities: bool = False
