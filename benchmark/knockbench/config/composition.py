"""Reading, composing and writing YAML as Hydra does. All use of Hydra's private modules is in this file.

`hydra.compose` needs `hydra.initialize`, which would disturb a Hydra app that the user is running, and would
let the first config's folder beat every other, so that a user's part lost to a packaged one. So we call the
loader behind it. OmegaConf's public `load` and `to_yaml` parse every string as an interpolation, which a
title is not. So we use the YAML dialect behind them.
"""

import warnings
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf._utils import get_omega_conf_dumper, get_yaml_loader

from knockbench.config.interpolation import escape_text, unescape_text

SUFFIXES = (".yaml", ".yml")


def read_yaml(path: Path) -> Any:
    """A file's content, as it is written."""
    return yaml.load(path.read_text("utf-8"), get_yaml_loader())


def as_yaml(config: dict[str, Any]) -> str:
    """The text that `read_yaml` reads as this config."""
    dumper: Any = type("Dumper", (get_omega_conf_dumper(),), {"ignore_aliases": lambda *_: True})
    return yaml.dump(config, Dumper=dumper, allow_unicode=True, sort_keys=False)


def compose(name: str, places: list[Path]) -> Any:
    """The config of that name with its `defaults` list composed. An earlier place beats a later one."""
    SourcesRegistry.instance().register(_Folder)
    search = create_config_search_path(None)
    for place in reversed(places):
        search.prepend("knockbench", f"{_Folder.scheme()}://{place}")
    with warnings.catch_warnings(action="ignore"):  # advice on moving from Hydra 1.0
        config = ConfigLoaderImpl(search).load_configuration(name, [], RunMode.RUN, from_shell=False)
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    return unescape_text(OmegaConf.to_container(own))


class _Folder(FileConfigSource):
    """A folder of configs that may end in .yml too, and whose titles and labels are text."""

    @staticmethod
    def scheme() -> str:
        return "knockbench"

    def is_config(self, config_path: str) -> bool:
        return bool(self._files(config_path))

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._files(config_path)[0]
        return ConfigResult(
            config=OmegaConf.create(escape_text(read_yaml(path) or {})),
            path=self.full_path(),
            provider=self.provider,
            header=self._get_header_dict(path.read_text("utf-8")),
        )

    def _files(self, config_path: str) -> list[Path]:
        endings = [""] if config_path.endswith(SUFFIXES) else SUFFIXES
        return [path for ending in endings if (path := Path(self.path, config_path + ending)).is_file()]
