"""`Model`: a score with all that it takes to use it on another table, and its file, model.json.

The file is stored data, so every later release must open it. Its keys are the fields of the dataclasses below
`Model`: a change to any of them needs a new `FORMAT`, with a migration from the old one.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from knockbench.errors import InputError, one_line
from knockbench.tables.schema import Schema
from knockbench.validation.patients import Patients
from knockbench.validation.replication import Finding
from knockbench.validation.scales import Scale
from knockbench.validation.score import Equation, Score, Term
from knockbench.validation.variables import Variable

FORMAT = 1
FILE = "model.json"


@dataclass(frozen=True)
class Model:
    """A fitted score, as plain data. It holds no identifier and no row of the first table."""

    outcome: str
    kind: str  # the outcome's type
    classes: Sequence[str]  # of a multiclass outcome, one for each of the score's equations
    rows: int  # of the first table
    fdr: float
    schema: Schema
    columns: Sequence[str]  # the predictors to read: the score's own, or after a transform all of them
    score: Score
    findings: Sequence[Finding]
    scales: Mapping[str, Scale]  # by the name of a numeric variable, or of the outcome
    patients: Patients | None  # None if the user has deleted them from the file

    def to_json(self) -> str:
        """The text of model.json."""
        parts = {"format": FORMAT, **asdict(replace(self, schema=Schema())), "schema": self.schema.to_dict()}
        lines = (f"{json.dumps(key)}: {_json(value)}" for key, value in parts.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    def save(self, path: str | Path) -> None:
        """Write the model to a new file. `validate` takes its path."""
        with Path(path).expanduser().open("x", encoding="utf-8") as file:
            file.write(self.to_json())

    @classmethod
    def read(cls, path: str | Path) -> "Model":
        """Open a model's file, or the folder that holds it."""
        path = Path(path).expanduser()
        path = path / FILE if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"there is no {path}; name the folder that select wrote, as in its --out")
        try:
            data = json.loads(path.read_bytes())
            if data["format"] > FORMAT:
                raise InputError(f"{path} has format {data['format']}, which needs a later knockbench")
            model = _from_format_1(data)
            # Scoring a row of gaps uses every table, and so shows whether their shapes agree.
            if not np.isfinite(model.score(np.full((1, len(model.score.variables)), np.nan))).all():
                raise ValueError("a number is missing")
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or is no model of knockbench ({one_line(error)})") from None
        return model


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())


def _from_format_1(data: dict[str, Any]) -> Model:
    def arrays(parts: dict[str, Any], *names: str) -> dict[str, Any]:
        return parts | {name: np.array(parts[name], float) for name in names}

    def equation(parts: dict[str, Any]) -> Equation:
        terms = [Term(**arrays(term, "table")) for term in parts["terms"]]
        return Equation(**arrays({**parts, "terms": terms}, "cuts", "times", "hazard"))

    score = data["score"]
    variables = [Variable(**arrays(each, "knots", "shares", "line")) for each in score["variables"]]
    return Model(
        **{name: data[name] for name in ("outcome", "kind", "classes", "rows", "fdr", "columns")},
        schema=Schema.from_dict(data["schema"], "the model's schema"),
        score=Score(
            variables,
            np.reshape(score["correlation"], (len(variables), len(variables))),
            [equation(each) for each in score["equations"]],
            [equation(each) for each in score["adjusters_alone"]],
        ),
        findings=[Finding(**each) for each in data["findings"]],
        scales={name: Scale(**each) for name, each in data["scales"].items()},
        patients=Patients(**data["patients"]) if data.get("patients") else None,
    )
