"""How methods, scenarios and sweep points are named in figures and tables.

Tables to look things up in show settings as they are typed. What is meant for a paper uses words and symbols,
and any `math_label`. Its mathematics lies between two marks that no user's text can hold, so that every other
dollar sign stays text.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import pandas as pd

from knockbench.report.studies.dimensions import setting_keys
from knockbench.study.scoring.metrics import measure
from knockbench.study.scoring.summary import Summaries

MATH = "\ue000"  # of Unicode's private use area
FORMULA = re.compile(r"\$([^$]+)\$")  # in a math_label
_SYMBOLS = {"rho": "ρ", "target_fdr": "target FDR", "l1_ratio": "L1 ratio"}
_NAMES = {
    "amplitude": "Amplitude",
    "target_fdr": "Target FDR",
    "method": "Method",
    "scenario": "Scenario",
    "vary": "Varied",
}
_AXES = _NAMES | {
    "realised_fdr": "Realised FDR",
    "scenario.n": "Sample size n",
    "scenario.p": "Variables p",
    "scenario.k": "Signals k",
    "scenario.rho": "Correlation ρ",
}


Row: TypeAlias = pd.Series | dict[str, Any]  # of the summary


def number(value: Any) -> str:
    """An amplitude or a swept value, as it would be typed."""
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def pieces(caption: str) -> Iterator[tuple[str, bool]]:
    """A caption's pieces, each with whether it is mathematics."""
    return ((piece, place % 2 == 1) for place, piece in enumerate(caption.split(MATH)))


class Captions:
    """Names with their settings as they are typed."""

    def __init__(self, result: Summaries) -> None:
        summary, self._record = result.summary, result.record
        self.keys = setting_keys(summary, result.record)
        methods = {}
        for row in summary.drop_duplicates("method").itertuples():
            label = self._label("method", row.method, row.label)
            methods[row.method] = _with(label, "oracle" if row.oracle else "", self._settings(row.settings))
        self.methods = _told_apart(methods)

        self._scenarios: dict[str, tuple[str, str]] = {}  # each one's label and settings
        scenarios = summary.drop_duplicates("scenario")
        alike = scenarios.duplicated(["scenario_label", "scenario_settings", "amplitude"], keep=False)
        for row, is_alike in zip(scenarios.itertuples(), alike, strict=True):
            label = self._label("scenario", row.scenario, row.scenario_label)
            label = f"{label} [{row.scenario}]" if is_alike else label
            self._scenarios[row.scenario] = label, self._settings(row.scenario_settings)
        self._amplitudes = {
            name: self.setting("amplitude", amplitudes[0])
            for name, amplitudes in summary.groupby("scenario")["amplitude"].unique().items()
            if len(amplitudes) == 1 and "amplitude" not in self.keys
        }

    def scenario(self, row: Row, *more: str) -> str:
        """The scenario of a row of the summary, with its settings and any `more`."""
        return _with(*self._scenarios[row["scenario"]], *more)

    def heading(self, row: Row, key: str) -> str:
        """A row's value of one of the keys along which cells are laid out."""
        if key == "method":
            return self.methods[row["method"]]
        if key == "scenario":
            return self.headings(row, [key])
        key = row["varied"] if key == "vary" else key
        return self.setting(key, row[key])

    def headings(self, row: Row, keys: Sequence[str]) -> str:
        """One heading for several keys. A scenario shows its amplitude if it has only one."""
        settings = [self.heading(row, key) for key in keys if key != "scenario"]
        if "scenario" not in keys:
            return ", ".join(settings)
        return self.scenario(row, self._amplitudes.get(row["scenario"], ""), *settings)

    def baseline(self, cells: pd.DataFrame) -> list[str]:
        """Sentences with the values that the factors of `vary` keep while another is varied."""
        texts = {}
        for name, rows in cells.groupby("scenario", sort=False) if self._record["vary"] else ():
            values, varied = self._record["baselines"].get(name, {}), set(rows["varied"])
            held = [
                self.setting(key, values[key])
                for key in self._record["vary"]
                if key in values and varied != {key}
            ]
            texts[name] = ", ".join(held)
        if len(set(texts.values())) == 1:
            return [f"Baseline: {text}." for text in set(texts.values()) if text]
        return [f"Baseline of {self._scenarios[name][0]}: {text}." for name, text in texts.items()]

    def key(self, key: str) -> str:
        """The name of a key."""
        return _NAMES.get(key, key.removeprefix("scenario."))

    def setting(self, key: str, value: Any) -> str:
        """A key at one value."""
        return f"{key.removeprefix('scenario.')}={number(value)}"

    def _settings(self, typed: str) -> str:
        return typed.replace(MATH, "")

    def _label(self, kind: str, name: str, label: str) -> str:
        return label.replace(MATH, "")


class PaperCaptions(Captions):
    """Names in words and symbols. `options` are a figure's keys, whose labels serve a table too."""

    def __init__(self, result: Summaries, options: dict[str, Any]) -> None:
        self._swept_methods = {
            key.split(".")[1] for key in result.record["axes"] if key.startswith("method.")
        }
        self._maths = result.record["math_labels"]
        self._given = {key: str(text).replace(MATH, "") for key, text in options["labels"].items()}
        self._given |= {key: _marked(str(text)) for key, text in options["math_labels"].items()}
        super().__init__(result)

    def measure(self, name: str) -> str:
        """The name of a measure."""
        return self._given.get(name, measure(name).title)

    def key(self, key: str) -> str:
        """The name of the amplitude or of a swept key."""
        words = self._words(key)
        return self._given.get(key) or _AXES.get(key, words[:1].upper() + words[1:])

    def axis(self, key: str) -> str:
        """The same, on the x axis."""
        return self._given.get("x") or self.key(key)

    def value(self, value: Any) -> str:
        """A value. One that defines a part is put in words, and so is a formula: 2 * p becomes 2p."""
        text = number(value)
        if found := re.search(r"'_target_': '[\w.]*?(\w+)',? ?", text):
            own = re.sub(r"[{}']", "", text.replace(found[0], "")).replace(": ", " = ").strip(", ")
            return _with(_spaced(found[1]), own)
        return re.sub(r"(?<=\d) ?\* ?(?=[a-z]\b)", "", text).replace(" * ", " × ")

    def setting(self, key: str, value: Any) -> str:
        name, text = self._given.get(key) or self._words(key), self.value(value)
        if text in ("true", "false"):
            return f"{'with' if text == 'true' else 'without'} {name}"
        if key.rpartition(".")[2] in ("sampler", "statistic", "covariates", "signal", "outcome"):
            part, bracket, own = text.partition(" (")
            return f"{_spaced(part).removesuffix(f' {name}')} {name}{bracket}{own}"
        return f"{name} = {text}"

    def _settings(self, typed: str) -> str:
        settings = [
            each.partition("=") for each in re.split(r", (?=[\w.]+=)", typed.replace(MATH, "")) if each
        ]
        return ", ".join(self.setting(key, value) for key, _, value in settings)

    def _label(self, kind: str, name: str, label: str) -> str:
        math = self._maths[kind].get(name)
        return _marked(math) if math else super()._label(kind, name, label)

    def _words(self, key: str) -> str:
        """A key in words. A method's setting names its method only if the settings of several are swept."""
        head, *parts = key.split(".")
        if head == "method" and parts:
            parts = parts[len(self._swept_methods) < 2 :]
        elif head != "scenario" or not parts:
            parts = [head, *parts]
        return " ".join(_SYMBOLS.get(part, part.replace("_", " ").strip()) for part in parts)


def _spaced(name: str) -> str:
    """A class's name in words: ShrinkageSampler is a shrinkage sampler, and LightGBMGain keeps its GBM."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).replace("_", " ").split()
    return " ".join(word if word.isupper() else word.lower() for word in words)


def _marked(math_label: str) -> str:
    return FORMULA.sub(rf"{MATH}\1{MATH}", math_label.replace(MATH, ""))


def _told_apart(captions: dict[str, str]) -> dict[str, str]:
    """Captions by name, of which those that are alike end in their names."""
    counts = Counter(captions.values())
    return {name: f"{text} [{name}]" if counts[text] > 1 else text for name, text in captions.items()}


def _with(label: str, *settings: str) -> str:
    shown = ", ".join(filter(None, settings))
    return f"{label} ({shown})" if shown else label
