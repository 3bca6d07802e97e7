import errno
from pathlib import Path

import pytest

from knockbench.errors import InputError
from knockbench.report.table.files import check_folder, write_files


def write_both(table, page, folder):
    write_files({"variables.csv": table}, page, folder)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_a_run_replaces_an_earlier_one(tmp_path):
    write_both("a\n", "<p>é</p>", tmp_path)
    write_both("b\n", "<p>2</p>", tmp_path)
    (tmp_path / "variables.csv").unlink()
    write_both("c\n", "<p>3</p>", tmp_path)
    found = contents(tmp_path)
    assert len(found) == 2 and found["variables.csv"] == b"c\n" and found["report.html"].startswith(b"<p>3")


def test_an_earlier_runs_further_files_go_unless_edited_or_spared(tmp_path):
    write_files(dict.fromkeys(["variables.csv", "stale.csv", "edited.csv", "read.yaml"], "1"), "", tmp_path)
    (tmp_path / "edited.csv").write_text("mine")
    with pytest.raises(InputError, match="will not replace edited.csv in"):
        check_folder(tmp_path, ["variables.csv", "stale.csv", "edited.csv"])
    write_files({"variables.csv": "2"}, "", tmp_path, spare=["read.yaml"])
    assert set(contents(tmp_path)) == {"variables.csv", "report.html", "edited.csv", "read.yaml"}


def link(path):
    path.symlink_to(path.rename(path.with_name("elsewhere")))


CHANGES = {
    "appended to": lambda path: path.write_bytes(path.read_bytes() + b"my note\n"),
    "edited": lambda path: path.write_bytes(path.read_bytes().replace(b"1", b"2", 1)),
    "the user's own": lambda path: path.write_text("variable,selected,score\nWritten by knockbench select."),
    "a link": link,
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["variables.csv", "report.html"])
def test_any_other_file_is_left_alone(name, change, tmp_path):
    write_both("1\n", "<p>1</p>", tmp_path)
    CHANGES[change](tmp_path / name)
    before = contents(tmp_path)
    for attempt in (check_folder, lambda folder: write_both("new", "new", folder)):
        with pytest.raises(InputError, match=f"will not replace .*{name}.*another --out"):
            attempt(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_both_files_are_written_or_neither(step, fault, earlier, tmp_path, monkeypatch):
    if earlier:
        write_both("old", "old", tmp_path)
    before, real = contents(tmp_path), getattr(Path, step)

    def failing(path, argument):
        if path.name == "report.html":
            raise fault
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    with pytest.raises((InputError, KeyboardInterrupt)):
        write_both("new", "new", tmp_path)
    assert contents(tmp_path) == before
