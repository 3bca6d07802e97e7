"""A command's page and the files beside it. They replace only an earlier run's unchanged files, all or none.

The page ends in a stamp with the checksums of itself and of the other files, by which a later run knows them.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from hashlib import sha256
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory

from knockbench.errors import InputError

TABLE, PAGE = "variables.csv", "report.html"
_STAMP = re.compile(rb"<!-- SHA-256 of the above: (\w{64})((?:; of [\w.-]+: \w{64})*) -->\n\Z")
_ENTRY = re.compile(r"; of ([\w.-]+): (\w{64})")


def check_folder(folder: Path, names: Collection[str] = (TABLE,), page_name: str = PAGE) -> None:
    """Make the output folder, and refuse one that cannot be written or whose files must not be replaced.

    `names` are the files that will be written beside the page.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".knockbench-", dir=folder):
            ours = _unchanged(folder, page_name)
    except OSError as error:
        raise _unwritable(folder, error) from None
    if foreign := [name for name in (*names, page_name) if lexists(folder / name) and name not in ours]:
        them = "it" if len(foreign) == 1 else "them"
        raise InputError(
            f"will not replace {' and '.join(foreign)} in {folder}: no checksum in {page_name} shows {them} "
            f"to be unchanged output of knockbench; move or delete {them}, or choose another --out"
        )


def write_files(
    files: Mapping[str, str], page: str, folder: Path, page_name: str = PAGE, spare: Collection[str] = ()
) -> None:
    """Write the texts of `files`, by name, and the page. After any fault, the folder is as it was.

    An earlier run's unchanged files go even if this run writes none in their place, as they describe another
    analysis. Those named in `spare`, such as a file that this run read, stay.
    """
    check_folder(folder, files, page_name)
    contents, body = {name: text.encode() for name, text in files.items()}, f"{page}\n".encode()
    entries = "".join(f"; of {name}: {_checksum(content)}" for name, content in contents.items())
    contents[page_name] = body + f"<!-- SHA-256 of the above: {_checksum(body)}{entries} -->\n".encode()
    try:
        with TemporaryDirectory(prefix=".knockbench-", dir=folder) as place, ExitStack() as undo:
            drafts = Path(place)
            for name, content in contents.items():
                (drafts / name).write_bytes(content)
            for name in _unchanged(folder, page_name).difference([page_name, *spare]):
                (folder / name).replace(drafts / f"earlier {name}")
                undo.callback((drafts / f"earlier {name}").replace, folder / name)
            for name in files:
                (drafts / name).replace(folder / name)
                undo.callback((folder / name).unlink)
            (drafts / page_name).replace(folder / page_name)
            undo.pop_all()
    except OSError as error:
        raise _unwritable(folder, error) from None


def _unchanged(folder: Path, page_name: str) -> set[str]:
    """The names of the files that are as the page's stamp says."""
    page = _content(folder / page_name)
    if not (stamp := _STAMP.search(page)):
        return set()
    entries = _ENTRY.findall(stamp[2].decode())
    names = {name for name, checksum in entries if _checksum(_content(folder / name)) == checksum}
    return names | {page_name} if _checksum(page[: stamp.start()]) == stamp[1].decode() else names


def _content(path: Path) -> bytes:
    """An ordinary file's bytes. Anything else, such as a link, was not written here."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"cannot write to the folder {folder}: {error.strerror}")
