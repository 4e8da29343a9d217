"""An export's checks run where Demur is not installed, so they are written twice. Both must agree."""

from itertools import product

import pytest

from demur.domain.check_ops import OPS
from demur.domain.kinds import KINDS
from demur_cli.exporting.targets.adapters.checks import faults, item_ids
from demur_cli.exporting.targets.rows import expectation
from support.case_lines import day, parsed, selection_case, verdict_case

INPUT = {"items": [{"id": "t1"}, {"id": 2}, {"id": "t3"}]}
TEXTS = [{"op": "contains", "text": "ok"}, {"op": "lacks", "text": "ok"}, {"op": "min_length", "chars": 3}]
ITEMS = [("include", 2), ("omit", "t1"), ("before", 2, "t1"), {"op": "verdict", "item": "t3", "is": "omit"}]
CASES = parsed(
    verdict_case(INPUT),
    verdict_case(INPUT, 2, "skip"),
    *({**verdict_case(input), "checks": []} for input in (INPUT, day("empty", 0))),
    *({**verdict_case(INPUT), "checks": [check]} for check in TEXTS),
    *(selection_case(INPUT, check) for check in ITEMS + TEXTS),
    selection_case(day("empty", 0)),
)

ODD = [None, True, False, 0, 0.5, 2, -1, 1e308, 10**400, "", "ok", "t1", "comment", [], {}, [[]], {"t1": 1}]
ENTRIES = [
    *ODD,
    *({"verdict": "comment", key: v} for key in ("verdict", "confidence", "score", "reason") for v in ODD),
]
BODIES = [
    {},
    *({key: value} for key in ("verdicts", "selection") for value in ODD),
    *({"verdicts": {"t1": entry, other: "skip"}} for entry in ENTRIES for other in ("2", "t9")),
    *(
        {"selection": list(ids)}
        for n in (1, 2, 3)
        for ids in product(["t1", 2, "2", "t3", "t9", 2.0], repeat=n)
    ),
    *({"selection": [2], "scores": scores} for v in ODD for scores in (v, {"2": v}, {"t9": v})),
]
EXTRAS = [{}, {"prose": "ok"}, {"prose": "other"}, {"prose": None}, {"prose": 1}]
EXTRAS += [{"error": error} for error in (None, False, 0, "", "timeout")]
OUTPUTS = [*ODD, *({**body, **extra} for body in BODIES for extra in EXTRAS)]


def test_every_op_and_every_kind_is_tried():
    assert {case.kind for case in CASES} == set(KINDS)
    assert {check["op"] for case in CASES for check in case.checks} == set(OPS)


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join([case.kind, *(c["op"] for c in case.checks)])
)
def test_they_pass_the_same_outputs(case):
    expected, items = expectation(case), item_ids(case.input)
    passed_by_demur = [output for output in OUTPUTS if case.passes(output)]
    passed_by_adapter = [output for output in OUTPUTS if not faults(expected, items, output)]
    assert passed_by_adapter == passed_by_demur
    assert passed_by_demur
