"""Choosing the proxy, if any, through which a server is reached."""

from functools import cache
from urllib.parse import unquote

import urllib3
from urllib3.util import Url, parse_url

from demur.domain.errors import InputError

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def find_proxy(server: Url) -> Url | None:
    """Return the proxy that the environment or the system names for a server."""
    if server.host in _LOOPBACK_HOSTS:
        return None
    from urllib.request import getproxies_environment  # slow to import

    scheme = server.scheme or "http"
    address = f"{server.host}:{server.port or _DEFAULT_PORTS[scheme]}"
    setting = _proxy_setting(scheme, address, tuple(getproxies_environment().items()))
    if not setting:
        return None
    if "://" not in setting:
        setting = f"http://{setting}"
    try:
        proxy = parse_url(setting)
    except ValueError:
        proxy = Url()
    if proxy.scheme not in _DEFAULT_PORTS or not proxy.host:
        # The setting is not quoted, because it may hold a password.
        raise InputError(
            f"The proxy in {scheme.upper()}_PROXY is not an http:// or https:// URL, and Demur can use no "
            f"other kind, such as SOCKS. Name an HTTP proxy, or add {server.host} to NO_PROXY."
        )
    return proxy


@cache
def _proxy_setting(scheme: str, address: str, environment: tuple[tuple[str, str], ...]) -> str | None:
    """Look up the proxy for `host:port`, once for each state of the environment's proxy variables.

    A forked child inherits the result. On macOS, asking the system again after a fork can crash it.
    """
    from urllib.request import getproxies, proxy_bypass

    setting = getproxies().get(scheme)
    if setting and proxy_bypass(address):
        return None
    return setting


def new_pool_manager(proxy: Url | None, max_connections: int) -> urllib3.PoolManager:
    """Make a pool of connections that go through the proxy, if there is one."""
    if proxy is None:
        return urllib3.PoolManager(maxsize=max_connections)
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth or "") or None)
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login, maxsize=max_connections)
