"""Results of methods in R are keyed on the versions of R and of its packages."""

import shutil
import subprocess

import pytest

from knockbench.study.store import versions
from knockbench.study.store.provenance import PACKAGE, Snapshot, Source, as_text

needs_r = pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
SCRIPT = """
source("own/checks.R")
function(X, y, fdr) {
  warning("did not converge")
  if (fdr > 0.3) check(y)
  picker::pick()
}
"""
CHECKS = 'check <- function(y) if (y[1] > 0) stop("too high")\n'
BY_ITSELF = """import subprocess
def method(X, y, fdr, rng):
    return [int(subprocess.check_output(["Rscript", "-e", "cat(picker::pick() - 1)"]))]
"""


def install(lab, version, pick):
    lab.write("picker/DESCRIPTION", f"Package: picker\nVersion: {version}\nRepository: CRAN\n")
    lab.write("picker/NAMESPACE", "export(pick)\n")
    lab.write("picker/R/pick.R", f"pick <- function() {pick}\n")
    options = ["--no-docs", "--no-test-load", "--no-byte-compile", "--no-staged-install"]
    subprocess.run(["R", "CMD", "INSTALL", *options, lab.own / "picker"], check=True, capture_output=True)


@needs_r
def test_an_upgrade_of_an_r_package_refreshes_its_users_and_no_others(lab, monkeypatch):
    (lab.folder / "library").mkdir()
    monkeypatch.setenv("R_LIBS", str(lab.folder / "library"))
    lab.write("fit.R", SCRIPT)
    lab.write("checks.R", CHECKS)
    lab.write("method/in_r.yaml", {"_target_": "knockbench.RFunction", "script": "fit.R"})
    lab.write("by_itself.py", BY_ITSELF)
    lab.write("method/by_itself.yaml", {"_target_": "by_itself.method"})
    words = ["methods=[in_r,by_itself,top]", "amplitudes=[1]"]
    install(lab, "1.0", 1)
    assert lab.run(*words, "replications=1").versions["picker (R)"] == "1.0"
    lab.write("checks.R", CHECKS.replace("0", "1"))
    assert lab.lacking(*words, "replications=1") == {"in_r": 1, "by_itself": 0, "top": 0}
    lab.write("checks.R", CHECKS)
    install(lab, "1.1-2", 5)
    assert lab.lacking(*words, "replications=1") == {"in_r": 1, "by_itself": 1, "top": 0}

    result = lab.run("methods=[in_r]", "amplitudes=[1]", "fdr=0.2,0.4")
    assert result.selections()["selected"].tolist() == [[4]] * (
        8 - result.failed
    )  # none of the old version's
    assert result.versions["picker (R)"] == "1.1-2" and result.versions["R"][0].isdigit()
    (warning,) = result.warnings.to_dict("records")
    assert warning["count"] == 8 and "did not converge" in warning["warning"]
    (error,) = set(result.replicates["error"].dropna())
    assert "too high" in error and "R traceback" in error and "check(y)" in error


def test_r_and_python_packages_of_one_name_are_told_apart(monkeypatch):
    monkeypatch.setattr(versions, "of_r", lambda: versions.named_for_r({"R": "4.4.1", "numpy": "0.1"}))
    ran = {"R": "4.4.0", "numpy (R)": "0.1", "numpy": "0.1", "gone (R)": "1"}
    differing = Snapshot([]).differing(as_text((Source(PACKAGE, name), at) for name, at in ran.items()))
    assert [source.name for source in differing] == ["R", "gone (R)", "numpy"]
