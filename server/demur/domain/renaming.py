"""Renaming a verdict, or merging it into another.

What the model said is never rewritten. A decision keeps its output and the version that it was made under,
and its verdicts are translated into today's names when it is read.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from demur.domain.checks import Check
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote

_OPS_THAT_NAME_A_VERDICT = ("verdict", "at_most", "at_least")


def validate_rename(definitions: list[FeatureDefinition], old: str, new: str) -> None:
    """Raise InputError unless `old` can become `new` in a feature with these versions, the latest last.

    The product may have declared the new name already, so `old` need only be in an earlier version.
    """
    latest = definitions[-1]
    if latest.kind != "verdict":
        raise InputError(
            f"Only a feature's own verdicts can be renamed, and the kind {latest.kind} has none."
        )
    if old == new:
        raise InputError.at("new", "is the same as the old name. Give another.")
    if not any(old in definition.verdicts for definition in definitions):
        known = quote(latest.verdicts, 200)
        raise InputError.at("old", f"{quote(old)} is not a verdict of this feature. Use one of {known}.")
    if old not in latest.verdicts and new not in latest.verdicts:
        known = quote(latest.verdicts, 200)
        raise InputError.at("new", f"{quote(old)} has been dropped, so merge it into one of {known}.")
    if old in latest.verdicts and new in latest.verdicts:
        if len(latest.verdicts) == 2:
            raise InputError.at("new", "is the only other verdict, and a feature needs two. Give a new name.")
        distance = abs(latest.verdicts.index(old) - latest.verdicts.index(new))
        if latest.ordered and distance > 1:
            raise InputError.at("new", f"is not next to {quote(old)} on the scale. Merge only neighbours.")


def renamed_definition(definition: FeatureDefinition, old: str, new: str) -> FeatureDefinition:
    """Return a version's definition with one verdict renamed. It remembers how its outputs were recorded.

    In a merge, the verdict that remains keeps its place and whether it is hidden.
    """
    if definition.kind != "verdict" or old not in definition.verdicts:
        return definition
    is_merge = new in definition.verdicts
    recorded_as = definition.recorded_as or definition
    todays_names = dict(definition.renamed)
    for name in recorded_as.verdicts:
        if todays_names.get(name, name) == old:
            todays_names[name] = new
    return replace(
        definition,
        verdicts=_without_old_name(definition.verdicts, old, new, is_merge),
        hidden=_without_old_name(definition.hidden, old, new, is_merge),
        recorded_as=recorded_as,
        renamed={name: today for name, today in todays_names.items() if name != today},
    )


def renamed_checks(checks: Iterable[Check], names: Mapping[str, str]) -> list[Check]:
    """Return the checks with each verdict that `names` has replaced by its new name."""
    renamed = []
    for check in checks:
        if check["op"] in _OPS_THAT_NAME_A_VERDICT and check["is"] in names:
            check = check.copy()
            check["is"] = names[check["is"]]
        renamed.append(check)
    return renamed


def renamed_direction(direction: str, old: str, new: str) -> str:
    """Rename a verdict in the direction of a bound on a scale, such as `5 → at most 2`."""
    if direction.startswith(f"{old} → "):
        direction = new + direction.removeprefix(old)
    if direction.endswith((f" → at most {old}", f" → at least {old}")):
        direction = direction.removesuffix(old) + new
    return direction


def _without_old_name(verdicts: tuple[str, ...], old: str, new: str, is_merge: bool) -> tuple[str, ...]:
    names = list(verdicts)
    if old in names and is_merge:
        names.remove(old)
    elif old in names:
        names[names.index(old)] = new
    return tuple(names)
