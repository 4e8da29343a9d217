"""Invented cases, written as a case file holds them."""

import json
import textwrap
from pathlib import Path

from demur.domain.case import Case
from demur.domain.checks import case_id

VERDICTS = ["comment", "upvote", "skip"]
SCALE = ["1", "2", "3", "4", "5"]
FIELDS = {
    "team": {"choices": ["billing", "sales"]},
    "tags": {"choices": ["refund", "urgent"], "many": True},
    "total": {"type": "decimal"},
}


def day(name, size=3):
    return {
        "context": name,
        "items": [{"id": f"t{n}", "title": f"Thread {n} of {name}"} for n in range(1, size + 1)],
    }


def _line(feature, input, checks, recorded, fields):
    line = {"format": 1, "id": case_id(feature, input, checks), "feature": feature}
    return {**line, "input": input, "checks": checks, "recorded": recorded, **fields}


def verdict_case(input, item="t1", expected="comment", *, said="skip", **fields):
    """The model gave every item the verdict `said`."""
    checks = [{"op": "verdict", "item": item, "is": expected}]
    recorded = {"verdicts": {str(each["id"]): said for each in input["items"]}}
    return _line("threads", input, checks, recorded, {"kind": "verdict", "verdicts": VERDICTS, **fields})


def selection_case(input, *checks, selected=(), **fields):
    """Each check is a dict, or short for one: ("include", "t1"), ("before", "t1", "t2")."""
    checks = [
        c if isinstance(c, dict) else dict(zip(("op", "item", "other"), c, strict=False)) for c in checks
    ]
    return _line("digest", input, checks, {"selection": list(selected)}, {"kind": "selection", **fields})


def scale_case(input, *checks, **others):
    """The model gave every item a 5."""
    recorded = {"verdicts": {str(item["id"]): "5" for item in input["items"]}}
    spec = {"kind": "verdict", "verdicts": SCALE, "ordered": True}
    return _line("grades", input, list(checks), recorded, {**spec, **others})


def fields_case(input, *checks, **others):
    values = {"team": "billing", "tags": ["refund"], "total": "41.50"}
    recorded = {"fields": {str(item["id"]): values for item in input["items"]}}
    return _line("invoices", input, list(checks), recorded, {"kind": "fields", "fields": FIELDS, **others})


def text_case(input, *checks, **others):
    others.setdefault("verdicts", [])
    return _line(
        "replies", input, list(checks), {"prose": "Refunds take 15 days."}, {"kind": "text", **others}
    )


def parsed(*lines):
    return [Case.from_json(line) for line in lines]


def write_lines(*lines, path="cases.jsonl"):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def write_app(source, path="app.py"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(textwrap.dedent(source), encoding="utf-8")
