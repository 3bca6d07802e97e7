"""The keys of settings. What the code behind them was is kept with each result; see `provenance`."""

import dataclasses
import hashlib
import json
from functools import cache
from typing import Any

import knockbench
from knockbench.config.specs import Spec
from knockbench.config.targets import with_strings
from knockbench.study.store.provenance import file_digest


def digest(*parts: Any) -> str:
    """A key for plain values, whatever the order of their mappings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Keys:
    """The keys of methods and scenarios, as their files are now. A file counts by content, not by place."""

    def __init__(self) -> None:
        self._file = cache(file_digest)

    def files(self, spec: Spec) -> dict[str, str]:
        """The digest of each file that a spec lists."""
        return {path: self._file(path) for path in spec.files}

    def of(self, spec: Spec) -> str:
        """A key for a spec's settings, its listed files and its table."""
        files = self.files(spec)
        return digest(spec.base, _typed(with_strings(spec.settings, files)), list(files.values()))


def _typed(node: Any) -> Any:
    """Settings in which a packaged part's real numbers are floats, so that rho=0 is rho=0.0.

    Other code may tell the two apart, as scikit-learn does with max_features=1.
    """
    if not isinstance(node, dict):
        return node
    reals = _real_settings(str(node.get("_target_")))
    return {
        key: float(each) if key in reals and type(each) is int else _typed(each) for key, each in node.items()
    }


@cache
def _real_settings(target: str) -> set[str]:
    name = target.removeprefix("knockbench.")
    part = getattr(knockbench, name) if name in knockbench.__all__ else None
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    kinds = {field.name: getattr(field.type, "__args__", (field.type,)) for field in fields}
    return {name for name, allowed in kinds.items() if float in allowed and int not in allowed}
