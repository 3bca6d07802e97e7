"""The default method: a posterior of the outcome, in which every variable must beat knockoffs of itself.

docs/consensus.md has the mathematics.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from knockbench.arrays import FloatArray, Rng
from knockbench.checks import check_count, check_memory
from knockbench.contract.protocols import Method, Selector
from knockbench.contract.results import Account, Selection
from knockbench.covariates.copula.margins import Copula
from knockbench.covariates.copula.model import CopulaFit, FactorGraphSampler
from knockbench.data.coded import Coded
from knockbench.data.design import Design
from knockbench.data.outcomes import Outcome
from knockbench.knockoffs.tested import check_clusters, find_tested
from knockbench.methods.knockoff_account import CANDES
from knockbench.methods.posterior_findings import Evidence, Rule, posterior_findings
from knockbench.models.additive.columns import Columns
from knockbench.models.additive.model import TAKES, AdditiveModel, Rows
from knockbench.testing.posterior import CLASS_MARGIN, MARGIN, NEWTON

# A variable's knockoffs count its errors as far as the others leave it unexplained: not at all below the
# first share, and wholly from the second. What a covariate model explains is where it can be wrong.
TRUSTED = (0.2, 0.8)
COPIES = (3, 10)  # the least and the most of "auto", which takes about `_KNOCKOFFS` in all
_KNOCKOFFS = 3000  # so many cost less to search than the chain does to run
_KNOCKOFF_CELLS = 20_000_000  # likewise, where the rows are many
DRAWS = (3, 12)  # likewise; a table of `_CELLS` values or fewer may have the most
_CELLS = 50_000
_AGREEMENT = 0.95  # the overlap of lists from resampled draws, at which "auto" takes no more
_CELL_BYTES, _VALUE_BYTES = 8, 40  # at the peak: for each cell apart from its codes, and each distinct value


@dataclass(frozen=True)
class ConsensusMethod(Method):
    """Select by the posterior chance of a genuine effect, pooled over independent draws of knockoffs.

    Parameters
    ----------
    draws : int or "auto"
        Chains, each with knockoffs of its own. `stability` is the share of them that select a variable.
        "auto" is 3, and for a small table up to 12 while they disagree.
    copies : int or "auto"
        Knockoffs of each variable in each draw. "auto" is 3, and up to 10 for few variables.
    sweeps : int
        The least that each chain keeps after its warm-up. One that mixes slowly runs longer.
    clusters : float, "auto" or None
        Without given groups, select clusters of columns with this mean absolute correlation; "auto" is 0.7.
    """

    draws: int | str = "auto"
    copies: int | str = "auto"
    sweeps: int = 120
    clusters: float | str | None = None

    takes = TAKES | {"groups"}
    description = "consensus knockoffs"
    references = (CANDES, NEWTON)
    conditional = True
    covariate_model = FactorGraphSampler()

    def __post_init__(self) -> None:
        for name in ("draws", "copies"):
            if getattr(self, name) != "auto":
                check_count(name, getattr(self, name))
        check_count("sweeps", self.sweeps, least=5)
        check_clusters(self.clusters)

    def prepare(self, design: Design, fdr: float, rng: Rng) -> Selector:
        """Fit the model of the covariates. Knockoffs are drawn for each outcome, so as not to be stored."""
        n, p = design.X.shape
        affordable = min(_KNOCKOFFS // p, _KNOCKOFF_CELLS // (n * p))
        copies = int(np.clip(affordable, *COPIES) if self.copies == "auto" else self.copies)
        fewest = most = DRAWS[0] if self.draws == "auto" else int(self.draws)
        if self.draws == "auto":
            most = int(np.clip(DRAWS[1] * _CELLS // (n * p), *DRAWS))
        check_memory(f"fitting {n:,} x {p:,} values and {copies:,} copies", _peak_bytes(design.X, copies))
        tested = find_tested(design, self.clusters, self.covariate_model)
        coded = Coded.of(design.X, tested.units.kept)
        originals = Columns.of(coded, tested.categorical, tested.unit)
        rows = Rows.of(design, originals, rng)
        fitted = CopulaFit(Copula(coded, tested.categorical), tested.groups, design, "auto", rng)
        own_share = np.bincount(tested.unit, fitted.own_share) / np.bincount(tested.unit)
        trust = np.interp(own_share, TRUSTED, (0, 1))

        def chain(y: Outcome, rng: Rng) -> Evidence:
            columns = originals.with_copies(copies, lambda code: fitted.resample(code, rng))
            found = AdditiveModel(columns, rows, known=True).sample(y, self.sweeps, rng)
            copy_odds = found.copy_odds.reshape(copies + 1, -1)[1:]
            return Evidence(genuine(found.active, copies), copy_odds)

        def select(y: Outcome, fdr: float, rng: Rng) -> Selection:
            rule = Rule(trust, MARGIN if y.predictors == 1 else CLASS_MARGIN)
            chains = [chain(y, own) for own in rng.spawn(fewest)]
            while len(chains) < most and _agreement(chains, rule, fdr, rng) < _AGREEMENT:
                chains += [chain(y, own) for own in rng.spawn(min(fewest, most - len(chains)))]
            found = posterior_findings(chains, rule, tested, originals, fdr)
            return replace(found, details={"draws": len(chains), "copies": copies})

        return select

    def account(self, found: Selection, fdr: float) -> Account:
        return Account(
            procedure=[
                f"We selected variables at a target false discovery rate (FDR) of {fdr:g}, using "
                f"{self.description}.",
                "A Bayesian sparse model of the outcome, with effects of several shapes and pairwise "
                "interactions, was fitted to the variables together with knockoffs, which are decoys drawn "
                "without the outcome from each variable's distribution given the others.",
                "A variable's evidence is its posterior probability of an effect, discounted by the share of "
                f"effects that fell on knockoffs, and averaged over {found.details['draws']} independent "
                f"draws of {found.details['copies']} knockoffs for each variable.",
                "We reported the longest list whose FDR, as estimated from the evidence and from how often "
                "knockoffs reached it, met the target, and sets of correlated variables where the data could "
                "not tell which of them mattered.",
            ],
            guarantee="The estimate of the FDR rests on models of the outcome and of the covariates. That it "
            "holds has been measured in simulations on real covariates, and is not proved.",
            references=self.references,
            conditional=True,
            scores="A score is the variable's evidence: its chance of a genuine effect, from 0 to 1.",
            stability=f"Stability is the share of {found.details['draws']} independent draws of the "
            "knockoffs that select the variable.",
            nothing=f"No variable had enough evidence for a list with an FDR of {fdr:g}.",
        )


def genuine(active: sparse.csr_array, copies: int) -> sparse.csr_array:
    """The chance (sweeps, units) that each original's effect is genuine, from the slots that are active.

    A spurious effect is as likely to be on the original as on each knockoff. So for every `copies` effects
    on knockoffs, one of those on originals is expected to be spurious.
    """
    units = active.shape[1] // (copies + 1)
    own, on_knockoffs = active[:, :units], active[:, units:].sum(axis=1)
    spurious = on_knockoffs / copies / np.maximum(own.sum(axis=1), 1)
    return own.multiply(np.maximum(1 - spurious, 0)[:, None]).tocsr()


def _peak_bytes(X: FloatArray, copies: int) -> float:
    """The memory that the method needs beside X, as judged from a few columns."""
    n, p = X.shape
    sample = Coded.of(X, np.arange(0, p, p // 20 + 1))
    return p * (n * (_CELL_BYTES + sample.code.itemsize * (copies + 2)) + _VALUE_BYTES * sample.sizes.mean())


def _agreement(chains: list[Evidence], rule: Rule, fdr: float, rng: Rng) -> float:
    """The mean overlap, as intersection over union, of the list with those from resampled chains."""
    listed, overlaps = rule.pooled(chains)[1] <= fdr, []
    for picks in rng.integers(len(chains), size=(20, len(chains))):
        other = rule.pooled([chains[k] for k in picks])[1] <= fdr
        either = np.sum(listed | other)
        overlaps.append(np.sum(listed & other) / either if either else 1.0)
    return float(np.mean(overlaps))
