"""The two files of a selection. They replace only an earlier run's unchanged files, and both or neither.

The page ends in a stamp with the checksums of itself and of the table, by which a later run knows them.
"""

import re
from contextlib import ExitStack
from hashlib import sha256
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory

from knockbench.errors import InputError

TABLE, PAGE = "variables.csv", "report.html"
_STAMP = re.compile(rb"<!-- SHA-256 of the above: (\w{64}); of variables\.csv: (\w{64}) -->\n\Z")


def check_folder(folder: Path) -> None:
    """Make the output folder, and refuse one that cannot be written or whose files must not be replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".knockbench-", dir=folder):
            _refuse_foreign(folder)
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_both(table: str, page: str, folder: Path) -> None:
    """Write the texts of variables.csv and report.html. After any fault, the folder is as it was."""
    check_folder(folder)
    rows, body = table.encode(), f"{page}\n".encode()
    stamp = f"<!-- SHA-256 of the above: {_checksum(body)}; of {TABLE}: {_checksum(rows)} -->\n"
    try:
        with TemporaryDirectory(prefix=".knockbench-", dir=folder) as name, ExitStack() as undo:
            drafts = Path(name)
            (drafts / TABLE).write_bytes(rows)
            (drafts / PAGE).write_bytes(body + stamp.encode())
            if (folder / TABLE).exists():
                (folder / TABLE).replace(drafts / "earlier")
                undo.callback((drafts / "earlier").replace, folder / TABLE)
            (drafts / TABLE).replace(folder / TABLE)
            undo.callback((folder / TABLE).unlink)
            (drafts / PAGE).replace(folder / PAGE)
            undo.pop_all()
    except OSError as error:
        raise _unwritable(folder, error) from None


def _refuse_foreign(folder: Path) -> None:
    page = _content(folder / PAGE)
    stamp = _STAMP.search(page)
    unchanged = {
        PAGE: stamp and stamp[1].decode() == _checksum(page[: stamp.start()]),
        TABLE: stamp and stamp[2].decode() == _checksum(_content(folder / TABLE)),
    }
    if foreign := [name for name in (TABLE, PAGE) if lexists(folder / name) and not unchanged[name]]:
        them = "it" if len(foreign) == 1 else "them"
        raise InputError(
            f"will not replace {' and '.join(foreign)} in {folder}: no checksum in {PAGE} shows {them} to be "
            f"unchanged output of knockbench select; move or delete {them}, or choose another --out"
        )


def _content(path: Path) -> bytes:
    """An ordinary file's bytes. Anything else, such as a link, was not written here."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"cannot write to the folder {folder}: {error.strerror}")
