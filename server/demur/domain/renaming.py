"""Renaming a verdict, or merging it into another.

What the model said is never rewritten. A decision keeps its output and the version that it was made under,
and its verdicts are translated into today's names when it is read.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from demur.domain.checks import Check, condition_of
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur.domain.kinds import KINDS


def validate_rename(definitions: list[FeatureDefinition], old: str, new: str) -> None:
    """Raise InputError unless `old` can become `new` in a feature with these versions, the latest last.

    The product may have declared the new name already, so `old` need only be in an earlier version.
    """
    latest = definitions[-1]
    if KINDS[latest.kind].fixed_verdicts is not None:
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
    if KINDS[definition.kind].fixed_verdicts or old not in definition.verdicts:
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


def with_former_names(definition: FeatureDefinition, renames: Iterable[tuple[str, str]]) -> FeatureDefinition:
    """Tell a version of the renames that came before it, since code with an old name may record under it."""
    names: dict[str, str] = {}
    for old, new in renames:
        names = {name: new if today == old else today for name, today in names.items()}
        names[old] = new
    verdicts = definition.verdicts
    former = {name: today for name, today in names.items() if name not in verdicts and today in verdicts}
    return replace(definition, renamed=former) if former else definition


def in_todays_names(declared: FeatureDefinition, versions: list[FeatureDefinition]) -> FeatureDefinition:
    """Translate a declaration that still has a verdict's old name, given the versions, the latest last.

    Otherwise old code would undo a rename whenever it restarted, or its prompt changed. A declaration that
    has the new name too means the old one as a verdict of its own, unless the two were merged.
    """
    names = set(declared.verdicts)
    recorded = [set((version.recorded_as or version).verdicts) for version in versions]
    for old, new in versions[-1].renamed.items():
        if new not in names or any({old, new} <= verdicts for verdicts in recorded):
            declared = renamed_definition(declared, old, new)
    return replace(declared, recorded_as=None, renamed={})


def renamed_checks(checks: Iterable[Check], names: Mapping[str, str]) -> list[Check]:
    """Return the checks with each verdict that `names` has replaced by its new name."""
    renamed = []
    for check in checks:
        if condition_of(check).field.part == "verdict" and check.get("is") in names:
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
