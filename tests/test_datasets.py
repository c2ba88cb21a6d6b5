import http.server
import threading
from functools import partial

import pooch
import pytest

import daskembed as de
from daskembed.datasets import biobricks


def test_biobricks_are_downloaded_and_verified(data, tmp_path, monkeypatch):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=data / "biobricks")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(biobricks, "_REPOSITORY", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        paths = de.datasets.fetch_biobricks()
        server.shutdown()
    assert len(paths) == 27 and de.datasets.fetch_biobricks(tmp_path) == paths
    paths[3].write_bytes(b"altered")
    with pytest.raises(de.InputError, match="not the paper's file"):
        de.datasets.fetch_biobricks(tmp_path)
