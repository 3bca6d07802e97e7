"""`Training`: the few columns that a selection's score needs, and what is fitted from them on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knockbench.arrays import BoolArray
from knockbench.contract.results import Selection
from knockbench.tables.dataset import Covariates, Dataset
from knockbench.validation.cohort import Cohort, classes_of, codes_of, labels_of, outcomes_of
from knockbench.validation.fitting import Shapes, fit_score
from knockbench.validation.model import Model
from knockbench.validation.patients import Patients
from knockbench.validation.replication import Conjunction, across_strata, describe_findings
from knockbench.validation.scales import Scale
from knockbench.validation.score import Score
from knockbench.validation.variables import ADJUSTER, PREDICTOR, TREATMENT, Variable

_MOST_OF_A_SET = 3  # its members stand in for one another, and each is one more thing to measure
MOST_VARIABLES = 300  # of the strongest findings; the cost of the fit grows with the cube


@dataclass(frozen=True)
class Training:
    """A data set that is cut down to the columns of a score."""

    data: Dataset
    columns: list[int]  # where those stood among the columns that were searched
    searched: Sequence[str]  # the names of all of those
    findings: list[list[int]]  # the members of each that is in the score, among the same; strongest first
    shapes: Shapes  # among the score's variables
    fdr: float

    @classmethod
    def of(cls, data: Dataset, found: Selection, fdr: float, gaps: BoolArray | None = None) -> "Training":
        """From a selection with scores. `gaps` (n, p) marks the cells that have since been filled in."""
        scores, columns, findings = found.scores, list[int](), []
        assert scores is not None
        in_sets = {j for members in found.sets for j in members.tolist()}
        ranked = [each[np.argsort(-scores[each], kind="stable")].tolist() for each in found.findings]
        for members in sorted(ranked, key=lambda each: (each[0] in in_sets, -scores[each[0]])):
            if room := MOST_VARIABLES - len(columns):
                columns += members[: min(room, _MOST_OF_A_SET) if members[0] in in_sets else room]
                findings.append(members)
        covariates = data.covariates.take(columns)
        if gaps is not None:
            covariates.X[gaps[:, columns]] = np.nan
        given = sum(len(part.names) for part in (data.adjust, data.treatment) if part)
        place = {j: k for k, j in enumerate(columns, given)}
        likely = [
            term for term in found.terms if term.shape in ("curve", "product") and term.inclusion >= 0.5
        ]
        shapes = {
            tuple(sorted(place[j] for j in each.columns))
            for each in likely
            if place.keys() >= {*each.columns}
        }
        adjust = data.adjust and data.adjust.take(range(len(data.adjust.names)))  # it may be a view of X
        small = replace(data, covariates=covariates, adjust=adjust, groups=None)
        return cls(small, columns, data.covariates.names, findings, sorted(shapes), fdr)

    @cached_property
    def cohort(self) -> Cohort:
        """The rows, with the adjusters, any treatment and the findings as columns."""
        data = self.data
        X = np.hstack([part.X for part, _ in self._parts])
        outcomes = outcomes_of(data.response, classes_of(data.response))
        return Cohort(X, outcomes, codes_of(data.subject), codes_of(data.strata))

    @cached_property
    def score(self) -> Score:
        """The score of all rows."""
        return self.score_of(self.cohort)

    def score_of(self, cohort: Cohort) -> Score:
        """The score that is fitted to these rows of `cohort`, and to nothing else."""
        about = [
            (name, role, part.levels.get(j, ()))
            for part, role in self._parts
            for j, name in enumerate(part.names)
        ]
        variables = [Variable.of(*each, x) for each, x in zip(about, cohort.X.T, strict=True)]
        return fit_score(variables, cohort, self.shapes)

    @cached_property
    def model(self) -> Model:
        """The score with all that is saved beside it."""
        data, score, cohort, y = self.data, self.score, self.cohort, self.data.response.outcome
        place = {j: k for k, j in enumerate(self.columns, score.given)}
        names = [[self.searched[j] for j in members] for members in self.findings]
        members = [[place[j] for j in each if j in place] for each in self.findings]
        # A transform takes the units out of the predictors.
        numeric = {
            each.name: x
            for each, x in zip(score.variables, cohort.X.T, strict=True)
            if not each.levels and not (data.transform and each.role == PREDICTOR)
        }
        if not y.is_classes:
            numeric[data.response.name] = y.parts[0]
        return Model(
            outcome=data.response.name,
            kind=y.kind,
            classes=classes_of(data.response),
            rows=len(y),
            fdr=self.fdr,
            schema=data.schema,
            columns=self.searched if data.transform else data.covariates.names,
            score=score,
            findings=describe_findings(score, cohort, names, members),
            scales={name: Scale.of(x) for name, x in numeric.items()},
            patients=Patients.of(cohort.values, data.identifiers, labels_of(data.subject)),
        )

    @cached_property
    def conjunction(self) -> Conjunction | None:
        """Which findings hold in several strata. Matched sets are too small to be tested one by one."""
        design = self.cohort.design
        if design.strata is None or design.matched is not None or not self.findings:
            return None
        return across_strata(self.score, self.cohort, self.model.findings, len(self.searched))

    @property
    def _parts(self) -> list[tuple[Covariates, str]]:
        data = self.data
        parts = [(data.adjust, ADJUSTER), (data.treatment, TREATMENT), (data.covariates, PREDICTOR)]
        return [(part, role) for part, role in parts if part is not None]
