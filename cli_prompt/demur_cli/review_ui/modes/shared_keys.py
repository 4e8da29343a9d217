"""The keys that mean the same in the list and in the rule question."""

from demur.domain import limits
from demur_cli.review_ui import pages
from demur_cli.review_ui.links import open_link
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.modes.prompts import NotePrompt, PageView
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.widgets import PAGE_KEYS

# How far each key moves in the list. In the rule question they scroll the rule instead.
MOVE_KEYS = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -limits.QUEUE_ITEMS, "end": limits.QUEUE_ITEMS}


def press_shared_key(mode: Mode, key: str) -> Mode:
    """Act on a key that `mode` has no meaning of its own for, and return the next mode."""
    session = mode.session
    if key == "?":
        return PageView(mode, "Help", pages.help_page)
    if key == "!" and session.unreviewable["latest"]:
        title = "Decisions that cannot be reviewed"
        return PageView(mode, title, lambda width: pages.failures_page(session, width))
    if key == "n":
        if session.at_end:
            session.go_to_last_answered()
        return NotePrompt(mode)

    if key in PAGE_KEYS:
        mode.item_pane.press(key)
    elif key == "o" and not session.at_end:
        _open_link(session)
    elif key == "q":
        session.leave_early()
    elif key == "f" and not session.at_end and session.current.contested:
        session.next_is_ruling = not session.next_is_ruling
    return mode


def _open_link(session: ReviewSession) -> None:
    link = session.current.link
    if link is None:
        session.hint("This item has no http or https link.")
    elif open_link(link):
        session.hint(f"Opening {link}")
    else:
        session.refuse(f"No browser was found. Set BROWSER, or open it yourself: {link}")


def ruling_key_labels(session: ReviewSession) -> KeyLabels:
    """List the key that makes a ruling, if the current item is contested."""
    if not session.current.contested:
        return []
    if session.next_is_ruling:
        return [("f", "final ruling: on")]
    return [("f", "final ruling (admin)")]
