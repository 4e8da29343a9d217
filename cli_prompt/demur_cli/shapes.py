"""The shapes that a pin is offered. Any other name is allowed."""

SHAPES = {
    "empty": "nothing worth showing",
    "saturated": "more good items than there is room for",
    "missing field": "an item lacks something that it usually has",
    "buried urgent": "the item that matters comes late in a long input",
    "conflicting priorities": "two parts of the rule pull apart",
    "ordinary day": "nothing special, and it must stay right",
}
