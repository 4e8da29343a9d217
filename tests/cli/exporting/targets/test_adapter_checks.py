"""An export's checks run where Demur is not installed, so they are written twice. Both must agree."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.domain.check_ops import OPS
from demur.domain.checks import check_error
from demur.domain.fields import field_specs
from demur.domain.kinds import KINDS, OutputSpec
from demur.domain.words import split_words
from demur_cli.exporting.targets.adapters.checks import faults, item_ids
from demur_cli.exporting.targets.rows import expectation
from support.case_lines import (
    SCALE,
    day,
    fields_case,
    parsed,
    scale_case,
    selection_case,
    text_case,
    verdict_case,
)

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
    fields_case(INPUT),
    fields_case(day("empty", 0)),
    text_case(day("monday", 1)),
)

ODD = [None, True, False, 0, 0.5, 2, -1, 1e308, 10**400, "", "ok", "t1", "comment", [], {}, [[]], {"t1": 1}]
ENTRIES = [
    *ODD,
    *({"verdict": "comment", key: v} for key in ("verdict", "confidence", "score", "reason") for v in ODD),
]
BODIES = [
    {},
    *({key: value} for key in ("verdicts", "selection", "fields") for value in ODD),
    *({"fields": {"t1": v}} for value in ODD for v in (value, {"team": value}, {"tags": value})),
    *(
        {"fields": {"t1": {}}, key: details}
        for key in ("reasons", "confidences")
        for v in ODD
        for details in (v, {"t1": v}, {"2": v}, {"t9": v})
    ),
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


# The newer kinds have too many checks to list, so theirs are drawn.

PIECES = ["5", "15", "2.5", "1,200", "５", "days", "DAYS", "can", "can't", "can’t", "n", "t", "ß", "ss", "é"]
PIECES += ["e\u0301", "退款", "款", "환불", "क", "\u093f", *"-–.,'_\xad\u200b  \n\xa0\x1c"]
PROSE = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
PHRASES = st.lists(st.sampled_from(PIECES), min_size=1, max_size=2).map("".join).filter(split_words)
VALUES = [None, True, 1, 1.0, 14.5, "14.5", "14.50", "NaN", "sNaN", "billing", "refund", [], [1], [True]]
VALUES += [["refund"], ["urgent", "refund"], ["refund", "urgent", "refund"], ["14.50"], {"a": 1}, {"a": True}]
FIELDS = {
    "team": {"choices": ["billing", 1]},
    "tags": {"choices": ["refund", "urgent"], "many": True},
    "total": {"type": "decimal"},
    "prices": {"type": "decimal", "many": True},
    "anything": {},
}
FIELD_CHECKS = [
    check
    for name, value in product(FIELDS, VALUES)
    for op, key in (("field", "is"), ("has", "value"), ("has_not", "value"))
    if not check_error(
        check := {"op": op, "item": "t1", "name": name, key: value},
        OutputSpec("fields", fields=field_specs(FIELDS)),
        ["t1"],
    )
]


@st.composite
def scales(draw):
    """Draw a case, and outputs to try on it. `fields` and `texts` do the same."""
    scale = draw(st.permutations(SCALE))
    op = draw(st.sampled_from(["at_most", "at_least"]))
    line = scale_case(INPUT, {"op": op, "item": 2, "is": draw(st.sampled_from(scale))}, verdicts=scale)
    return line, [{"verdicts": {item: verdict}} for item in ("2", "t1") for verdict in [*SCALE, "9", 3]]


@st.composite
def fields(draw):
    check = draw(st.sampled_from(FIELD_CHECKS))
    places = [("t1", check["name"]), ("t1", "team"), ("t1", "gained"), ("2", check["name"])]
    outputs = [{"fields": {item: {name: value}}} for item, name in places for value in VALUES]
    return fields_case(INPUT, check, fields=FIELDS), outputs


@st.composite
def texts(draw):
    phrases = draw(st.lists(PHRASES, min_size=1, max_size=2))
    check = {"op": draw(st.sampled_from(["must", "must_not"])), "any": phrases}
    line = draw(
        st.sampled_from(
            [text_case(day("one", 1), check), text_case(day("two", 2), check), selection_case(INPUT, check)]
        )
    )
    start = draw(PROSE)
    outputs = [{"selection": [], "prose": start + phrases[-1] + piece} for piece in PIECES]
    return line, [*outputs, {"selection": [], "prose": start}, {"selection": []}]


DRAWN = {"at_most at_least": scales(), "field has has_not": fields(), "must must_not": texts()}


def test_every_op_and_every_kind_is_tried():
    assert {case.kind for case in CASES} == set(KINDS)
    listed = {check["op"] for case in CASES for check in case.checks}
    assert listed.union(*map(str.split, DRAWN)) == set(OPS)


@pytest.mark.parametrize("ops", DRAWN)
def test_they_agree_on_drawn_checks_and_outputs(ops):
    seen = set()

    @given(DRAWN[ops])
    def compare(drawn):
        line, outputs = drawn
        [case] = parsed(line)
        for output in outputs:
            passes = case.passes(output)
            assert passes == (not faults(expectation(case), item_ids(case.input), output)), output
            seen.add((case.checks[0]["op"], passes))

    compare()
    assert seen == set(product(ops.split(), [True, False]))


@pytest.mark.parametrize(
    "case", CASES, ids=lambda case: "-".join([case.kind, *(c["op"] for c in case.checks)])
)
def test_they_pass_the_same_outputs(case):
    expected, items = expectation(case), item_ids(case.input)
    passed_by_demur = [output for output in OUTPUTS if case.passes(output)]
    passed_by_adapter = [output for output in OUTPUTS if not faults(expected, items, output)]
    assert passed_by_adapter == passed_by_demur
    assert passed_by_demur
