"""A comparison's report as a page."""

from demur.domain.jsontext import JsonObject
from demur_cli.compare import differences, messages, tables
from demur_cli.html import render

_SPLIT = ("old_worse", "minor", "equivalent", "deferred", "unjudged", "new_worse")


def page(result: JsonObject) -> str:
    splits = tables.arms(result)
    leans = [*splits.items(), *((f"in {name}", domain) for name, domain in result["domains"].items())]
    ends = [abs(end) for group in splits.values() for end in group["net_interval"]]
    return render(
        "comparison.html",
        result=result,
        wording=messages,
        tables=tables,
        outcomes={name: tables.OUTCOME_NAMES[name] for name in _SPLIT},
        splits=splits,
        leans=leans,
        longest=max(max(group["fixtures_new_worse"], group["fixtures_old_worse"], 1) for _, group in leans),
        reach=min(1.0, 1.15 * max(*ends, result["margin"]["margin"] if result["margin"] else 0)),
        differences=differences,
    )
