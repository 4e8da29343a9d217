"""The script, as the server sends it."""

import gzip
import re
import subprocess

import pytest
import urllib3

from demur_widget import script
from demur_widget.source import MODULES
from support.browser import node_module
from support.shared import ROOT

pytestmark = pytest.mark.slow


def fetch(server, **headers):
    with urllib3.PoolManager() as http:
        return http.request("GET", f"{server.url}/widget.js", headers=headers, decode_content=False)


def test_it_is_served_in_at_most_8000_bytes(server):
    reply = fetch(server, **{"Accept-Encoding": "gzip"})
    assert len(reply.data) <= 8_000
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
        return re.sub(rb"/\*.*?\*/", b"", output).split()  # the stylesheet loses its comments and indentation

    source = b"".join((ROOT / "web_widget/demur_widget/js" / name).read_bytes() for name in MODULES)
    source = re.sub(rb"(?m)^import .*|^export ", b"", source)
    assert program(script()) == program(b'(() => {"use strict";' + source + b"})();")
