import gzip
import runpy
import socket
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "melanoma.py"


@pytest.fixture
def melanoma(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return runpy.run_path(str(EXAMPLE))


@pytest.fixture
def xena(tmp_path, rng):
    """A server on loopback with two small files in Xena's layout."""
    folder = tmp_path / "served" / "TCGA.SKCM.sampleMap"
    folder.mkdir(parents=True)
    samples = [f"TCGA-AB-{i:04}-06" for i in range(90)]
    genes = pd.DataFrame(rng.normal(8, 1, (30, 90)).round(4), [f"G{j}" for j in range(30)], samples)
    genes.iloc[-4:] = rng.random((4, 90)).round(4) / 2
    thickness = (2 ** (genes.iloc[:3].mean() - 5) - 1).round(1).mask(np.arange(90) < 5)
    (folder / "HiSeqV2.gz").write_bytes(gzip.compress(genes.to_csv(sep="\t", index_label="sample").encode()))
    clinical = pd.DataFrame({"breslow_depth_value": thickness, "gender": "MALE"})[::-1]
    clinical.to_csv(folder / "SKCM_clinicalMatrix", sep="\t", index_label="sampleID")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_download_cache_and_analysis(melanoma, xena, tmp_path, capsys):
    places = ["--source", xena, "--cache", str(tmp_path / "cache"), "--out", str(tmp_path / "out")]
    assert melanoma["main"]([*places, "--replications", "2"]) == 0
    printed = capsys.readouterr().out
    for text in ("85 samples and 30 genes", "above 1: 26 genes", "no FDR guarantee"):
        assert text in printed
    assert {"G0", "G1", "G2"} <= set(pd.read_csv(tmp_path / "out/recipe.csv").query("lasso_cv").gene)
    assert pd.read_csv(tmp_path / "out/experiment.csv").replications.tolist() == [2, 2, 2]
    (tmp_path / "served").rename(tmp_path / "gone")
    assert all(Path(path).is_file() for path in melanoma["download"](xena, tmp_path / "cache"))


def test_offline_it_says_what_to_fetch(melanoma, tmp_path, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert melanoma["main"](["--source", source, "--cache", str(tmp_path)]) == 2
    error = capsys.readouterr().err
    assert all(text in error for text in ("%2FHiSeqV2.gz", "%2FSKCM_clinicalMatrix", "--expression"))


@pytest.mark.parametrize("clinical", ["outcome.csv", "skcm_tcga_clinical_data.tsv"])
def test_the_public_subset_loads(clinical, melanoma, real_data):
    data = melanoma["load"](real_data / "melanoma/expression.csv.gz", real_data / "melanoma" / clinical, None)
    assert data.covariates.X.shape == (358, 2000)
    samples = (
        pd.read_csv(real_data / "melanoma/outcome.csv", index_col=0).y.rename_axis("sample").reset_index()
    )
    first = samples.sort_values("sample").groupby(samples["sample"].str[:12]).head(1)
    expected = first.sort_index().y
    np.testing.assert_allclose(data.response.outcome.values, expected)
