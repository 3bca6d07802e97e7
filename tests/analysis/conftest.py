from types import SimpleNamespace

import numpy as np
import pytest

from knockbench.analysis.explanation import explain
from knockbench.analysis.sample import Sample
from knockbench.analysis.variables import Variable
from knockbench.contract.results import Selection
from knockbench.data.design import Design
from knockbench.tables.dataset import Response


@pytest.fixture
def explained():
    """Explain the selection of some columns, by default all, which are called x0, x1 and so on."""

    def run(
        columns, y, selected=None, labels=None, adjust=(), treatment=None, subject=None, strata=None, **found
    ):
        everywhere = np.ones(len(y), bool)

        def variable(x, name, labels=(), **more):
            return Variable(np.asarray(x, float), everywhere, labels, name, **more)

        variables = {j: variable(x, f"x{j}", (labels or {}).get(j, ())) for j, x in enumerate(columns)}
        adjusters = [variable(x, f"a{j}") for j, x in enumerate(adjust)]
        if treatment is not None:
            treatment = variable(treatment, "arm", "PQR"[: max(treatment) + 1], reference=0)
        design = Design(np.empty((len(y), 0)), subject=subject, strata=strata)
        sample = Sample(
            Response(y, "y", ""),
            "y",
            "",
            design,
            variables,
            adjusters,
            treatment,
            [each.name for each in variables.values()],
        )
        selected = np.array(list(variables) if selected is None else selected, int)
        found.setdefault("scores", np.linspace(1, 0.9, len(columns)))
        return explain(
            sample, Selection(selected, **found), 0.2, SimpleNamespace(probabilities=True, conditional=True)
        )

    return run
