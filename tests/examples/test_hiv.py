import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "examples" / "hiv.py"


def test_the_published_counts_for_apv(real_data):
    hiv = runpy.run_path(SCRIPT)
    X, *rest = hiv["load"](real_data / "hiv", "APV")
    assert X.shape == (767, 201)
    without_intercept, with_intercept, (listed, outside) = hiv["compare"](X, *rest, seeds=20).values()
    assert without_intercept == (17, 8)
    assert with_intercept == (20, 10)
    # The published 19 and 3 are one draw. Between draws, the number outside the list runs from 0 to over 10.
    assert abs(listed - 19) <= 2 and abs(outside - 3) <= 4


def test_a_folder_without_the_data_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["hiv.py", str(tmp_path)])
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(SCRIPT, run_name="__main__")
    assert "needs the data file" in capsys.readouterr().err
