"""A user's files -> the `Dataset` of one analysis."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from knockbench.errors import InputError
from knockbench.tables import columns, identifiers, leaks, repeats
from knockbench.tables.covariates import IDENTIFIERS, load_covariates, positions, unusable
from knockbench.tables.files import Reading, read_table
from knockbench.tables.frames import Covariates, coded, dummies
from knockbench.tables.groups import read_groups
from knockbench.tables.names import check_names, counted, given, is_called, matches, quoted, split_names
from knockbench.tables.responses import Response, read_response, read_survival
from knockbench.tables.roles import Dataset, Roles, assemble, check_rows
from knockbench.tables.table import Column, Table

__all__ = [
    "Covariates",
    "Dataset",
    "Request",
    "Response",
    "coded",
    "dummies",
    "load_covariates",
    "load_dataset",
]

_ENTRY = re.compile(r"(left |delayed )?entry( time)?|t ?start|start( time)?|time ?0")


@dataclass(frozen=True)
class Request(Reading):
    """The files and columns of an analysis. Each field is the option of `knockbench select` of that name."""

    table: str | Path
    outcome: str
    event: str | None = None
    outcome_file: str | Path | None = None
    adjust: Sequence[str] = ()
    treatment: str | None = None
    groups: str | Path | None = None  # a file
    categorical: Sequence[str] = ()
    outcome_type: str | None = None
    event_value: Sequence[str] = ()
    censor_time: str | None = None
    entry: str | None = None
    subject: str | None = None
    strata: str | None = None
    transform: str | None = None

    @property
    def required(self) -> list[str]:
        """The columns without which a row is left out."""
        return given(self.outcome, self.event, self.entry, self.treatment, self.subject, self.strata)


def load_dataset(request: Request) -> Dataset:
    """Read, join and check the files. Only rows with a value in each `required` column remain."""
    notes: list[str] = []
    table, request = _joined(request, notes)
    if request.censor_time:
        table, request = _with_censoring(table, request, notes)
    table = _complete_rows(table, request, notes)
    if not request.subject:
        table = _independent_rows(table, request, notes)
    check_rows(len(table.numbers), notes)

    # A column with a role is no predictor, even where both files have it.
    taken = positions(table, given(*request.required, *request.adjust, request.censor_time))
    gone = {*taken, *table.unwanted}
    if asked := [j for j in positions(table, request.drop) if j not in gone]:
        notes.append(
            f"left out {counted(len(asked), 'column')} as asked: {quoted(table.names[j] for j in asked)}"
        )
    gone.update(asked)
    response, categorical = _response(table, request, gone, notes), positions(table, request.categorical)
    reasons = unusable(table, gone, categorical)
    leaking = {j: why for j, why in leaks.leaking(table, response.outcome).items() if j not in gone}
    reasons |= leaking
    reasons |= {j: IDENTIFIERS for j in positions(table, given(request.id)) if j not in gone}
    roles = _roles(table, request)
    data, _ = assemble(table, response, roles, gone, reasons, categorical, request.transform, notes)
    groups = read_groups(request.groups, data.covariates.names, notes) if request.groups else None
    parts = positions(table, given(request.outcome, request.event, request.entry, request.censor_time))
    keys = filter(identifiers.is_unique, identifiers.key_columns(table, request.id))
    data = replace(data, identifiers=next((key.labels.tolist() for key in keys), None))
    return replace(data, groups=groups, of_outcome=[table.names[j] for j in [*parts, *leaking]])


def _roles(table: Table, request: Request) -> Roles:
    adjust = []
    for column in map(table.named, request.adjust):
        marked = any(matches(name, [column.name]) for name in request.categorical)
        adjust.append(replace(column, kind="category") if marked else column)
    names = request.treatment, request.subject, request.strata
    return Roles(adjust, *(table.named(name) if name else None for name in names))


def _joined(request: Request, notes: list[str]) -> tuple[Table, Request]:
    """The table with the columns that are named of the outcome file, and the request with its lists split."""
    wanted = given(*request.required, *request.adjust, request.id, request.censor_time)
    other, samples = None, set()
    if request.outcome_file:
        how = Reading(missing=request.missing, decimal=request.decimal)
        other = read_table(request.outcome_file, how, notes, wanted)
        samples = {label for key in identifiers.key_columns(other, request.id) for label in key.labels}
    table = read_table(request.table, request, notes, wanted, samples)

    tables = [other, table] if other else [table]
    known = [name for each in tables for name in (*each.all_names, *each.set_aside)]
    adjust, categorical, drop = (
        split_names(each, known) for each in (request.adjust, request.categorical, request.drop)
    )
    roles = given(*request.required, *adjust, request.censor_time)
    sources = " or ".join(each.origin.source for each in tables[::-1])
    check_names(given(*roles, *categorical, *drop, request.id), known, sources)
    # The subject may well be the identifier too, or the stratum, as in matched pairs.
    claims = [known[matches(name, known)[0]] for name in given(*roles, request.id)]
    if request.subject and matches(request.subject, given(request.id, request.strata)):
        claims.remove(known[matches(request.subject, known)[0]])
    for name in (name for name in claims if claims.count(name) > 1):
        raise InputError(f"{name!r} can be only one of the identifier, outcome, event, adjustment and so on")
    if other:
        # An exact spelling comes first, and then the outcome file.
        used = [other.named(name) for name in roles if matches(name, known)[0] < len(other.all_names)]
        table = identifiers.join(table, other, used, request.id, request.subject, notes)
    return table, replace(request, adjust=adjust, categorical=categorical, drop=drop)


def _with_censoring(table: Table, request: Request, notes: list[str]) -> tuple[Table, Request]:
    """The table with the censoring time where the outcome has none. Without --event, that censors a row."""
    time, last = table.named(request.outcome), table.named(request.censor_time or "")
    merged = np.where(time.filled, columns.read_numbers(time), columns.read_numbers(last))
    rows = counted((last.filled & ~time.filled).sum(), "row")
    notes.append(f"took the time from {last.name!r} in {rows} without {time.name!r}")
    event = Column(f"{time.name} is given", time.filled.astype(float), time.origin)
    table = replace(table, extras=[Column(time.name, merged, time.origin), event, *table.extras])
    return table, replace(request, event=request.event or event.name)


def _complete_rows(table: Table, request: Request, notes: list[str]) -> Table:
    complete = np.ones(len(table.numbers), dtype=bool)
    for column in map(table.named, request.required):
        if not column.filled.any():
            raise InputError(f"{column.name!r} is missing in every row")
        if absent := (complete & ~column.filled).sum():
            notes.append(f"left out {counted(absent, 'row')} with a missing value of {column.name!r}")
        complete &= column.filled
    if request.event:
        statuses = table.named(request.event).labels
        lost, left = Counter(filter(None, statuses[~complete])), set(statuses[complete])
        missed = [status for status in lost if lost[status] >= 5 and status not in left]
        if len(left) == 1 and missed:
            raise InputError(
                f"{request.outcome!r} is missing in every row whose status is {quoted(missed)}; "
                "name the column that holds the last follow-up of the censored rows with --censor-time"
            )
    if request.entry:
        late = complete & (table.named(request.entry).numbers >= table.named(request.outcome).numbers)
        if late.any():
            notes.append(
                f"left out {counted(late.sum(), 'row')} that {request.entry!r} leaves no time at risk"
            )
        complete &= ~late
    return table.take(np.flatnonzero(complete))


def _independent_rows(table: Table, request: Request, notes: list[str]) -> Table:
    """One sample of each TCGA patient. Other identifiers that repeat are an error."""
    keys = identifiers.key_columns(table, request.id)
    if (rows := repeats.tumour_samples(keys, notes)) is not None:
        table, keys = table.take(rows), [key.take(rows) for key in keys]
    roles = [*request.required, *request.adjust, *request.categorical]
    repeats.check_identifiers([key for key in keys if not matches(key.name, roles)], request.id, request.drop)
    return table


def _response(table: Table, request: Request, gone: set[int], notes: list[str]) -> Response:
    outcome = table.named(request.outcome)
    if not request.event and not request.entry:
        return read_response(outcome, request.outcome_type, request.event_value, notes)
    if not request.event or request.outcome_type not in (None, "survival"):
        raise InputError(
            "--event and --entry go with a survival outcome, and a survival outcome needs --event"
        )
    for j, name in enumerate(table.names):
        suspect = not request.entry and j not in gone and is_called(name, _ENTRY)
        if suspect and table.numbers[:, j].any() and (table.numbers[:, j] <= outcome.numbers).all():
            raise InputError(
                f"{name!r} looks like the time at which each row enters; name it in --entry or --drop"
            )
    entry = table.named(request.entry) if request.entry else None
    return read_survival(outcome, table.named(request.event), entry, request.event_value, notes)
