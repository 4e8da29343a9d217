"""The shapes of input that a reviewer can choose for a pin, and that the audit looks for.

A pin may also have any other name as its shape.
"""

from typing import Final

EMPTY: Final = "empty"
SATURATED: Final = "saturated"
MISSING_FIELD: Final = "missing field"
BURIED_URGENT: Final = "buried urgent"
CONFLICTING_PRIORITIES: Final = "conflicting priorities"
ORDINARY_DAY: Final = "ordinary day"

# Each shape, with the words that explain it to a person.
SHAPES: Final[dict[str, str]] = {
    EMPTY: "nothing worth showing",
    SATURATED: "more good items than there is room for",
    MISSING_FIELD: "an item lacks something that it usually has",
    BURIED_URGENT: "the item that matters comes late in a long input",
    CONFLICTING_PRIORITIES: "two parts of the rule pull apart",
    ORDINARY_DAY: "nothing special, and it must stay right",
}
