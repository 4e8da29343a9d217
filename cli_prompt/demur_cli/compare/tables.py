"""A comparison's figures as tables."""

from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject
from demur_cli.compare import differences
from demur_cli.formatting import Table, figures, p_value

OUTCOME_NAMES = {
    "new_worse": "new worse",
    "old_worse": "old worse",
    "minor": "minor",
    "equivalent": "equivalent",
    "deferred": "deferred",
    "unjudged": "unjudged",
}


def arms(result: JsonObject) -> dict[str, JsonObject]:
    """The change, with the control beside it."""
    return {"change": result} | ({"control": result["control"]} if result["control"] else {})


def pairs(groups: dict[str, JsonObject]) -> Table:
    rows = [[name, *figures(group, *OUTCOME_NAMES)] for name, group in groups.items()]
    return Table(["pairs", *OUTCOME_NAMES.values()], rows)


def floor(result: JsonObject) -> Table:
    found = result["floor"]
    rows = [[change, name, found["titles"][name]] for change in ("broke", "fixed") for name in found[change]]
    return Table(["", "fixture", "input"], rows, labels=3)


def domain_tests(result: JsonObject) -> Table:
    rows = [
        [
            name,
            *figures(domain, "fixtures", "fixtures_new_worse", "fixtures_old_worse"),
            *figures(domain["floor"], "new_broke"),
            p_value(domain["p_new_worse_holm"]),
            "regression" if domain["regressed"] else "",
        ]
        for name, domain in result["domains"].items()
    ]
    return Table(["fixtures", "all", "new worse", "old worse", "broke", "Holm p", ""], rows)


def differing_items(difference: JsonObject) -> Table:
    found = differences.differing_items(difference["input"], difference["old"], difference["new"])
    return Table(["item", "old", "new"], [[title_of(item), old, new] for item, old, new in found], labels=3)
