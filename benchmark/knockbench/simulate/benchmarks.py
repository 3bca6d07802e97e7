"""Two benchmarks whose truth others fixed. Both go with the signal and the outcome `observed`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit, ndtr, ndtri

from knockbench.arrays import FloatArray, IntArray, Rng
from knockbench.checks import check_between, check_choice
from knockbench.data.design import Design
from knockbench.data.valued import Continuous
from knockbench.simulate import hiv
from knockbench.simulate.covariates import Drawn
from knockbench.simulate.data import Sample
from knockbench.simulate.downloads import on_github, public_table

if TYPE_CHECKING:
    from pandas import DataFrame, Series

ACIC = on_github(
    "vdorie/aciccomp",
    "282d26659b2d3d6fd060dde6d32feeb8f1e8ab5a",
    "2017/data/input_2017.RData",
    "47b998f368c18893a6770e173990aa639c12509bd13597f10e298dfc25bd2dd2",
)
_MODIFIERS = ("x_3", "x_14", "x_15", "x_24")
_CONFOUNDERS = ("x_1", "x_10", "x_43")


@dataclass(frozen=True)
class HivMutations(Drawn):
    """Mutations of HIV-1 and the real log resistance to one drug (Rhee et al. 2006).

    The design is Barber and Candes's (2015). Findings are counted by position, and a position is true if
    treatment is known to select for it (Rhee et al. 2005).

    Parameters
    ----------
    drug : str
        One of the 16, such as APV.
    folder : str, optional
        Where the data sets are, in place of a download.
    """

    drug: str = "APV"
    folder: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("drug", self.drug, hiv.DRUGS)

    @cached_property
    def _sample(self) -> Sample:
        mutations, resistance = hiv.resistance(self.drug, self.folder)
        positions = np.array([hiv.position(name) for name in mutations])
        listed = np.isin(positions, list(hiv.listed_positions(self.drug, self.folder)))
        design = Design(mutations.to_numpy(float))
        return Sample(design, design, Continuous(resistance.to_numpy()), np.flatnonzero(listed), positions)

    def _draw(self, rng: Rng) -> Sample:
        return self._sample


@dataclass(frozen=True)
class Acic2017(Drawn):
    """The ACIC 2017 design (Hahn, Dorie and Murray 2019): 58 real covariates of 4,302 births.

    Each replication draws a confounded treatment and an outcome. The treatment's effect is
    effect (1{x3 = 0, x24 = black} + 1{x14 = 0} - 1{x15 = 0}), and those four columns are true.

    Parameters
    ----------
    effect : float
        The authors use 1/3 and 2.
    noise_ratio : float
        The errors' standard deviation over that of the outcome's mean given x. They use 0.25 and 1.25.
    confounding : {"weak", "strong"}
    errors : {"iid", "heteroscedastic", "grouped", "nonadditive"}
        The second and third vary with x21. The last passes the outcome through a normal distribution
        function, so that the three confounders modify the effect too, and are true.
    folder : str, optional
        Where the data sets are, in place of a download.
    """

    effect: float = 2.0
    noise_ratio: float = 0.25
    confounding: str = "weak"
    errors: str = "iid"
    folder: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between("effect", self.effect, 0)
        check_between("noise_ratio", self.noise_ratio, 0)
        check_choice("confounding", self.confounding, ("weak", "strong"))
        check_choice("errors", self.errors, ("iid", "heteroscedastic", "grouped", "nonadditive"))

    @cached_property
    def _table(self) -> "DataFrame":
        table = public_table(
            "acic2017/covariates.csv.gz", self.folder, lambda at: ACIC.read_r(at)["input_2017"]
        )
        return table[[f"x_{j}" for j in range(1, 59)]]

    @cached_property
    def _covariates(self) -> Design:
        codes = {name: _codes(self._table[name]) for name in self._table.select_dtypes(exclude="number")}
        categorical = np.array([name in codes and codes[name].max() > 1 for name in self._table])
        return Design(self._table.assign(**codes).to_numpy(float), categorical)

    @cached_property
    def surfaces(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Each row's chance of treatment, its mean without treatment, and the treatment's effect."""
        from scipy.stats import boxcox, zscore

        x = self._table
        x1, x43 = (zscore(boxcox(x[name] + (x[name].min() == 0))[0]) for name in ("x_1", "x_43"))
        lacks = {name: (x[name] == 0).to_numpy(float) for name in ("x_3", "x_10", "x_14", "x_15")}
        intercept, slope = (0, 0.5) if self.confounding == "weak" else (-1, 3)
        chance = expit(-intercept - slope * (x1 + x43 + 0.3 * lacks["x_10"]))
        modifiers = lacks["x_3"] * (x["x_24"] == "black").to_numpy() + lacks["x_14"] - lacks["x_15"]
        return chance, x43 - np.sin(ndtri(chance)), self.effect * modifiers

    def outcome(self, treated: FloatArray, rng: Rng) -> FloatArray:
        """An outcome for each row, given who is treated."""
        chance, untreated, benefit = self.surfaces
        expected = untreated + chance * benefit
        spread, group = self.noise_ratio * expected.std(ddof=1), _codes(self._table["x_21"])
        errors = rng.standard_normal(len(group))
        if self.errors == "heteroscedastic":
            errors *= np.linspace(0.4, 1.4, group.max() + 1)[group]
        elif self.errors == "grouped":
            errors = 0.9 * errors + 0.1 * rng.standard_normal(group.max() + 1)[group]
        y = untreated + treated * benefit + spread * errors
        if self.errors != "nonadditive":
            return y
        width = 1.25 * np.hypot(spread, expected.std(ddof=1))
        return 13 * ndtr((y - expected.mean()) / width) - 6 + rng.normal(0, 0.01, len(y))

    def _draw(self, rng: Rng) -> Sample:
        X, categorical = self._covariates.X, self._covariates.categorical
        treated = (rng.random(len(X)) < self.surfaces[0]).astype(float)
        true = _MODIFIERS + (_CONFOUNDERS if self.errors == "nonadditive" else ())
        design = Design(X, categorical, treatment=treated)
        y = Continuous(self.outcome(treated, rng))
        return Sample(design, design, y, self._table.columns.get_indexer(list(true)))


def _codes(labels: "Series") -> IntArray:
    return np.unique(labels.to_numpy(str), return_inverse=True)[1]
