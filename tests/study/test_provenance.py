"""A result is used again only while all that it really ran is unchanged."""

import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import knockbench as kb
from knockbench.cli import main
from knockbench.study.store import provenance
from knockbench.study.store.database import open_store
from knockbench.study.store.tracing import command_words

ONE = ["replications=1", "amplitudes=[1]"]
PLUGINS = {
    "by_path": "import sys; sys.path.insert(0, str(HERE / 'lib')); import hidden\nPICK = lambda: hidden.PICK",
    "by_name": "import importlib\nPICK = lambda: importlib.import_module('sha' + 'red').PICK",
    "second": "def PICK():\n    import shared\n    return shared.PICK",
    "reader": "PICK = lambda: int((HERE / 'pick.txt').read_text())",
    "logger": "OUT = HERE / 'out.txt'\nPICK = lambda: OUT.write_text('1') and int(OUT.read_text())",
    "runner": "import subprocess\nPICK = lambda: int(subprocess.check_output(['sh', HERE / 'pick.sh']))",
    "optional": "try:\n    from extra import PICK\nexcept ImportError:\n    PICK = lambda: 1",
    "named": "PICK = lambda: 1",
    "shell": "import os\nPICK = lambda: os.system(f'sh {HERE}/exit.sh') >> 8",
    "mapped": "import numpy as np\nPICK = lambda: int(np.memmap(HERE / 'map.bin')[0]) - ord('0')",
    "run": "import runpy\nPICK = lambda: runpy.run_path(str(HERE / 'lib/script.py'))['PICK']",
}
FILES = {
    "lib/hidden.py": "PICK = 1",
    "shared.py": "PICK = 1",
    "pick.txt": "1",
    "pick.sh": "echo 1",
    "w.bin": "1",
    "exit.sh": "exit 1",
    "map.bin": "1",
    "lib/script.py": "PICK = 1",
}


def add_plugin(lab, name, source, **settings):
    head = "from pathlib import Path\nHERE = Path(__file__).parent\n"
    lab.write(f"{name}.py", f"{head}{source}\ndef method(X, y, fdr, rng, weights=None): return [PICK()]\n")
    lab.write(f"method/{name}.yaml", {"_target_": f"{name}.method", **settings})


def test_each_way_of_using_a_file_refreshes_its_users_and_no_others(lab, monkeypatch):
    for name, content in FILES.items():
        lab.write(name, content)
    for name, source in PLUGINS.items():
        add_plugin(lab, name, source, weights="own/w.bin" if name == "named" else None)
    words = [f"methods=[{','.join(PLUGINS)}]", *ONE]

    def stale():
        return [name for name, count in lab.lacking(*words).items() if count]

    assert lab.run(*words).failed == 0 and stale() == []
    users = (
        ["by_path"],
        ["by_name", "second"],
        ["reader"],
        ["runner"],
        ["named"],
        ["shell"],
        ["mapped"],
        ["run"],
    )
    for (name, content), expected in zip(FILES.items(), users, strict=True):
        lab.write(name, content.replace("1", "2"))
        assert stale() == expected, name
        lab.write(name, content)
    lab.write("out.txt", "2")
    lab.write("extra.py", "PICK = lambda: 2")
    assert stale() == ["optional"]

    (lab.own / "extra.py").unlink()
    shutil.copytree(lab.folder, copy := lab.folder.with_name(f"{lab.folder.name}-copy"))
    monkeypatch.chdir(copy)
    lab.own = copy / "own"
    assert stale() == []
    lab.write("lib/hidden.py", "PICK = 2")
    assert stale() == ["by_path"]
    assert [found for found, _ in lab.picks(*words, method="by_path").values()] == [[2]]


def test_a_plugin_that_is_edited_during_a_run_is_filed_under_what_ran(lab):
    source = """import os
def PICK():
    if not (HERE / 'edited').exists():
        (HERE / 'edited').touch()
        Path(__file__).write_text(Path(__file__).read_text().replace('return ' + '1', 'return ' + '2'))
    elif not (HERE / 'killed').exists():
        (HERE / 'killed').touch()
        os.kill(os.getpid(), 15)
    return 1"""
    add_plugin(lab, "restless", source)
    words = ["methods=[restless]", "replications=3", "amplitudes=[1]"]
    result = lab.run(*words)
    assert result.notes == ["restless"] and len({str(each) for each in result.selections()["selected"]}) == 1
    assert lab.lacking(*words) == {"restless": 1}
    add_plugin(lab, "restless", source)
    assert [found for found, _ in lab.picks(*words).values()] == [[1], [1], [1]]


def test_packaged_code_configs_and_packages_count_where_they_were_used(lab, monkeypatch):
    call = "kb.select(X, y, method='bh_screening').selected"
    lab.write("caller.py", f"import knockbench as kb\ndef method(X, y, fdr, rng): return {call}")
    lab.write("method/caller.yaml", {"_target_": "caller.method"})
    lab.write("method/k_best.yaml", {"_target_": "sklearn.feature_selection.SelectKBest", "k": 2})
    words = ["methods=[caller,k_best,top,by_screening]", *ONE]
    assert lab.run(*words).versions.keys() >= {"python", "numpy", "scikit-learn", "knockbench"}
    state = provenance.Snapshot._state

    def stale_without(name):
        monkeypatch.setattr(
            provenance.Snapshot, "_state", lambda self, each: each.name != name and state(self, each)
        )
        return [method for method, count in lab.lacking(*words).items() if count]

    assert stale_without("conf/method/bh_screening.yaml") == ["caller"]
    assert stale_without("methods/classical.py") == ["caller", "by_screening"]
    assert stale_without("scikit-learn") == ["k_best"]
    assert set(stale_without("tables/files.py")) <= {"caller"}
    assert stale_without("report/style.py") == []
    assert len(stale_without("study/running/seeds.py")) == len(stale_without("numpy")) == 4


def test_a_helper_counts_for_each_plugin_of_a_file_however_it_is_reached(lab):
    lab.write("helper.py", "PICK = 1")
    source = "import sys\ndef first(X, y, fdr, rng):\n    import helper\n    return [0]\n"
    lab.write("both.py", source + "def second(X, y, fdr, rng): return [sys.modules['hel' + 'per'].PICK]")
    words = ["methods=[{_target_:both.first},{_target_:both.second},top]", *ONE]
    assert lab.run(*words).failed == 0
    lab.write("helper.py", "PICK = 2")
    assert lab.lacking(*words) == {"first": 1, "second": 1, "top": 0}


def test_cached_bytecode_cannot_hide_an_edit(lab):
    add_plugin(lab, "dynamic", PLUGINS["by_name"])
    helper = lab.write("shared.py", "PICK = 1")
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    lab.write("shared.py", "PICK = 2")
    assert [found for found, _ in lab.picks("methods=[dynamic]", *ONE).values()] == [[2]]


def test_a_package_from_a_folder_counts_by_its_files_and_one_from_an_index_by_its_version(lab, monkeypatch):
    site = lab.folder / "site-packages"
    monkeypatch.syspath_prepend(site)

    def install(version, content, from_folder):
        (about := site / "theirs-0.dist-info").mkdir(parents=True, exist_ok=True)
        (site / "theirs.py").write_text(content)
        (about / "METADATA").write_text(f"Name: theirs\nVersion: {version}\n")
        (about / "RECORD").write_text(f"theirs.py,sha256={content.encode().hex()},8\n")
        (about / "direct_url.json").write_text('{"dir_info": {}}' if from_folder else "")

    add_plugin(lab, "user", "import theirs\nPICK = lambda: theirs.PICK")
    words = ["methods=[user,top]", *ONE]
    for from_folder, version in ((False, "1.1"), (True, "1.0")):
        install("1.0", "PICK = 1", from_folder)
        assert lab.run(*words).versions["theirs"].startswith("1.0")
        install(version, "PICK = 2", from_folder)
        assert lab.lacking(*words) == {"user": 1, "top": 0}
    install("1.0", "PICK = 1", from_folder)
    assert lab.lacking(*words) == {"user": 0, "top": 0}
    lab.write("theirs.py", "PICK = 3")  # a file of the user's now hides the package
    assert lab.lacking(*words) == {"user": 1, "top": 0}
    sys.modules.pop("theirs", None)


def test_a_command_is_read_as_each_system_gives_it():
    on_windows = subprocess.list2cmdline([r"C:\R\Rscript.exe", r"C:\my study\fit.R", "--data=x.csv"])
    assert command_words(on_windows) == [r"C:\R\Rscript.exe", r"C:\my study\fit.R", "--data=x.csv", "x.csv"]
    assert command_words(["/bin/sh", "-c", b"julia 'my fit.jl' && echo 1"])[2:4] == ["julia", "my fit.jl"]
    assert command_words([Path("plink"), "--bfile", "a"]) == ["plink", "--bfile", "a"]


def test_tracing_leaves_pythons_imports_as_they_are(lab):
    source = """import builtins, importlib, importlib.machinery as machinery
hooks = builtins.__import__, importlib.import_module, machinery.SourceFileLoader.get_code
PICK = lambda: sum("knockbench" in hook.__module__ for hook in hooks)"""
    add_plugin(lab, "curious", source)
    assert [found for found, _ in lab.picks("methods=[curious]", *ONE).values()] == [[0]]


def test_comments_in_packaged_code_do_not_count():
    code = Path(kb.__file__).with_name("checks.py").read_bytes()
    reworded = b"# A comment.\n\n" + code.replace(b"Refuse a setting", b"Decline\n    a setting")
    digests = [
        provenance.packaged_digest("a.py", each) for each in (code, reworded, code.replace(b"= 1)", b"= 2)"))
    ]
    assert digests[0] == digests[1] != digests[2]


def test_a_whole_number_is_the_same_real_only_for_packaged_parts(lab):
    def key(word):
        return lab.plan(word).cells[0].key

    assert key("scenario.rho=0") == key("scenario.rho=0.0")
    assert key("method.top.pause=1") != key("method.top.pause=1.0")


def test_a_moved_project_runs_and_reports_and_says_when_its_code_has_changed(
    lab, monkeypatch, capsys, no_pictures
):
    lab.write("notes.txt", "listed")
    assert main(["run", "toy", "--config-dir", "own", "name=paper", "method.top.files=[notes.txt]"]) == 0
    assert str(lab.folder) not in Path("results/paper/config.yaml").read_text()
    moved = lab.folder / "moved"
    moved.mkdir()
    for name in ("own", "results"):
        shutil.move(name, moved)
    monkeypatch.chdir(moved)
    capsys.readouterr()
    assert main(["run", "results/paper/config.yaml"]) == 0
    printed = capsys.readouterr()
    assert "8 results are stored, 0 to compute" in printed.out and "no longer match" not in printed.err
    with open("own/toys.py", "a") as file:
        file.write("EDITED = True\n")
    assert main(["report", "."]) == 0
    assert "no longer match the code: toys changed" in capsys.readouterr().err
    assert "no longer match" in Path("results/paper/report.html").read_text()


def test_a_skip_is_not_served_once_its_cause_has_gone(lab):
    lab.write(
        "picky.py",
        """import os, knockbench as kb
def need(name):
    if not os.path.isdir(name):
        raise kb.NotApplicable(f"needs {name}")
class Built:
    def __init__(self): need("data")
    def __call__(self, rng): return rng.normal(size=(30, 12))
def called(rng): return Built()(rng)
class Rival:
    def prepare(self, X, rng):
        need("rival")
        return lambda y, fdr, rng: [0]
""",
    )
    parts = {"signal": "linear", "outcome": "gaussian", "k": 2, "amplitudes": [1]}
    scenarios = [
        {"name": name, "covariates": {"_target_": f"picky.{name}"}, **parts} for name in ("Built", "called")
    ]
    study = {
        "scenarios": scenarios,
        "methods": ["top", {"_target_": "picky.Rival"}],
        "replications": 3,
        "jobs": 1,
    }
    lab.write("study/picky.yaml", study)
    summary = lab.run(study="picky").summary
    assert summary["skipped"].tolist() == [3] * 4 and set(summary["note"]) == {"needs data"}
    Path("data").mkdir()
    assert lab.run(study="picky").summary["note"].tolist() == [None, "needs rival"] * 2
    Path("rival").mkdir()
    assert lab.run(study="picky").summary["completed"].tolist() == [3] * 4 and len(lab.calls("top")) == 6 + 2


def test_the_store_needs_no_shared_memory(tmp_path):
    with open_store(tmp_path) as store:
        assert store.db.execute("PRAGMA journal_mode").fetchone() == ("delete",)
