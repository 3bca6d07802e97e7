"""A user's files -> the variables, outcome, adjustment, treatment and groups of one analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knockbench.arrays import FloatArray, IntArray
from knockbench.data.design import Design
from knockbench.errors import InputError
from knockbench.tables import columns, identifiers, leaks
from knockbench.tables.covariates import impute, named_columns, variables
from knockbench.tables.frames import Covariates, check_rows, dummies, group_codes, has_levels
from knockbench.tables.groups import read_groups
from knockbench.tables.names import counted, find, matches, quoted, split_names
from knockbench.tables.responses import Response, read_response
from knockbench.tables.table import Table, read_table

Place = tuple[int, int]  # which table, and which of its columns


@dataclass(frozen=True)
class Request:
    """The files and columns of an analysis, as `knockbench select` names them."""

    table: str | Path
    outcome: str
    event: str | None = None
    outcome_file: str | Path | None = None
    id: str | None = None
    drop: Sequence[str] = ()
    transpose: bool = False
    adjust: Sequence[str] = ()
    treatment: str | None = None
    groups: str | Path | None = None  # a file
    categorical: Sequence[str] = ()
    outcome_type: str | None = None
    event_value: Sequence[str] = ()


@dataclass(frozen=True)
class Dataset:
    """Everything that a method needs, row for row."""

    covariates: Covariates
    response: Response
    adjust: Covariates | None
    treatment: Covariates | None  # one column of 0 and 1, with the arms' labels
    groups: list[str | None] | None
    notes: list[str]  # what was dropped or changed
    warnings: list[str]  # what the user should check

    @property
    def design(self) -> Design:
        """All but the outcome, as a method takes it."""
        return Design(
            self.covariates.X,
            categorical=self.covariates.categorical,
            groups=None if self.groups is None else group_codes(self.groups),
            adjust=dummies(self.adjust) if self.adjust else None,
            treatment=self.treatment.X[:, 0] if self.treatment else None,
        )


def load_dataset(request: Request) -> Dataset:
    """Read, join and check the files. Only rows with an outcome, and a treatment if one is named, remain."""
    wanted = [
        name
        for name in (request.outcome, request.event, request.id, request.treatment, *request.adjust)
        if name
    ]
    tables = [read_table(request.table, request.transpose, wanted, request.id, request.drop)]
    if request.outcome_file:
        tables.append(read_table(request.outcome_file, wanted=wanted))
    notes = [note for table in tables for note in table.notes]
    every_name = [name for table in tables for name in (*table.names, *table.set_aside)]

    def places(entries: Sequence[str]) -> list[Place]:
        names = [name for entry in entries for name in split_names(entry, every_name)]
        return list(dict.fromkeys(_locate(tables, name) for name in names))

    outcome = _locate(tables, request.outcome)
    event, treatment = (
        _locate(tables, name) if name else None for name in (request.event, request.treatment)
    )
    required = [place for place in (outcome, event, treatment) if place]
    adjust, labelled = places(request.adjust), places(request.categorical)
    roles = [*required, *adjust]
    if twice := [tables[t].names[j] for t, j in roles if roles.count((t, j)) > 1]:
        raise InputError(f"{twice[0]!r} can be only one of the outcome, event, treatment and adjustment")
    # A column with a role is no predictor, even where both files have it.
    taken = [j for t, k in roles for j in matches(tables[t].names[k], tables[0].names)]
    drops = [name for entry in request.drop for name in split_names(entry, every_name)]
    dropped = named_columns(tables[0], [name for name in drops if _in_first(tables, name)])
    if asked := [tables[0].names[j] for j in dropped if j not in taken]:
        notes.append(f"left out {counted(len(asked), 'column')} as asked: {quoted(asked)}")

    excepted = [[j for t, j in [*roles, *labelled] if t == which] for which in range(len(tables))]
    labels, rows = _match_rows(tables, request, excepted, dropped, notes)
    rows = _complete_rows(tables, rows, required, event, notes)
    tables = [table.take(kept) for table, kept in zip(tables, rows, strict=True)]
    check_rows(len(rows[0]), notes)

    response = read_response(
        (tables[outcome[0]], outcome[1]),
        (tables[event[0]], event[1]) if event else None,
        request.outcome_type,
        request.event_value,
        notes,
    )
    leaking = _leaking(tables[0], response, [*taken, *dropped, *labels], notes)
    coded = [j for t, j in labelled if t == 0]
    covariates = variables(tables[0], [*taken, *dropped, *leaking], labels, coded)
    notes += covariates.notes
    arms = _treatment(tables, treatment, notes) if treatment else None
    if arms and (revealing := leaks.revealing_arm(covariates, arms.X[:, 0])):
        names = quoted(covariates.names[j] for j in revealing)
        notes.append(f"left out {counted(len(revealing), 'column')} that the arm can be read from: {names}")
        covariates = covariates.take([j for j in range(len(covariates.names)) if j not in revealing])
    adjusted = _adjustment(tables, adjust, labelled, notes) if adjust else None
    groups = read_groups(request.groups, covariates.names, notes) if request.groups else None
    return Dataset(covariates, response, adjusted, arms, groups, notes, _warnings(covariates, response))


def _locate(tables: Sequence[Table], name: str) -> Place:
    """Where a named column is. An exact spelling comes first, and then the outcome file."""
    holders = [t for t, table in enumerate(tables) if name in table.names]
    holders = holders or [t for t, table in enumerate(tables) if matches(name, table.names)]
    if not holders:
        sources = " or ".join(table.source for table in tables)
        find(name, [other for table in tables[::-1] for other in table.names], sources)
    return holders[-1], tables[holders[-1]].find(name)


def _in_first(tables: Sequence[Table], name: str) -> bool:
    return bool(matches(name, [*tables[0].names, *tables[0].set_aside])) or _locate(tables, name)[0] == 0


def _match_rows(
    tables: Sequence[Table], request: Request, excepted: list[list[int]], dropped: list[int], notes: list[str]
) -> tuple[list[int], list[IntArray]]:
    """The first table's identifier columns, and each table's rows in matching order."""
    table, name = tables[0], request.id
    keys = [each.find(name) if name and matches(name, each.names) else None for each in tables]
    if name and keys.count(None) == len(keys) and not matches(name, table.set_aside):
        _locate(tables, name)
    if any(key in used for key, used in zip(keys, excepted, strict=True)):
        raise InputError(f"{name!r} cannot be both the identifier and a variable")
    if len(tables) == 1:
        labels = identifiers.find_identifiers(table, keys[0], [*excepted[0], *dropped])
        notes += identifiers.check_unique(table, labels, keys[0])
        return labels, [np.arange(len(table.numbers))]

    found = [identifiers.find_identifiers(tables[t], keys[t], excepted[t]) for t in (0, 1)]
    left, right = (
        found[t][:1]
        if keys[t] is not None
        else identifiers.join_keys(tables[t], found[t], tables[1 - t], excepted[t])
        for t in (0, 1)
    )
    join = identifiers.join(table, left, tables[1], right)
    notes += join.notes
    used = [*excepted[1], *found[1], *right]
    if unused := [name for k, name in enumerate(tables[1].names) if name and k not in used]:
        notes.append(
            f"did not use {counted(len(unused), 'other column')} of {tables[1].source}: {quoted(unused)}"
        )
    return list(dict.fromkeys([*found[0], *left])), [join.left, join.right]


def _complete_rows(
    tables: Sequence[Table],
    rows: list[IntArray],
    required: list[Place],
    event: Place | None,
    notes: list[str],
) -> list[IntArray]:
    complete = np.ones(len(rows[0]), dtype=bool)
    for t, j in required:
        present, name = tables[t].filled[rows[t], j], tables[t].names[j]
        if not present.any():
            raise InputError(f"{name!r} is missing in every row")
        if absent := (complete & ~present).sum():
            notes.append(f"left out {counted(absent, 'row')} with a missing value of {name!r}")
        complete &= present
    if event:
        texts = np.array(tables[event[0]].texts(event[1]), dtype=object)[rows[event[0]]]
        statuses, counts = np.unique([text for text in texts[~complete] if text], return_counts=True)
        left = set(texts[complete])
        if len(left) == 1 and (lost := [status for status in statuses[counts >= 5] if status not in left]):
            name = tables[required[0][0]].names[required[0][1]]
            raise InputError(
                f"{name!r} is missing in every row whose status is {quoted(lost)}; a survival time must "
                "hold both the time of each event and the last follow-up of each censored row"
            )
    return [kept[complete] for kept in rows]


def _leaking(table: Table, response: Response, gone: list[int], notes: list[str]) -> list[int]:
    found = sorted({j for part in response.outcome.parts for j in leaks.restating(table, part)} - set(gone))
    if found:
        names = quoted(table.names[j] for j in found)
        notes.append(f"left out {counted(len(found), 'column')} restating the outcome: {names}")
    return found


def _treatment(tables: Sequence[Table], place: Place, notes: list[str]) -> Covariates:
    table, j = tables[place[0]], place[1]
    codes, arms = columns.read_column(table, j, notes, labelled=True)
    if len(arms) != 2:
        raise InputError(f"the treatment {table.names[j]!r} must have two arms, but holds {quoted(arms)}")
    return Covariates(codes[:, None], [table.names[j]], np.array([False]), {0: arms})


def _adjustment(
    tables: Sequence[Table], places: list[Place], labelled: list[Place], notes: list[str]
) -> Covariates:
    values: list[FloatArray] = []
    names, levels = [tables[t].names[j] for t, j in places], {}
    for k, (t, j) in enumerate(places):
        table, coded = tables[t], (t, j) in labelled
        if not table.filled[:, j].any():
            raise InputError(f"cannot adjust for {names[k]!r}: it is missing in every row")
        if not coded and table.has_words[j] and columns.is_free_text(table, j):
            raise InputError(f"cannot adjust for {names[k]!r}: it has too many different labels")
        column, labels = columns.read_column(table, j, notes, coded, ", or name the column in --categorical")
        values.append(column)
        if labels:
            levels[k] = labels
        if np.nanmin(column) == np.nanmax(column):
            notes.append(f"{names[k]!r} is constant, so adjusting for it changes nothing")
    adjusted = Covariates(np.column_stack(values), names, has_levels(levels, len(places)), levels)
    notes += impute(adjusted)
    return adjusted


def _warnings(covariates: Covariates, response: Response) -> list[str]:
    suspects = leaks.follow_up_names(covariates.names)
    if not suspects:
        return []
    advice = "use --drop for anything measured after baseline"
    if not (response.outcome.is_classes or response.outcome.is_timed):
        advice += f", and --event if {response.name!r} is a survival time"
    return [f"some variables have the names of endpoints ({quoted(suspects)}): {advice}"]
