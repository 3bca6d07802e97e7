"""The versions of Python, R and their packages. An R package is named as in "glmnet (R)"."""

import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
R_SUFFIX = " (R)"
_OF_THIS_MACHINE = re.compile(r"^\.\./|\.dist-info/|__editable__|\.pth,|\.pyc,")  # lines of a RECORD file


def of_package(name: str) -> str | None:
    """The version of a Python package as it is installed now."""
    return PYTHON if name == "python" else next(map(_version, metadata.distributions(name=name)), None)


def of_modules(tops: Iterable[str]) -> dict[str, str]:
    """The packages that provide some top-level modules, as they were when this process first asked."""
    return {name: version for top in tops for name, version in _of_module(top).items()}


def is_of_r(name: str) -> bool:
    """Whether a name is that of R or of an R package."""
    return name == "R" or name.endswith(R_SUFFIX)


def named_for_r(found: Mapping[str, str]) -> dict[str, str]:
    """R's own list of versions, with names that no Python package has."""
    return {name if name == "R" else name + R_SUFFIX: version for name, version in found.items()}


def of_r() -> dict[str, str]:
    """R, and every package that a new R process could load."""
    from knockbench.methods.rivals.r_session import installed_versions

    return named_for_r(installed_versions())


of_r_in_worker = cache(of_r)


@cache
def _of_module(top: str) -> dict[str, str]:
    names = {each.name for each in _providers().get(top, ())}
    return {name: version for name in names if (version := of_package(name))}


def _version(package: metadata.Distribution) -> str:
    """One that was installed from a folder or from git can change and keep its number, so its files count."""
    from_source = package.read_text("direct_url.json") and "conda" not in (
        package.read_text("INSTALLER") or ""
    )
    if not from_source or package.name == "knockbench":  # whose modules count one by one
        return package.version
    lines = sorted((package.read_text("RECORD") or "").splitlines())
    content = "\n".join(line for line in lines if not _OF_THIS_MACHINE.search(line))
    return f"{package.version} built from {hashlib.sha256(content.encode()).hexdigest()[:8]}"


@cache
def _providers() -> dict[str, list[metadata.Distribution]]:
    """What `metadata.packages_distributions` gives, in a twentieth of its time."""
    providers = defaultdict(list)
    for each in metadata.distributions():
        listed = each.read_text("top_level.txt") or each.read_text("RECORD") or ""
        for top in set(re.findall(r"^(\w+)(?:/|\.py,|$)", listed, re.MULTILINE)) - {"__pycache__"}:
            providers[top].append(each)
    return providers
