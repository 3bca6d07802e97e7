"""A user's files -> the `Dataset` of one analysis."""

from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from knockbench.errors import InputError
from knockbench.tables.apply.assembly import Dataset, predictors, read_variables
from knockbench.tables.apply.covariates import Covariates, coded, dummies
from knockbench.tables.apply.response import Response
from knockbench.tables.apply.rows import where
from knockbench.tables.formats.frames import with_keys
from knockbench.tables.names import find, given, matches, split_names, starred
from knockbench.tables.propose import joins, long
from knockbench.tables.propose.identifiers import is_unique, key_columns
from knockbench.tables.propose.missing import with_plink_codes
from knockbench.tables.propose.proposal import Proposal, propose
from knockbench.tables.request import Request
from knockbench.tables.schema import UNMATCHED, Entry, Schema
from knockbench.tables.table import Table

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


def load_dataset(request: Request, proposal: Proposal | None = None) -> Dataset:
    """Read, join and check the files; or go on from their `proposal`."""
    data = (proposal or propose_schema(request)).dataset()
    if not request.groups:
        return data
    from knockbench.tables.apply.groups import read_groups

    return replace(data, groups=read_groups(request.groups, data.covariates.names, data.notes))


def load_covariates(
    path: str | Path,
    id: str | None = None,
    drop: Sequence[str] = (),
    transpose: bool = False,
    transform: str | None = None,
    **options: Any,
) -> Covariates:
    """Every usable variable of a file. The arguments are the options of `knockbench select`."""
    request = Request(path, id=id, drop=drop, transpose=transpose, transform=transform, **options)
    saved = request.saved()
    others = {
        name: Entry("drop") for name, entry in saved.columns.items() if entry.role not in (None, "predictor")
    }
    found = _proposal(request, saved.updated(others))
    keys = [key for key in found.keys if found.schema.entry(key.name).role != "drop"]
    if any(map(is_unique, keys)):  # an audit plants its own outcome, so a patient's samples may stay
        keys = [key for key in keys if matches(key.name, given(id))]
    advice = "keep one row for each or, if this column is no identifier, use --drop"
    replace(found, keys=keys).check_keys(advice)
    notes = found.notes
    covariates = read_variables(
        found.table, found.schema, predictors(found.table, found.schema, notes), notes
    )[0]
    return replace(covariates, notes=notes)


def propose_schema(request: Request) -> Proposal:
    """Read the files, and decide all that the request leaves open."""
    saved = request.saved()
    if "outcome" not in request.role_names(saved):
        raise InputError("name the outcome with --outcome, or in the file for --schema")
    return _proposal(request, saved)


def _proposal(request: Request, saved: Schema) -> Proposal:
    notes: list[str] = []
    tables, saved = read_files(request, saved, notes)
    table, roles = tables[0], request.role_names(saved)
    known = [name for each in tables[::-1] for name in (*each.all_names, *each.set_aside)]
    sources = " or ".join(each.origin.source for each in tables)
    if not saved.options.get("names_from"):
        exempt = [*roles.values(), *request.keep, *request.adjust, *request.categorical, *saved.columns]
        long.check_not_long(table, given(request.id, roles.get("subject")), split_names(exempt, known))
    if request.id:
        find(request.id, list(dict.fromkeys(known)), sources)
    renamed = {new: old for each in tables for new, old in each.renamed.items()}
    stated = request.stated(saved, known, renamed, sources)
    aside = set(table.set_aside).difference(*(each.all_names for each in tables))
    for name in (name for name in aside if stated.columns.get(name, Entry("id")).role not in ("id", "drop")):
        raise InputError(f"{name!r} of {table.origin.source} has no single value for each sample")

    if (patterns := saved.options.get("columns")) and table.origin.unit != "column":
        stems = zip(table.names, starred(table.names, patterns, table.origin.source), strict=True)
        others = [name for name, stem in stems if not stem and not stated.columns.get(name, Entry()).role]
        stated = stated.updated({name: Entry("drop", reason=UNMATCHED) for name in others})
    outcome = stated.named("outcome") or ""
    if Path(request.table).suffix.lower() == ".bed" and not stated.named("event"):
        source = tables[-1] if outcome in tables[-1].all_names else table
        if outcome == "phenotype" or source is not table:
            sure = source is table or bool(matches("IID", source.names))
            entry = with_plink_codes(source.named(outcome), stated.entry(outcome), sure)
            stated = stated.updated({outcome: entry})
    return propose(joined(tables, stated, notes), stated, notes)


def read_files(
    request: Request, saved: Schema, notes: list[str], further: bool = False
) -> tuple[list[Table], Schema]:
    """The table and any outcome file, with the rows that are wanted, and a row for each sample.

    A `further` table need not have the columns by which the first one's rows were chosen.
    """
    from knockbench.tables.formats.files import Reading, read_table

    options, roles = saved.options, request.role_names(saved)
    id, conditions = options.get("id"), options.get("where", ())
    wanted = given(*roles.values(), *request.adjust, id, options.get("names_from"))
    others, samples = [], set()
    if request.outcome_file:
        other = read_table(request.outcome_file, Reading(decimal=options.get("decimal")), notes, wanted)
        others = [joins.with_compound_key(other, id)]
        samples = {label for key in key_columns(others[0], id) for label in key.labels}
    how = {field.name: options[field.name] for field in fields(Reading) if field.name in options}
    how["drop"] = [*request.drop, *saved.all_named("drop")]
    table = joins.with_compound_key(read_table(request.table, Reading(**how), notes, wanted, samples), id)
    known = list(dict.fromkeys(name for each in (table, *others) for name in each.all_names))
    for condition in request.where if further else conditions:
        find(condition.partition("=")[0], known, " or ".join(each.origin.source for each in (table, *others)))
    table, *others = where([table, *others], conditions, notes)
    if options.get("names_from"):
        table, absent = long.widened(table, options, given(id), notes)
        saved = replace(saved, options={**options, "absent": absent})
    tables = [table, *others]
    for name in given(roles.get("subject"), roles.get("strata")):
        tables = [joins.with_compound_key(each, name) for each in tables]
    return tables, saved


def joined(tables: list[Table], stated: Schema, notes: list[str]) -> Table:
    """The table, with those columns of any outcome file that the schema names."""
    if len(tables) == 1:
        return tables[0]
    keys = stated.all_named("id")
    left, right = (with_keys(each, [name for name in keys if name in each.all_names]) for each in tables)
    named = [
        name for name in right.all_names if stated.columns.get(name, Entry("drop")).role not in ("id", "drop")
    ]
    # A predictor comes from the outcome file only if the table lacks it.
    used = [
        name
        for name in named
        if stated.entry(name).role not in (None, "predictor") or name not in left.places
    ]
    id, subject = stated.options.get("id"), stated.named("subject")
    return joins.join(left, right, list(map(right.named, used)), id, subject, notes)
