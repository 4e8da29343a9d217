"""Proxies. The gateway stands in for one, and no name is ever looked up for real."""

import os
import socket

import pytest

from demur import Client, InputError


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: look_up("127.0.0.1", *rest))


@pytest.mark.parametrize(
    ("no_proxy", "is_proxied"),
    [("", True), ("demur.invalid:1", True), ("demur.invalid:{port}", False), ("a, .invalid", False)],
)
def test_no_proxy_may_name_a_port(gateway, monkeypatch, no_proxy, is_proxied):
    port = gateway.server.server_port
    monkeypatch.setenv("HTTP_PROXY", gateway.url)
    monkeypatch.setenv("NO_PROXY", no_proxy.format(port=port))
    gateway.is_down = True
    with Client(f"http://demur.invalid:{port}") as client:
        client.feature("threads", verdicts=["a", "b"], rule="A rule.")
    # A proxy is asked for the whole URL, and a server for the path.
    assert [path.startswith("http://demur.invalid") for path in gateway.paths] == [is_proxied]


@pytest.mark.parametrize("proxy", ["socks5://ada:secret@127.0.0.1:1", "http://ada:secret@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(InputError, match=r"HTTPS_PROXY.*SOCKS.*NO_PROXY") as raised:
        Client("https://demur.invalid")
    assert "secret" not in str(raised.value)
    monkeypatch.setenv("NO_PROXY", "demur.invalid:443")
    Client("https://demur.invalid").close()
