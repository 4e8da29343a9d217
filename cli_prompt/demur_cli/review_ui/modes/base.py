"""What every mode of the review has."""

from abc import ABC, abstractmethod

from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.text import Line
from demur_cli.terminal.widgets import Pane

KeyLabels = list[tuple[str, str]]  # (key, meaning) pairs


class Mode(ABC):
    """One set of meanings for the keys, with the panel that shows them under the item."""

    fills_screen = False  # Whether the panel takes the place of the list and the item.

    def __init__(self, session: ReviewSession, item_pane: Pane) -> None:
        self.session = session
        self.item_pane = item_pane

    @abstractmethod
    def press(self, key: str) -> "Mode":
        """Act on a key, and return the mode that takes the next one."""

    @abstractmethod
    def key_labels(self) -> KeyLabels:
        """List the keys to show at the bottom of the screen."""

    @abstractmethod
    def panel(self, width: int, height: int) -> list[Line]:
        """Draw what this mode asks, in about `height` lines at most."""

    @abstractmethod
    def after_answer(self) -> "Mode":
        """Return the mode to go to when the item has been answered from this one."""

    @property
    def typing(self) -> bool:
        """Whether a text field takes the keys."""
        return False

    @property
    def puts_input_first(self) -> bool:
        """Whether the item's input is drawn above the model's output, because the panel shows that too."""
        return False

    def paste(self, text: str) -> None:
        """Take pasted text. It must never answer, so a mode without a text field ignores it."""
        self.session.hint("Pasted or very fast keys were ignored. Only a single key press answers.")

    def interrupt(self) -> None:  # noqa: B027 (most modes have nothing to rescue)
        """Rescue what has been typed, because the reviewer is leaving in the middle of this mode."""


class NestedMode(Mode):
    """A mode that was opened from another, and can go back to it."""

    def __init__(self, parent: Mode) -> None:
        super().__init__(parent.session, parent.item_pane)
        self.parent = parent

    @property
    def puts_input_first(self) -> bool:
        return self.parent.puts_input_first

    def after_answer(self) -> Mode:
        """Return to the list, closing every mode that was opened on the way."""
        return self.parent.after_answer()
