"""How many data sets each stage of a search can have."""

from collections.abc import Iterable
from dataclasses import dataclass

from knockbench.checks import check_between, check_count
from knockbench.errors import InputError
from knockbench.search.space import Setting
from knockbench.search.trials import Trials

MOST_DATA_SETS = 100_000
LEAST_A_FINALIST = 50  # data sets of the whole search; with fewer, a confirmation could show next to nothing
_START_SECONDS = 10  # for the workers, the regression forests and the pages
_HANDLING_SECONDS = 0.01  # to draw, score and store one data set


@dataclass(frozen=True)
class Budget:
    """The size of a search, with its confirmation.

    Parameters
    ----------
    data_sets : int
        How often the method runs in all.
    minutes : float, optional
        The time to take, in place of `data_sets`. The method's stored times decide what fits, so a search
        that is resumed takes the same path.
    finalists : int
        How many of the worst settings are confirmed.
    """

    data_sets: int = 5000
    minutes: float | None = None
    finalists: int = 5

    def __post_init__(self) -> None:
        check_count("finalists", self.finalists)
        check_between("finalists", self.finalists, 1, 50, closed=True)
        if self.minutes is None:
            check_count(f"with {self.finalists} finalists, data_sets", self.data_sets, self.least)
            check_between("data_sets", self.data_sets, 1, MOST_DATA_SETS, closed=True)
        else:
            check_between("minutes", self.minutes, _START_SECONDS / 60)

    @property
    def least(self) -> int:
        """The fewest data sets that are worth a search."""
        return LEAST_A_FINALIST * self.finalists

    def allows(self, share: float, trials: Trials, like: Iterable[Setting]) -> int:
        """The data sets in a share of the budget, if they cost what those of the settings `like` did."""
        if self.minutes is None:
            return int(share * self.data_sets)
        seconds = trials.seconds(like).mean() + _HANDLING_SECONDS
        return int(share * min(self._worker_seconds(trials) / seconds, MOST_DATA_SETS))

    def left(self, trials: Trials) -> float:
        """The share of the budget that is not yet spent."""
        seconds = trials.seconds(trials.tallies)
        if self.minutes is None:
            return 1 - len(seconds) / self.data_sets
        return 1 - float((seconds + _HANDLING_SECONDS).sum()) / self._worker_seconds(trials)

    def check_time(self, trials: Trials) -> None:
        """Refuse a time in which, by the first data sets, too few would fit."""
        if self.minutes is not None and (fitting := self.allows(1, trials, trials.tallies)) < self.least:
            needed = _START_SECONDS / 60 + self.minutes * self.least / max(fitting, 1)
            raise InputError(
                f"the method needs {trials.seconds(trials.tallies).mean():.2g} s for a data set, so only "
                f"{fitting} fit in {self.minutes:g} minutes, and the search needs {self.least}; give "
                f"minutes={needed + 0.5:.0f} or more, fewer finalists, or a smaller scenario.n or scenario.p"
            )

    def _worker_seconds(self, trials: Trials) -> float:
        from joblib import cpu_count

        assert self.minutes is not None
        return (60 * self.minutes - _START_SECONDS) * (trials.study.jobs or cpu_count())
