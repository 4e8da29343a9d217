"""`demur demo --web`."""

import os
import re
import socket
import subprocess

import pytest
from playwright.sync_api import expect

from support.browser import axe_violations
from support.command import DEMUR, demur
from support.terminal import Terminal

ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/")


@pytest.fixture
def env(tmp_path):
    """The demo must leave nothing in the working folder or among the temporary files."""
    (tmp_path / "tmp").mkdir()
    yield {"TMPDIR": str(tmp_path / "tmp")}
    assert [path.name for path in tmp_path.rglob("*")] == ["tmp"]


def test_a_click_in_the_product_becomes_a_case_without_leaving_the_browser(host, env):
    page = host.page
    with Terminal("demo", "--web", env=env, size=(140, 40)) as terminal:
        page.goto(terminal.wait_for(ADDRESS)[0])
        host.widget(-1).open().click("I am so done with our billing service", says="Saved. Thanks.")
        page.get_by_role("link", name="Confirm it as a reviewer").click()
        page.get_by_role("button", name="Confirm report").click()
        expect(page.get_by_role("status")).to_contain_text("Kept as a case")
        terminal.press("c-c", until="1 case, as demur export")
        assert terminal.wait_for_exit() == 0
    assert '@demur.watch("brief", rule=RULE, items="threads", kind="selection")' in terminal.text
    assert "item    I am so done with our billing service" in terminal.text


def test_without_a_terminal_it_serves_an_accessible_page_until_it_is_terminated(host, env):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([DEMUR, "demo", "--web"], env={**os.environ, **env}, text=True, **pipes) as demo:
        try:
            host.page.goto(ADDRESS.search(demo.stdout.readline())[0])
            host.widget(1).open()
            expect(host.widget(1).card).to_be_visible()
            for scheme in ("light", "dark"):
                host.page.emulate_media(color_scheme=scheme)
                assert axe_violations(host.page) == []
        finally:
            demo.terminate()
        out, err = demo.communicate()
    assert demo.returncode == 0
    assert "No case" in out
    assert "demo.db" in err


def test_a_port_that_is_taken_is_named(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert (
            f"Port {port} is in use"
            in demur("demo", "--web", "--port", port, env=env, code=1, process=True).stderr
        )
