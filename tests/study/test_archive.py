"""An archive redraws and reruns its study elsewhere, and holds nothing else."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knockbench.cli import main
from knockbench.study.store.database import open_store

pytestmark = pytest.mark.usefixtures("no_pictures")
PLUGIN = """from pathlib import Path
def method(X, y, fdr, rng):
    from helpers.counts import COUNT
    here = Path(__file__).parent
    (here / ".env").read_text()
    return rng.choice(X.shape[1], COUNT + int((here / "../data/more.txt").read_text()), replace=False)
"""


def replicates(out):
    return pd.read_csv(f"{out}/results/paper/replicates.csv").filter(regex="^(?!.*seconds)")


def unpack_alone(lab, monkeypatch, tmp_path_factory):
    """Go to the unpacked archive, with the project gone."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.unpack_archive("paper.zip", elsewhere)
    monkeypatch.chdir(elsewhere)
    for name in ("own", "data", "results", "runs"):
        shutil.rmtree(lab.folder / name, ignore_errors=True)


@pytest.mark.parametrize("out", [".", "runs/first"])
def test_an_archive_redraws_and_reruns_its_study_elsewhere(lab, monkeypatch, tmp_path_factory, capsys, out):
    files = {
        "mine.py": PLUGIN,
        "helpers/__init__.py": "",
        "helpers/counts.py": "COUNT = 2",
        "../data/more.txt": "1",
    }
    files |= {"measures.py": "def size(selected): return len(selected)", "look.mplstyle": "font.size: 9"}
    for name, content in (files | {"listed.txt": "", ".env": "secret", "unused.py": ""}).items():
        lab.write(name, content)
    lab.write("method/mine.yaml", {"_target_": "mine.method", "files": ["listed.txt"]})
    lab.run("methods=[top]", "name=other", f"out={out}")
    words = [
        "methods=[mine]",
        "metrics=[{_target_:measures.size}]",
        "figure.style=look.mplstyle",
        "name=paper",
    ]
    assert main(["run", "toy", "--config-dir", "own", *words, f"out={out}"]) == 0
    before = replicates(out)
    assert main(["archive", f"{out}/results/paper", "--into", "paper.zip"]) == 0
    assert "not packed: .env" in capsys.readouterr().out

    unpack_alone(lab, monkeypatch, tmp_path_factory)
    packed = {path.name for path in Path().rglob("*") if path.is_file()}
    assert {Path(name).name for name in files} | {"listed.txt", "mine.yaml", "paper.png"} <= packed
    assert (
        not packed & {".env", "unused.py", "toys.py"}
        and str(lab.folder) not in Path("results/paper/config.yaml").read_text()
    )
    assert json.loads(Path("versions.json").read_text())["numpy"] == np.__version__
    assert f"numpy=={np.__version__}" in Path("requirements.txt").read_text().splitlines()
    with open_store(Path("results")) as store:
        assert list(store.studies()) == ["paper"]
        assert store.db.execute("SELECT count(*) FROM results").fetchone() == (8,)

    Path("own/.env").write_text("secret")
    shutil.rmtree("results/paper")
    assert main(["report", "results/paper"]) == 0 and capsys.readouterr().err == ""
    assert replicates(".").equals(before)
    assert main(["run", "results/paper", "--dry-run"]) == 0 and "0 to compute" in capsys.readouterr().out
    assert main(["run", "results/paper", "out=again", "jobs=1"]) == 0 and replicates("again").equals(before)


def test_a_table_is_packed_only_on_request(lab, monkeypatch, tmp_path_factory, capsys, rng):
    table = tmp_path_factory.mktemp("clinic") / "patients.csv"
    pd.DataFrame(rng.normal(size=(40, 12))).add_prefix("x").to_csv(table, index=False)
    lab.run("scenarios=[table]", "~scenario", f"scenario.path={table}", "scenario.k=2", "name=paper")
    assert main(["archive", "."]) == 0
    assert "The table data/patients.csv is not packed" in capsys.readouterr().out
    with zipfile.ZipFile("paper.zip") as packed:
        assert not any("patients" in name for name in packed.namelist())
        assert "patients.csv is not packed" in packed.read("README.md").decode()
    assert main(["archive", ".", "--with-data"]) == 0
    unpack_alone(lab, monkeypatch, tmp_path_factory)
    table.unlink()
    assert main(["run", "results/paper", "--dry-run"]) == 0 and "0 to compute" in capsys.readouterr().out


def test_data_that_a_plugin_of_covariates_names_count_as_a_table(lab, capsys, rng):
    np.save("cohort.npy", rng.normal(size=(30, 12)))
    lab.write("cohort.py", "import numpy as np\ndef load(rng, file): return np.load(file)")
    covariates = "scenario.covariates={_target_:cohort.load,file:cohort.npy}"
    assert lab.run("~scenario", "scenario.k=3", covariates, "name=paper").failed == 0
    assert main(["archive", "."]) == 0 and "The table cohort.npy is not packed" in capsys.readouterr().out
    with zipfile.ZipFile("paper.zip") as packed:
        assert "own/cohort.py" in packed.namelist() and "cohort.npy" not in packed.namelist()


def test_what_cannot_be_archived_faithfully_is_refused(lab, capsys):
    lab.run("name=paper")
    lab.run("name=other")
    Path("taken.zip").write_text("mine")
    for words, message in (
        (["."], "NAME can be paper, other"),
        (["results/papr"], "did you mean 'paper'"),
        (["results/paper", "--into", "taken.zip"], "will not replace taken.zip"),
    ):
        assert main(["archive", *words]) == 2 and message in capsys.readouterr().err
    lab.write("toys.py", "def top(X, y, fdr, rng): return [7]\n")
    assert main(["archive", "results/paper"]) == 2 and "toys.py changed" in capsys.readouterr().err
    assert [path.read_text() for path in Path().glob("*.zip")] == ["mine"]
