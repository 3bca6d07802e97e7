"""The measures of a study. Each has one value a replication, which is NaN where it is not defined."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from knockbench.arrays import FloatArray
from knockbench.config.live import plain_name
from knockbench.config.sources import refresh
from knockbench.config.specs import about
from knockbench.config.targets import instantiate, targets
from knockbench.errors import InputError, unknown
from knockbench.study.store.records import DONE

RATES = ("fdr", "power", "findings_fdr", "resolution")
TIMES = ("seconds", "cpu_seconds")
# What a user's function can take, by name.
OFFERED = ("selected", "truth", "sets", "ranking", "scores", "details", "p", "fdr", "X", "y")
_QUANTILE = re.compile(r"fdp_q(\d\d)")
_RESAMPLES = 400  # the bootstrap's standard error is then within about 4% of its limit


@dataclass(frozen=True)
class Answer:
    """One completed replication: its stored lists, its target FDR, and its twin's lists if it has one."""

    lists: dict[str, Any]
    fdr: float
    twin: dict[str, Any] | None


class Measure(NamedTuple):
    """How a measure is shown, and how it is found if the counts do not give it."""

    title: str
    larger_is_better: bool = False
    of_answer: Callable[[Answer], float] | None = None
    note: str = ""  # printed wherever it is shown


def precision_and_recall(ranks: Sequence[int]) -> tuple[FloatArray, FloatArray]:
    """Both, where the ranking is cut just below each true variable. `ranks` are those variables', sorted."""
    true = np.searchsorted(ranks, ranks, side="right")
    return true / np.asarray(ranks), true / len(ranks)


def _matched_power(answer: Answer) -> float:
    if not answer.lists["ranks"]:
        return np.nan
    precision, recall = precision_and_recall(answer.lists["ranks"])
    return recall[1 - precision <= answer.fdr + 1e-12].max(initial=0)


def _average_precision(answer: Answer) -> float:
    return precision_and_recall(answer.lists["ranks"])[0].mean() if answer.lists["ranks"] else np.nan


def _sign_errors(answer: Answer) -> float:
    lists = answer.lists
    if not lists["true_signs"]:
        return np.nan
    true = dict(zip(lists["truth"], lists["true_signs"], strict=True))
    wrong = sum(
        sign * true.get(column, 0) < 0 for column, sign in zip(lists["selected"], lists["signs"], strict=True)
    )
    return wrong / max(1, len(lists["selected"]))


def _agreement(answer: Answer) -> float:
    if answer.twin is None:
        return np.nan
    first, second = (set(each["selected"]).union(*each["sets"]) for each in (answer.lists, answer.twin))
    return len(first & second) / len(first | second) if first or second else np.nan


STANDARD = {
    "fdr": Measure("FDR"),
    "power": Measure("Power", True),
    "selected": Measure("Selected"),
    "seconds": Measure("Wall-clock seconds"),
    "cpu_seconds": Measure("CPU seconds"),
    "empty": Measure("None"),
    "findings_fdr": Measure("FDR of findings"),
    "resolution": Measure("Resolution", True),
}
OPTIONAL = {
    "pfer": Measure("PFER"),
    "exceedance": Measure("P(FDP > target)"),
    "f1": Measure("F1", True),
    "sign_errors": Measure("Sign errors", False, _sign_errors),
    "agreement": Measure("Agreement", True, _agreement),
    "matched_power": Measure(
        "Power at an oracle's cut",
        True,
        _matched_power,
        "The oracle uses the truth to cut each replication's ranking where the FDP is within the target. "
        "That compares rankings, and is not the power at equal realised FDR.",
    ),
    "average_precision": Measure("Average precision", True, _average_precision),
}
# The summary's other columns, whose names a user's metric cannot have.
_TAKEN = (
    *("scenario", "method", "amplitude", "target_fdr", "seed", "varied", "vary", "measure"),
    *("replications", "failed", "completed", "skipped", "scenario_label", "scenario_settings"),
    *("verdict", "needed", "note", "grouped", "sets", "warned", "planned", "label", "settings", "oracle"),
    *("replicate", "fdp", "findings_fdp", "true_positives", "error", "warnings", "fdr_low", "fdr_high"),
)


def measure(name: str) -> Measure:
    """Any measure, by its name."""
    if found := _QUANTILE.fullmatch(name):
        return Measure(f"FDP, {int(found[1])}% quantile")
    return (STANDARD | OPTIONAL).get(name, Measure(name))


def counted_measures(rows: np.ndarray, fdr: float = np.nan) -> dict[str, FloatArray]:
    """The measures that follow from a cell's counts. Those of power are NaN without a true variable."""
    found, true = rows["discoveries"], rows["true_discoveries"]
    signals = np.where(rows["signals"] > 0, rows["signals"], np.nan)
    findings, true_findings = found + rows["set_count"], true + rows["true_sets"]
    fdp = (found - true) / np.maximum(found, 1)
    measures = {
        "fdr": fdp,
        "power": true / signals,
        "selected": found,
        "seconds": rows["seconds"],
        "cpu_seconds": rows["cpu_seconds"],
        "empty": found == 0,
        "findings_fdr": (findings - true_findings) / np.maximum(findings, 1),
        "resolution": (true + rows["set_credit"]) / signals,
        "pfer": found - true,
        "exceedance": fdp > fdr + 1e-12,
        "f1": 2 * true / (found + signals),
    }
    done = rows["status"] == DONE
    return {name: np.where(done, values, np.nan) for name, values in measures.items()}


def is_quantile(name: str) -> bool:
    """Whether a measure is a quantile of the FDP, and not a mean."""
    return bool(_QUANTILE.fullmatch(name))


def estimate(name: str, values: FloatArray, less: FloatArray | None = None) -> tuple[float, float, int]:
    """A measure, or its paired difference from `less`, with its standard error and the replications used."""
    pair = np.stack([values, np.zeros(len(values)) if less is None else less])
    pair = pair[:, ~np.isnan(pair).any(axis=0)]
    n = pair.shape[1]
    if not n:
        return np.nan, np.nan, 0
    if not (found := _QUANTILE.fullmatch(name)):
        differences = pair[0] - pair[1]
        return differences.mean(), differences.std(ddof=1) / np.sqrt(n) if n > 1 else np.nan, n

    def difference(places: np.ndarray) -> FloatArray:
        return np.subtract(*np.quantile(pair[:, places], int(found[1]) / 100, axis=-1))

    rng, batches = np.random.default_rng(0), 20
    resampled = [difference(rng.integers(n, size=(_RESAMPLES // batches, n))) for _ in range(batches)]
    return float(difference(np.arange(n))), float(np.std(resampled, ddof=1)) if n > 1 else np.nan, n


def metric_names(metrics: Sequence[Any]) -> list[str]:
    """The name of each entry of a study's `metrics`."""
    names = []
    for metric in metrics:
        if isinstance(metric, dict) and "_target_" in metric:
            name = str(metric.get("name", plain_name(metric["_target_"])))
            if name in (*STANDARD, *OPTIONAL, *_TAKEN) or is_quantile(name) or name.endswith("_se"):
                raise InputError(f"a metric of yours cannot be called {name}; give it another `name`")
        elif not isinstance(name := metric, str) or not (name in STANDARD | OPTIONAL or is_quantile(name)):
            raise unknown("metric", metric, [*OPTIONAL, "fdp_q90", "{_target_: module.function}"])
        if name in names:
            raise InputError(f"the metric {name} is listed twice; give each its own `name`")
        names.append(name)
    return [name for name in names if name not in STANDARD]


def own_metrics(
    metrics: Sequence[Any], folders: Sequence[str]
) -> dict[str, tuple[Callable[..., Any], list[str]]]:
    """By name, each of the user's functions among a study's `metrics`, with the arguments that it takes."""
    built = {}
    for metric in (each for each in metrics if isinstance(each, dict)):
        (name,) = metric_names([metric])
        with about(f"metric {name}"):
            refresh(list(targets(metric)), folders)
            function = instantiate({key: value for key, value in metric.items() if key != "name"})
            parameters = inspect.signature(function).parameters
            for key, parameter in parameters.items():
                if key not in OFFERED and parameter.default is parameter.empty:
                    raise unknown("argument", key, OFFERED)
        built[name] = function, [key for key in parameters if key in OFFERED and key not in metric]
    return built
