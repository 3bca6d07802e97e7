"""How methods, scenarios and sweep points are named in figures and tables.

Tables to look things up in show settings as they are typed. What is meant for a paper uses words and symbols,
and any `math_label`. Its mathematics lies between two marks that no user's text can hold, so that every other
dollar sign stays text.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from knockbench.study.scoring.metrics import measure
from knockbench.study.scoring.summary import Summaries

MATH = "\ue000"  # of Unicode's private use area
FORMULA = re.compile(r"\$([^$]+)\$")  # in a math_label
_SYMBOLS = {"rho": "ρ", "target_fdr": "target FDR", "l1_ratio": "L1 ratio"}
_AXES = {
    "amplitude": "Amplitude",
    "target_fdr": "Target FDR",
    "scenario.n": "Sample size n",
    "scenario.p": "Variables p",
    "scenario.k": "Signals k",
    "scenario.rho": "Correlation ρ",
}


def number(value: Any) -> str:
    """An amplitude or a swept value, as it would be typed."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def swept(summary: pd.DataFrame) -> list[str]:
    """The columns of the keys that a study sweeps."""
    axes = list(summary.columns[4 : summary.columns.get_loc("replications")])
    return ["target_fdr", *axes] if summary["target_fdr"].nunique() > 1 else axes


def column_of(key: str) -> str:
    """The summary's column for a key of the study."""
    return "target_fdr" if key == "fdr" else key


def pieces(caption: str) -> Iterator[tuple[str, bool]]:
    """A caption's pieces, each with whether it is mathematics."""
    return ((piece, place % 2 == 1) for place, piece in enumerate(caption.split(MATH)))


class Captions:
    """Names with their settings as they are typed."""

    def __init__(self, result: Summaries) -> None:
        self.summary = result.summary
        methods = self.summary.drop_duplicates("method")
        self.labels: dict[str, str] = {}  # these mark an oracle, and tell apart methods with one label
        for row, shared in zip(methods.itertuples(), methods["label"].duplicated(keep=False), strict=True):
            label = self._label("method", row.method, row.label)
            label += f" [{row.method}]" if shared and MATH not in label else ""
            self.labels[row.method] = f"{label} (oracle)" if row.oracle else label
        self.methods = {
            row.method: _with(self.labels[row.method], self._settings(row.settings))
            for row in methods.itertuples()
        }

    def panels(self, by: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
        """The summary's rows for each scenario and each value of the columns `by`, with a heading."""
        for _, scenario in self.summary.groupby("scenario", sort=False):
            for _, rows in scenario.groupby(["scenario", *by], sort=False):
                first = rows.iloc[0]
                yield self.scenario(first, *(self.setting(key, first[key]) for key in by)), rows

    def scenario(self, row: pd.Series, *more: str) -> str:
        """The scenario of a row of the summary."""
        label = self._label("scenario", row["scenario"], row["scenario_label"])
        return _with(label, self._settings(row["scenario_settings"]), *more)

    def setting(self, key: str, value: Any) -> str:
        """A key at one value."""
        return f"{key.removeprefix('scenario.')}={number(value)}"

    def _settings(self, typed: str) -> str:
        return typed

    def _label(self, kind: str, name: str, label: str) -> str:
        return label.replace(MATH, "")


class PaperCaptions(Captions):
    """Names in words and symbols. `options` are a figure's keys, whose labels serve a table too."""

    def __init__(self, result: Summaries, options: dict[str, Any]) -> None:
        self._maths = result.record["math_labels"]
        self._given = {key: str(text).replace(MATH, "") for key, text in options["labels"].items()}
        self._given |= {key: _marked(str(text)) for key, text in options["math_labels"].items()}
        super().__init__(result)

    def measure(self, name: str) -> str:
        """The name of a measure."""
        return self._given.get(name, measure(name).title)

    def key(self, key: str) -> str:
        """The name of the amplitude or of a swept key."""
        words = _words(key)
        return self._given.get(key) or _AXES.get(key, words[:1].upper() + words[1:])

    def axis(self, key: str) -> str:
        """The same, on the x axis."""
        return self._given.get("x") or self.key(key)

    def value(self, value: Any) -> str:
        """A swept value. One that names a part is put in words."""
        found = re.search(r"'_target_': '[\w.]*?(\w+)'", text := number(value))
        return _spaced(found[1]) if found else text

    def setting(self, key: str, value: Any) -> str:
        name, text = self._given.get(key) or _words(key), self.value(value)
        if text in ("true", "false"):
            return f"{'with' if text == 'true' else 'without'} {name}"
        if key.rpartition(".")[2] in ("sampler", "statistic", "covariates", "signal", "outcome"):
            return f"{_spaced(text).removesuffix(f' {name}')} {name}"
        return f"{name} = {text}"

    def _settings(self, typed: str) -> str:
        settings = [
            each.partition("=") for each in re.split(r", (?=[\w.]+=)", typed.replace(MATH, "")) if each
        ]
        return ", ".join(self.setting(key, value) for key, _, value in settings)

    def _label(self, kind: str, name: str, label: str) -> str:
        math = self._maths[kind].get(name)
        return _marked(math) if math else super()._label(kind, name, label)


def _words(key: str) -> str:
    parts = key.split(".")
    own = parts[2:] if parts[0] == "method" else parts[1:] if parts[0] == "scenario" else parts
    return " ".join(_SYMBOLS.get(part, part.replace("_", " ").strip()) for part in own)


def _spaced(name: str) -> str:
    """A class's name in words: ShrinkageSampler is a shrinkage sampler, and LightGBMGain keeps its GBM."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).replace("_", " ").split()
    return " ".join(word if word.isupper() else word.lower() for word in words)


def _marked(math_label: str) -> str:
    return FORMULA.sub(rf"{MATH}\1{MATH}", math_label.replace(MATH, ""))


def _with(label: str, *settings: str) -> str:
    shown = ", ".join(filter(None, settings))
    return f"{label} ({shown})" if shown else label
