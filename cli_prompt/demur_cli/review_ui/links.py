"""Opens an item's link in a browser. It writes nothing to the store (law 2)."""

import os
import subprocess
import sys
import threading
import webbrowser

# A process of its own, without a terminal, so that no browser can draw over the review or take its keys.
_OPEN = "import sys, webbrowser; webbrowser.open_new_tab(sys.argv[1])"


def open_link(link: str) -> bool:
    """Hand an address to the person's browser, without waiting. Return False if there is no browser."""
    try:
        webbrowser.get()
    except webbrowser.Error:
        return False
    threading.Thread(target=_run_browser, args=(link,), name="demur-browser", daemon=True).start()
    return True


def _run_browser(link: str) -> None:
    subprocess.run(
        [sys.executable, "-I", "-c", _OPEN, link],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TERM": ""},  # This keeps `webbrowser` from choosing a text browser.
        start_new_session=True,
        check=False,
    )
