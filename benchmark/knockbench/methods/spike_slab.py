"""Selection by a spike-and-slab posterior alone, with no knockoffs."""

from dataclasses import dataclass, replace

from knockbench.arrays import Rng
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Account, Selection
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.knockoffs.tested import find_tested
from knockbench.methods.posterior_findings import additive_model, duplicated, posterior_findings
from knockbench.models.additive.model import TAKES
from knockbench.models.additive.settings import Settings
from knockbench.models.additive.threads import one_thread
from knockbench.testing.posterior import NEWTON, bayes_fdr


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
        Settings(chains=self.chains, sweeps=self.sweeps)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        with one_thread():
            tested = find_tested(design, None, self)
            model = additive_model(design, tested, Settings(chains=self.chains, sweeps=self.sweeps), rng)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            with one_thread():
                posterior = model.fit(y, rng)
                least = bayes_fdr(posterior.inclusion * ~duplicated(tested))
                return posterior_findings(model, posterior, tested, posterior.inclusion, least, {}, fdr, rng)

        return select

    def account(self, found: Selection, fdr: float) -> Account:
        return replace(Method.account(self, found, fdr), probabilities=True)
