"""A screen may be refreshed from another thread at any moment, as when an answer has been saved."""

import sys

from support.terminal import Terminal

REFRESHED_WHILE_CLOSING = """
import sys, threading
from demur_cli.terminal import screen

class Brief(screen.Screen):
    done = True
    draw = lambda self, width, height: []
    press = paste = None

def refresh_for_ever():
    while True:
        shown.refresh()

sys.setswitchinterval(1e-6)
shown = Brief()
threading.Thread(target=refresh_for_ever, daemon=True).start()
for _ in range(100):
    shown = Brief()
    screen.run(shown)
"""


def test_refreshing_a_screen_as_it_closes_raises_nothing():
    with Terminal("-c", REFRESHED_WHILE_CLOSING, program=sys.executable) as terminal:
        assert terminal.wait_for_exit() == 0
