"""Public files, against a server on loopback that each test starts."""

import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import knockbench as kb
from knockbench.simulate import data_sets, downloads
from knockbench.simulate.downloads import PublicFile

PROTEINS = b"attrib_name\tA\tB\tC\nAKT\t1\t2\t4\nMYC\t3\t1\t2\nBAD\tNA\t1\t0\n"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """`publish(name, content)` puts a file on the server. `requests` lists what was asked of it."""
    served, cache, requests = tmp_path / "served", tmp_path / "cache", []
    served.mkdir()
    monkeypatch.delenv("KNOCKBENCH_DATA")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda project: cache)

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *arguments):
            requests.append(self.path)

    def publish(name, content):
        (served / name).write_bytes(content)
        return PublicFile(f"http://127.0.0.1:{http.server_port}/{name}", hashlib.sha256(content).hexdigest())

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(publish=publish, requests=requests, served=served, cache=cache)
        http.shutdown()


def test_a_scenario_downloads_once_and_the_cache_serves_as_a_data_folder(server, monkeypatch, rng):
    monkeypatch.setattr(data_sets, "PROTEINS", server.publish("rppa.txt", PROTEINS))
    for folder in (None, None, str(server.cache)):
        downloads._download.cache_clear()  # as in a new process
        X = kb.DataFile(folder=folder, file="proteins/proteins.csv.gz")(rng).X
        assert X.tolist() == [[1, 3], [2, 1], [4, 2]]
    assert server.requests == ["/rppa.txt"]


def test_a_changed_file_is_refused_and_not_kept(server):
    file = server.publish("a.txt", b"as published")
    (server.served / "a.txt").write_bytes(b"changed")
    with pytest.raises(kb.InputError, match="a.txt has changed") as error:
        file.path()
    assert not isinstance(error.value, kb.NotApplicable) and not any(server.cache.iterdir())


def test_a_damaged_file_is_fetched_again_in_the_cache_and_refused_in_a_data_folder(server):
    file = server.publish("a.txt", b"as published")
    file.path().write_bytes(b"as pub")
    with pytest.raises(kb.InputError, match="is not the file at"):
        file.path(str(server.cache))
    downloads._download.cache_clear()
    assert file.path().read_bytes() == b"as published"


def test_a_failed_download_is_a_skip_that_says_what_to_do_and_is_tried_once(server):
    file = server.publish("a.txt", b"")
    absent = replace(file, url=file.url.replace("a.txt", "gone.txt"))
    for _ in range(2):
        with pytest.raises(kb.NotApplicable, match=rf"gone.txt \(HTTPError\).*DIR/{absent.name}"):
            absent.path()
    assert server.requests == ["/gone.txt"]


def test_with_a_data_folder_nothing_is_downloaded(server, tmp_path, monkeypatch, rng):
    monkeypatch.setattr(data_sets, "PROTEINS", server.publish("rppa.txt", PROTEINS))
    monkeypatch.setenv("KNOCKBENCH_DATA", str(tmp_path))
    part = kb.DataFile(file="proteins/proteins.csv.gz")
    with pytest.raises(kb.NotApplicable, match="needs the data file .*rppa.txt"):
        part(rng)
    (tmp_path / "proteins").mkdir()
    pd.DataFrame({"sample": ["a", "b"], "x": [5, 7]}).to_csv(tmp_path / part.file, index=False)
    assert part(rng).X.tolist() == [[5], [7]] and not server.requests


def test_an_r_file_is_read_and_prepared(server, tmp_path, monkeypatch):
    rdata = pytest.importorskip("rdata")
    genes = pd.DataFrame({"TP53": [0.5, -1.0], "BRAF": [2.0, 0.25]})
    rdata.write_rda(tmp_path / "skcm.rda", {"skcm": {"y": np.zeros(2), "gexp": genes}})
    published = server.publish("skcm.rda", (tmp_path / "skcm.rda").read_bytes())
    monkeypatch.setattr(data_sets, "MELANOMA", published)
    assert data_sets.melanoma(None).to_dict("list") == genes.to_dict("list")
