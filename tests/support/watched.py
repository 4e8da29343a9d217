"""Reading back what a watched function recorded."""

import demur


def stored(function, decision):
    return function.feature.decision(decision.id)


def call_and_read(function, /, *args, **kwargs):
    """Call a watched function, and return its decision as the store holds it."""
    with demur.recording() as decisions:
        function(*args, **kwargs)
    (decision,) = decisions
    return stored(function, decision)


def losses(function):
    """Return the reason for each call that `status` counts as unrecorded, unreplayable or lost."""
    feature = getattr(function, "feature", function)
    feature.flush()
    found = {}
    for loss in feature.status()["losses"]:
        found.setdefault(loss["kind"], []).extend([loss["reason"]] * loss["count"])
    return found


def status_counts(function):
    counts = {}
    for row in function.feature.counts()["decisions"]:
        counts[row["status"]] = counts.get(row["status"], 0) + row["count"]
    return counts
