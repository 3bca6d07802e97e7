"""Public files, downloaded once and checked against their SHA-256.

Given a data folder, nothing is downloaded: the folder holds the files. It is a scenario's `folder`, or else
the environment variable KNOCKBENCH_DATA.
"""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from knockbench.errors import InputError, NotApplicable, install_command

if TYPE_CHECKING:
    import pandas as pd

TIMEOUT = 30  # seconds without an answer from the server
_SET_FOLDER = "set scenario.folder=DIR, or the environment variable KNOCKBENCH_DATA"


@dataclass(frozen=True)
class PublicFile:
    """A file at a public address, with the SHA-256 of its content."""

    url: str
    sha256: str

    @property
    def name(self) -> str:
        """Its name in the cache and in a data folder."""
        return f"{self.sha256[:8]}-{PurePosixPath(self.url).name}"

    def path(self, folder: str | None = None) -> Path:
        """The checked file, in the data folder or else in the cache. `NotApplicable` if it cannot be had."""
        import pooch

        if (local := data_folder(folder)) is None:
            path = Path(pooch.os_cache("knockbench"), self.name)
            if (failure := _download(self, path)) is not None:
                raise NotApplicable(
                    f"could not download {self.url} ({failure}). Without a network, save it as "
                    f"DIR/{self.name} and {_SET_FOLDER}"
                )
            return path
        path = local / self.name
        if not path.is_file():
            raise NotApplicable(
                f"needs the data file {self.name} in {local}: save {self.url} under that name, or "
                f"{_SET_FOLDER}"
            )
        if pooch.file_hash(str(path)) != self.sha256:
            raise InputError(f"{path} is not the file at {self.url}: its SHA-256 is not {self.sha256}")
        return path

    def read_r(self, folder: str | None = None) -> dict[str, Any]:
        """The objects of an .RData file, by name. A matrix with names is an xarray `DataArray`."""
        if find_spec("rdata") is None:
            raise NotApplicable(f"needs a reader of R's data files: {install_command('real')}")
        import rdata

        path = self.path(folder)
        with warnings.catch_warnings(action="ignore"):  # about encodings, and classes that it has no type for
            return rdata.read_rda(path)


def on_github(repository: str, commit: str, path: str, sha256: str) -> PublicFile:
    """A file as one commit of a public repository has it, so that its address keeps its content."""
    return PublicFile(f"https://raw.githubusercontent.com/{repository}/{commit}/{path}", sha256)


def data_folder(folder: str | None) -> Path | None:
    """The folder that takes the place of downloads, if there is one."""
    folder = folder or os.environ.get("KNOCKBENCH_DATA")
    return Path(folder).expanduser() if folder else None


def public_table(
    file: str, folder: str | None, prepare: "Callable[[str | None], pd.DataFrame] | None"
) -> "pd.DataFrame":
    """The CSV `file` in the data folder, or else the table that `prepare(folder)` makes from public files."""
    import pandas as pd

    local = data_folder(folder)
    if local is not None and (local / file).is_file():
        return pd.read_csv(local / file)
    if prepare is None:
        raise NotApplicable(f"needs the data file {file}: {_SET_FOLDER}")
    return prepare(folder)


@cache
def _download(file: PublicFile, path: Path) -> str | None:
    """Download `file` unless `path` has it, and return the kind of any failure.

    A process tries once, so that a study behind a firewall does not wait in every replication.
    """
    import pooch

    try:
        pooch.retrieve(
            file.url, file.sha256, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT)
        )
    except OSError as error:
        return type(error).__name__
    except ValueError as error:
        raise InputError(f"{file.url} has changed: its SHA-256 is not {file.sha256}") from error
    return None
