"""The shapes of input that a pin is offered and the audit looks for. Any other name is allowed."""

EMPTY, SATURATED, MISSING, BURIED = "empty", "saturated", "missing field", "buried urgent"
CONFLICTING = "conflicting priorities"

SHAPES = {
    EMPTY: "nothing worth showing",
    SATURATED: "more good items than there is room for",
    MISSING: "an item lacks something that it usually has",
    BURIED: "the item that matters comes late in a long input",
    CONFLICTING: "two parts of the rule pull apart",
    "ordinary day": "nothing special, and it must stay right",
}
