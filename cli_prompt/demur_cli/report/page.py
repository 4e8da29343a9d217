"""A feature's report as a page."""

from demur.domain.jsontext import JsonObject
from demur_cli.html import render
from demur_cli.report import messages, tables

_MOST_COLUMNS = 92


def page(report: JsonObject) -> str:
    unit, periods = tables.periods(report, _MOST_COLUMNS)
    groups = {"All hidden items": report} | {f"in {name}": group for name, group in report["domains"].items()}
    rates = {name: group["miss_rate"] for name, group in groups.items()}
    highest = max((rate["interval"][1] for rate in rates.values() if rate["answered"]), default=0)
    return render(
        "report.html",
        report=report,
        tables=tables,
        wording=messages,
        unit=unit,
        periods=periods,
        rates=rates,
        reach=next(top for top in (0.1, 0.2, 0.4, 0.6, 1) if highest <= top),
    )
