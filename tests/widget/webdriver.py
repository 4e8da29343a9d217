"""Driving Debian's Firefox and WebKit, which Playwright cannot do: it needs its own patched builds.

Both take the same WebDriver commands. Firefox gets them through its Marionette socket, and WebKit over HTTP.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import urllib3

from support.server import free_port, wait_for
from support.shared import missing

_TIMEOUT_SECONDS = 120

# These turn off telemetry, updates and all background networking. No host name can be looked up at all.
_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}

# The HTTP path of each command, by its name in Marionette.
_PATHS = {
    "Navigate": "url",
    "Refresh": "refresh",
    "ExecuteScript": "execute/sync",
    "PerformActions": "actions",
}


class DriverTab:
    """One tab. `send(command, parameters)` runs a WebDriver command and returns its value."""

    def __init__(self, send):
        self._send = send

    def visit(self, url):
        self._send("Navigate", {"url": url})

    def reload(self):
        self._send("Refresh", {})

    def run(self, script, *arguments):
        """Run the body of a JavaScript function in the page, and return its result."""
        return self._send("ExecuteScript", {"script": script, "args": arguments})

    def click(self, x, y):
        """Click with the mouse at a point of the viewport."""
        actions = [
            {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self._send("PerformActions", {"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]})

    def type(self, keys):
        """Press and release each key in turn."""
        actions = []
        for key in keys:
            actions += [{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]
        self._send("PerformActions", {"actions": [{"type": "key", "id": "keyboard", "actions": actions}]})


@contextmanager
def firefox(folder):
    """Start a headless Firefox whose profile is in `folder`, and give its tab."""
    program = _find("firefox-esr", package="firefox-esr")
    port = free_port()
    with (folder / "user.js").open("w") as file:
        for name, value in {**_FIREFOX_PREFERENCES, "marionette.port": port}.items():
            print(f'user_pref("{name}", {json.dumps(value)});', file=file)
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
    env = {"MOZ_CRASHREPORTER_DISABLE": "1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with _running(command, folder, env) as process:
        _wait_for_port(process, port)
        connection = socket.create_connection(("127.0.0.1", port), _TIMEOUT_SECONDS)
        with connection, connection.makefile("rb") as stream:
            _read_marionette(stream)  # its greeting

            def send(command, parameters):
                message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = _read_marionette(stream)
                assert error is None, error
                return result.get("value")

            send("NewSession", {})
            yield DriverTab(send)


@contextmanager
def webkit(folder):
    """Start WebKitGTK's own small browser on a virtual display, and give its tab. It has no telemetry."""
    program = _find("WebKitWebDriver", package="webkit2gtk-driver")
    port = free_port()
    with _virtual_display(folder) as display, urllib3.PoolManager(timeout=_TIMEOUT_SECONDS) as http:
        env = {"DISPLAY": display, "WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}
        with _running([program, "--host=127.0.0.1", f"--port={port}"], folder, env) as process:
            _wait_for_port(process, port)

            def post(path, parameters):
                reply = http.request("POST", f"http://127.0.0.1:{port}/{path}", json=parameters)
                assert reply.status == 200, reply.data
                return reply.json()["value"]

            session = post("session", {"capabilities": {}})["sessionId"]
            yield DriverTab(
                lambda command, parameters: post(f"session/{session}/{_PATHS[command]}", parameters)
            )


def _find(program, *, package):
    """Return the path of a program. Without it the test skips, or fails in CI."""
    path = shutil.which(program)
    if not path:
        missing(f"{program}: install Debian's {package}")
    return path


@contextmanager
def _running(command, home, env, stdout=subprocess.DEVNULL):
    """Run a program with none of the user's settings or proxies, and end it with its children afterwards."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **env}
    with subprocess.Popen(command, env=env, stdout=stdout, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def _virtual_display(folder):
    """Start Xvfb on a free display, and give that display's name."""
    command = [_find("Xvfb", package="xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with _running(command, folder, {}, stdout=subprocess.PIPE) as process:
        number = process.stdout.readline().decode().strip()
        assert number, "Xvfb did not start."
        yield f":{number}"


def _wait_for_port(process, port):
    def is_listening():
        assert process.poll() is None, f"{process.args[0]} did not start."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_listening, process.args[0])


def _read_marionette(stream):
    """Read one message, which is its length in digits, a colon, and then JSON."""
    header = b""
    while not header.endswith(b":"):
        byte = stream.read(1)
        assert byte, "Firefox closed the connection."
        header += byte
    return json.loads(stream.read(int(header.removesuffix(b":"))))
