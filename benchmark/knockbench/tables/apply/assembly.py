"""`Dataset`: a table's columns in the roles that its schema gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from knockbench.arrays import IntArray
from knockbench.data.design import Design
from knockbench.errors import InputError
from knockbench.tables.apply.covariates import Covariates, coded, dummies, factor, read_covariates
from knockbench.tables.apply.response import Response, read_response
from knockbench.tables.apply.transforms import log_depths, transformed
from knockbench.tables.names import counted, quoted
from knockbench.tables.schema import Schema
from knockbench.tables.table import Column, Table

LOG_DEPTH = "log depth"


@dataclass(frozen=True)
class Dataset:
    """Everything that a method needs, row for row."""

    covariates: Covariates
    response: Response
    adjust: Covariates | None
    treatment: Covariates | None  # one column of codes, with the arms' labels; 0 is the control
    groups: Sequence[Any] | None  # each variable's label, or None if it stands alone
    notes: list[str]  # what was dropped or changed
    warnings: list[str]  # what the user should check
    subject: Covariates | None = None  # as the treatment
    strata: Covariates | None = None  # likewise
    transform: str | None = None
    of_outcome: Sequence[str] = ()  # the table's columns that hold the outcome, or give it away
    labels: Mapping[str, str] = field(default_factory=dict)  # by a column's name, if it has one
    units: Mapping[str, str] = field(default_factory=dict)  # likewise
    references: Mapping[str, str] = field(default_factory=dict)  # each category's reference level
    identifiers: Sequence[str] | None = None  # one label a row
    lines: IntArray | None = None  # (n,): each row's place in the user's file
    line_unit: str = "row"  # what `lines` counts: "line", "row", "column" or "position"
    schema: Schema = field(default_factory=Schema)

    @property
    def design(self) -> Design:
        """All but the outcome, as a method takes it."""
        roles = {"treatment": self.treatment, "subject": self.subject, "strata": self.strata}
        codes: dict[str, Any] = {name: given.X[:, 0] for name, given in roles.items() if given}
        return Design(
            self.covariates.X,
            categorical=self.covariates.categorical,
            groups=None if self.groups is None else _group_codes(self.groups),
            adjust=dummies(self.adjust) if self.adjust else None,
            **codes,
        )

    @property
    def adjust_coding(self) -> list[str]:
        """How each adjuster enters, as in "'centre' as 12 categories"."""
        if self.adjust is None:
            return []
        ways = {j: f"{len(labels):,} categories" for j, labels in self.adjust.levels.items()}
        for j, values in enumerate(self.adjust.X.T):
            if j not in ways and len(np.unique(values[np.isfinite(values)])) == 2:
                ways[j] = "2 categories"
        return [f"{name!r} as {ways.get(j, 'a curve')}" for j, name in enumerate(self.adjust.names)]


def assemble(table: Table, schema: Schema, notes: list[str]) -> Dataset:
    """The data set of a table that is cleared of missing codes, and has only complete rows."""
    response = read_response(table, schema, notes)
    covariates, adjust, schema = read_variables(table, schema, predictors(table, schema, notes), notes)
    arms, subject, strata = (
        factor(table, schema, role, notes) for role in ("treatment", "subject", "strata")
    )
    entries = schema.columns.items()
    return Dataset(
        *(covariates, response, adjust, arms, None, notes, [], subject, strata),
        transform=schema.options.get("transform"),
        labels={name: entry.label for name, entry in entries if entry.label},
        units={name: entry.unit for name, entry in entries if entry.unit},
        references={name: entry.reference for name, entry in entries if entry.reference},
        identifiers=key.labels.tolist() if (key := row_key(table, schema)) else None,
        lines=table.origin.places,
        line_unit=table.origin.unit,
        schema=schema,
    )


def predictors(table: Table, schema: Schema, notes: list[str]) -> list[str]:
    """The names of the columns that can be selected, with a note of the others. A doubt is an error."""
    left_out: dict[tuple[str | None, str], list[str]] = {}
    for name, entry in schema.columns.items():
        if entry.role in ("id", "drop", "undecided") and entry.reason:
            left_out.setdefault((entry.role, entry.reason), []).append(name)
    if doubts := [(why, names) for (role, why), names in left_out.items() if role == "undecided"]:
        found = "; ".join(f"{'each of ' * (len(names) > 1)}{quoted(names)} {why}" for why, names in doubts)
        raise InputError(
            f"{found}; leave it out with --drop or, if it is a predictor that was known at baseline, "
            "name it in --keep (keep= in Python)"
        )
    for (_, why), names in left_out.items():
        notes.append(f"left out {counted(len(names), 'column')} {why}: {quoted(names)}")
    kept = [name for name in table.names if schema.entry(name).role == "predictor"]
    if not kept:
        raise InputError("; ".join([f"{table.origin.source} has no usable variables", *notes]))
    return kept


def read_variables(
    table: Table, schema: Schema, names: list[str], notes: list[str]
) -> tuple[Covariates, Covariates | None, Schema]:
    """Some predictors after any transform, the adjusters, and the schema with the transform's constants."""
    raw, adjusters = read_covariates(table, schema, names, notes), schema.all_named("adjust")
    if raw.levels:
        listed = quoted(raw.names[j] for j in raw.levels)
        notes.append(f"read {counted(len(raw.levels), 'column')} as categories: {listed}")
    adjust = read_covariates(table, schema, adjusters, notes) if adjusters else None
    options = dict(schema.options)
    if not options.get("transform"):
        return raw, adjust, schema
    covariates = transformed(raw, options["transform"], notes, options.get("zero"))
    if (depths := log_depths(raw, options.get("log_depth"))) is not None:
        notes.append(
            f"adjusted for {LOG_DEPTH!r}, the logarithm of each sample's total, since the totals differ"
        )
        X = np.column_stack([adjust.X, depths] if adjust else [depths])
        adjust = coded(X, [*adjusters, LOG_DEPTH], adjust.levels if adjust else {})
    options |= {"zero": covariates.zero, "log_depth": depths is not None}
    return covariates, adjust, replace(schema, options=options)


def row_key(table: Table, schema: Schema) -> Column | None:
    """The first identifier that tells the rows apart."""
    keys = (table.named(name) for name in schema.all_named("id") if name in table.all_names)
    return next((key for key in keys if len(set(key.labels)) == len(table)), None)


def _group_codes(labels: Sequence[Any]) -> IntArray:
    """Codes in order of first appearance. A column without a label is a group of its own."""
    import pandas as pd

    codes = pd.factorize(np.asarray(labels, dtype=object))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]
