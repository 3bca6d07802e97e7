"""`key=value` words in Hydra's grammar, and how a value is set in a config."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Transformer
from hydra.errors import HydraException

from knockbench.config.catalogue import has_target, literal
from knockbench.errors import InputError, unknown

MOST_POINTS = 1000
# Paths, names and addresses hold characters that the grammar refuses or reads as numbers.
_VERBATIM = ("out", "name", "title", "runner.address", "scenario.path")


@dataclass(frozen=True)
class Override:
    """A key with its value, or with the values of a sweep."""

    key: str
    values: list[Any]
    sweep: bool = False


def parse(words: Sequence[str]) -> list[Override]:
    """Read overrides. A leading + is allowed and never needed."""
    if isinstance(words, str):
        raise InputError(f"overrides must be a list of key=value words, such as [{words!r}]")
    return [_parse(word) for word in words]


def _parse(word: str) -> Override:
    key, equals, text = word.lstrip("+").partition("=")
    if not equals or key.startswith("~"):
        raise InputError(f"expected key=value, not {word!r}")
    if key in _VERBATIM and not text.startswith(("'", '"')):
        return Override(key, [None if text == "null" else literal(text)])
    try:
        (parsed,) = OverridesParser.create().parse_overrides([f"{key}={text}"])
        if not parsed.is_sweep_override():
            return Override(key, [parsed.value()])
        swept = islice(parsed.sweep_iterator(Transformer.identity), MOST_POINTS + 1)
        values: list[Any] = [parsed._convert_value(value) for value in swept]
        if parsed.is_range_sweep():  # rounding errors must neither show nor let the range reach its end
            stop = parsed._value.stop  # type: ignore[union-attr]
            values = [round(value, 12) + 0 for value in values if round(value - stop, 12)]
    except (HydraException, ValueError) as error:
        cause = str(error).splitlines()[0].strip()
        raise InputError(f"cannot read {word!r}: {cause}; put text with odd characters in quotes") from None
    if not 0 < len(values) <= MOST_POINTS:
        raise InputError(f"{word!r} must give between 1 and {MOST_POINTS} values")
    return Override(key, values, sweep=True)


def assign(config: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key. A mapping is merged into the one there, unless it has a `_target_` of its own."""
    head, _, rest = str(key).partition(".")
    if rest:
        if not isinstance(config.get(head), dict):
            raise unknown("group of settings", head, [k for k in config if isinstance(config[k], dict)])
        assign(config[head], rest, value)
    elif isinstance(value, dict) and isinstance(config.get(head), dict) and not has_target(value):
        merge(config[head], value.items())
    else:
        config[head] = deepcopy(value)


def merge(config: dict[str, Any], changes: Iterable[tuple[str, Any]]) -> None:
    """Set each of `changes`."""
    for key, value in changes:
        assign(config, key, value)
