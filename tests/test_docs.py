"""The manual's examples run, its links lead somewhere, and its generated parts are current.

Blocks marked `python` or `sh` run in order, in a folder that holds only `examples`. A block after a comment
`<!-- file: NAME -->` is saved under that name. Blocks marked `py` or `console` are not run.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import knockbench as kb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [
    page for page in PAGES if re.search("^```(python|sh)$", page.read_text("utf-8"), re.MULTILINE)
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    namespace = {}
    for name, language, code in BLOCK.findall(page.read_text("utf-8")):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


def anchors(page):
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_agree_with_the_summaries(page):
    text = page.read_text("utf-8")
    assert runpy.run_path(ROOT / "docs/tables.py")["filled"](text) == text, "run make docs"


def test_the_api_reference_is_current_and_has_every_public_name():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert runpy.run_path(ROOT / "docs/api.py")["page"]() == text, "run make docs"
    assert sorted(re.findall(r"^### (\w+)", text, re.MULTILINE)) == kb.__all__
