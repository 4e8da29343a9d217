"""The script, as the server sends it."""

import gzip
import subprocess

import pytest
import urllib3

from demur_widget import review_script, script
from support.browser import node_module
from support.shared import ROOT

pytestmark = pytest.mark.system


def fetch(server, **headers):
    with urllib3.PoolManager() as http:
        return http.request("GET", f"{server.url}/widget.js", headers=headers, decode_content=False)


def test_it_is_served_in_at_most_10000_bytes(server):
    reply = fetch(server, **{"Accept-Encoding": "gzip"})
    assert len(reply.data) <= 10_000
    assert gzip.decompress(reply.data) == script()


def test_it_can_be_cached(server):
    reply = fetch(server)
    assert reply.data == script()
    assert "max-age=" in reply.headers["Cache-Control"]
    assert fetch(server, **{"If-None-Match": reply.headers["ETag"]}).status == 304


def test_it_names_its_encoding_for_pages_that_use_another(server):
    assert fetch(server).headers["Content-Type"] == "text/javascript; charset=utf-8"


def test_what_is_served_is_built_from_the_present_source(tmp_path):
    node_module(".bin/esbuild")  # skips the test if it is not installed
    subprocess.run(["node", ROOT / "web_widget/bundle.js", tmp_path], check=True)
    built = {path.relative_to(tmp_path): path.read_bytes() for path in tmp_path.rglob("*.js")}
    is_current = len(built) == 3 and built == {
        name: (ROOT / "web_widget" / name).read_bytes() for name in built
    }
    assert is_current, "The built scripts are out of date. Run `npm --prefix web_widget run build`."


def test_the_review_carries_its_libraries_licences_and_the_widget_has_none():
    for notice in (b"includes lit-html", b"Google LLC", b"includes markdown-it", b"Vitaly Puzrin"):
        assert notice in review_script()
    assert b"/*!" not in script()
