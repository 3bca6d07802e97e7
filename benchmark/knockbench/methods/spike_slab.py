"""Selection by a spike-and-slab posterior alone, with no knockoffs."""

from dataclasses import dataclass

import numpy as np

from knockbench.arrays import Rng
from knockbench.checks import check_count
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Selection
from knockbench.data.coded import Coded
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.knockoffs.tested import find_tested
from knockbench.methods.posterior_findings import Evidence, Rule, posterior_findings
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.model import TAKES, AdditiveModel, Rows
from knockbench.testing.posterior import NEWTON


@dataclass(frozen=True)
class SpikeSlabMethod(Method):
    """A variable's posterior chance of no effect is its local FDR, and a list's mean of those is its FDR.

    The model is that of `ConsensusMethod`, with nothing to check it against.

    Parameters
    ----------
    chains : int
    sweeps : int
        The least that each chain keeps after its warm-up.
    """

    chains: int = 2
    sweeps: int = 120

    takes = TAKES | {"groups"}
    description = "the posterior chances of an effect in a spike-and-slab additive model"
    caveat = "the target holds on average over the prior, and only if the model of the outcome is right"
    references = (NEWTON,)
    conditional = True

    def __post_init__(self) -> None:
        check_count("chains", self.chains)
        check_count("sweeps", self.sweeps, least=5)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        tested = find_tested(design, None, self)
        columns = Columns.of(Coded.of(design.X, tested.units.kept), tested.categorical, tested.unit)
        model = AdditiveModel(columns, Rows.of(design, columns, rng), known=False)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            found = [model.sample(y, self.sweeps, own) for own in rng.spawn(self.chains)]
            chains = [Evidence(each.active.astype(float), np.empty((0, columns.units))) for each in found]
            return posterior_findings(chains, Rule(np.zeros(columns.units)), tested, columns, fdr)

        return select
