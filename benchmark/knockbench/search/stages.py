"""The search: explore the space, close in on high FDRs, race the worst settings, and shrink them.

Every estimate here is biased by the choices that it guided, so nothing is claimed from it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.ensemble import ExtraTreesRegressor

from knockbench.arrays import FloatArray
from knockbench.errors import InputError
from knockbench.search.budget import Budget
from knockbench.search.factors import Choice
from knockbench.search.shrinking import shrink
from knockbench.search.space import Setting
from knockbench.search.trials import Listeners, Progress, Trials

# Shares of the budget. The confirmation gets what is left, which is at least its own.
EXPLORING, GUIDING, RACING, SHRINKING, CONFIRMING = 0.25, 0.2, 0.15, 0.15, 0.25
_PILOT = 16  # data sets that time the method
_ROUNDS = 3  # of guiding, and of racing
_CANDIDATES = 512  # new points for each round of guiding, and as many neighbours of the worst settings
_FOREST_WEIGHT = 3  # in ranking a setting, the forest's prediction counts as so many data sets
_MOST_REFUSED = 1000  # points in a row


@dataclass(frozen=True)
class Found:
    """What a search hands to its confirmation."""

    explored: Counter[Setting]  # the data sets that each setting had while the draws were still even
    finalists: list[Setting]  # worst first
    shrunk: dict[Setting, Setting]  # for those finalists that could be made plainer
    replications: int  # of each finalist and each shrunk setting


class Search:
    """One search. Its path depends only on the seed and on stored results, so running it again resumes it."""

    def __init__(self, trials: Trials, budget: Budget) -> None:
        self.trials, self.budget, self.space = trials, budget, trials.space
        self.rng = np.random.default_rng(trials.study.points[0].seed)
        self.sobol = qmc.Sobol(len(self.space.factors), seed=self.rng)
        self.forest = ExtraTreesRegressor(50, min_samples_leaf=3, max_features=0.5, random_state=0)

    def run(self, progress: Progress) -> Found:
        """Go through the four stages."""
        trials, budget = self.trials, self.budget
        with progress("1/5 exploring") as listeners:
            explored = self._explore(listeners)
        with progress("2/5 closing in") as listeners:
            for _ in range(_ROUNDS):
                self._close_in(listeners)
        with progress("3/5 racing") as listeners:
            finalists = self._race(listeners)
        with progress("4/5 shrinking") as listeners:
            confirming = budget.allows(CONFIRMING, trials, finalists) // (2 * len(finalists))
            shrunk = shrink(
                trials, finalists, budget.allows(SHRINKING, trials, finalists), confirming, listeners
            )
        confirmed = list(dict.fromkeys([*finalists, *shrunk.values()]))
        left = budget.allows(max(budget.left(trials), CONFIRMING), trials, confirmed)
        return Found(explored, finalists, shrunk, max(left // len(confirmed), 2))

    def _explore(self, listeners: Listeners) -> Counter[Setting]:
        """One data set at each point of a scrambled Sobol sequence."""
        trials, settings = self.trials, self._admitted_points()
        pilot = Counter(islice(settings, _PILOT))
        trials.run(pilot, listeners)
        self.budget.check_time(trials)
        others = Counter(islice(settings, max(self.budget.allows(EXPLORING, trials, pilot) - _PILOT, 0)))
        trials.run(others, listeners)
        if not any(len(tally.fdp) for tally in trials.tallies.values()):
            reasons = Counter(
                message for tally in trials.tallies.values() for message in tally.rows["message"]
            )
            raise InputError(f"the method gave no answer in any setting: {reasons.most_common(1)[0][0]}")
        return pilot + others

    def _close_in(self, listeners: Listeners) -> None:
        """Try the new settings for which a regression forest predicts the highest FDP, as SMAC does."""
        worst = self._varied(self._ranked(self.trials.tallies), 4 * self.budget.finalists)
        near = np.array([setting.point for setting in worst])[self.rng.integers(len(worst), size=_CANDIDATES)]
        redrawn = self.rng.random(near.shape) < 0.2
        points = np.vstack([self._points(), np.where(redrawn, self.rng.random(near.shape), near)])
        new = [each for each in dict.fromkeys(map(self.space.at, points)) if each not in self.trials.tallies]
        if new:
            order = np.argsort(-self.forest.predict(self._features(new)), kind="stable")
            count = self.budget.allows(GUIDING / _ROUNDS, self.trials, worst)
            chosen = self._varied([new[place] for place in order], min(count, len(new) // 2 + 1))
            admitted = [setting for setting in chosen if self.space.admits(setting)]
            self.trials.run(dict.fromkeys(admitted, max(count // max(len(chosen), 1), 1)), listeners)

    def _race(self, listeners: Listeners) -> list[Setting]:
        """Successive halving (Jamieson and Talwalkar 2016): ever more data sets for ever fewer settings."""
        finalists = self.budget.finalists
        field = self._varied(self._ranked(self.trials.tallies), 8 * finalists)
        for halvings_left in range(_ROUNDS, 0, -1):
            count = self.budget.allows(RACING / _ROUNDS, self.trials, field)
            field = self._varied(field, max(min(finalists * 2**halvings_left, count // 2), finalists))
            self.trials.run(dict.fromkeys(field, max(count // len(field), 1)), listeners)
            field = self._ranked(field)
        return self._varied(field, finalists)

    def _ranked(self, settings: Iterable[Setting]) -> list[Setting]:
        """Those in which the method answered, worst first, after fitting the forest to all results so far.

        A setting's mean FDP is drawn towards the forest's prediction, since one data set says little.
        """
        tried = list(self.trials.tallies)
        fdps = [self.trials.tallies[setting].fdp for setting in tried]
        totals, answers = np.array([fdp.sum() for fdp in fdps]), np.array([len(fdp) for fdp in fdps])
        features = self._features(tried)
        self.forest.fit(features, totals / np.maximum(answers, 1), np.sqrt(np.maximum(answers, 1)))
        estimates = (totals + _FOREST_WEIGHT * self.forest.predict(features)) / (answers + _FOREST_WEIGHT)
        estimate = {setting: each for setting, each, n in zip(tried, estimates, answers, strict=True) if n}
        return sorted((each for each in settings if each in estimate), key=lambda each: -estimate[each])

    def _varied(self, ranked: Sequence[Setting], count: int) -> list[Setting]:
        """The first `count`, with no more than one finalist's share from any one kind of covariates.

        Otherwise every finalist would show the same fault. Where the kinds are few, each gets a further turn.
        """
        share, seen = max(math.ceil(count / self.budget.finalists), 1), Counter[object]()
        turn = {}
        for setting in ranked:
            kind = setting.values["covariates"]
            turn[setting] = seen[kind] // share
            seen[kind] += 1
        chosen = set(sorted(ranked, key=lambda setting: turn[setting])[:count])
        return [setting for setting in ranked if setting in chosen]

    def _features(self, settings: Sequence[Setting]) -> FloatArray:
        """A column for each ordered factor, which is -1 where it plays no part, and for each other option."""
        values = pd.DataFrame([setting.values for setting in settings], dtype=object)
        points, columns = np.array([setting.point for setting in settings]), []
        for factor, coordinate in zip(self.space.factors, points.T, strict=True):
            value = values.get(factor.name, pd.Series(index=values.index, dtype=object))
            if isinstance(factor, Choice) and factor.ordered:
                columns.append(value.astype(float).fillna(-1).to_numpy())
            elif isinstance(factor, Choice):
                columns += [(value == option).to_numpy() for option in factor.options]
            else:
                columns.append(np.where(value.notna(), coordinate, -1))
        return np.column_stack(columns)

    def _points(self) -> FloatArray:
        return self.sobol.random(_CANDIDATES)

    def _admitted_points(self) -> Iterator[Setting]:
        refused = 0
        while True:
            for setting in map(self.space.at, self._points()):
                refused = 0 if self.space.admits(setting) else refused + 1
                if refused == _MOST_REFUSED:
                    raise InputError(
                        f"the space has next to no valid setting: {self.space.refusals[setting]}"
                    )
                if not refused:
                    yield setting
