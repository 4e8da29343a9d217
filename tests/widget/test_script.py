"""The script, as the server sends it."""

import gzip
import subprocess

import urllib3

from demur_widget import script
from support.browser import node_module
from support.shared import ROOT


def fetch(server, **headers):
    with urllib3.PoolManager() as http:
        return http.request("GET", f"{server.url}/widget.js", headers=headers, decode_content=False)


def test_it_is_served_in_at_most_6000_bytes(server):
    reply = fetch(server, **{"Accept-Encoding": "gzip"})
    assert len(reply.data) <= 6_000
    assert gzip.decompress(reply.data) == script()


def test_it_can_be_cached(server):
    reply = fetch(server)
    assert reply.data == script()
    assert "max-age=" in reply.headers["Cache-Control"]
    assert fetch(server, **{"If-None-Match": reply.headers["ETag"]}).status == 304


def test_it_names_its_encoding_for_pages_that_use_another(server):
    assert fetch(server).headers["Content-Type"] == "text/javascript; charset=utf-8"


def test_what_is_served_is_the_same_program_as_the_source():
    def program(source):
        command = [node_module(".bin/esbuild"), "--minify-whitespace", "--minify-syntax"]
        output = subprocess.run(command, input=source, capture_output=True, check=True).stdout
        return output.split()  # the stylesheet, which is a string, loses its indentation

    assert program(script()) == program((ROOT / "web_widget/demur_widget/widget.js").read_bytes())
