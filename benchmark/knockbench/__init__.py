"""Benchmark and run variable selection under false discovery rate control.

Each part lists its public names in `PUBLIC`, with the module that holds each. Programs and YAML files use
`knockbench.NAME`, so modules can move. Names load on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

_PARTS = (
    "data",
    "contract",
    "models",
    "covariates",
    "knockoffs",
    "methods",
    "methods.rivals",
    "simulate",
    "api",
)
_HOMES = {"InputError": "errors", "NotApplicable": "errors"} | {
    name: f"{part}.{module}"
    for part in _PARTS
    for name, module in import_module(f"knockbench.{part}").PUBLIC.items()
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'knockbench' has no attribute {name!r}")
    return getattr(import_module(f"knockbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
