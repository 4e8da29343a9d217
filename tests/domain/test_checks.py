"""Tables of examples for the checks on scales, fields and prose, and for reading an answer's checks."""

import pytest

from demur import InputError
from demur.domain.checks import can_all_hold, directions_of, follows_from, is_met, pin_checks, read_checks
from demur.domain.evaluator import outcome_of
from demur.domain.fields import FieldSpec
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur.domain.values import parse_typed
from demur.domain.words import has_words

TEAM = FieldSpec("team", choices=("billing", "tech"))
TAGS = FieldSpec("tags", choices=("refund", "urgent"), many=True)
TOTAL = FieldSpec("total", type="decimal")
FREE = FieldSpec("free")
SCALE = OutputSpec("verdict", ("low", "mid", "high"), ordered=True)
FIELDS = OutputSpec("fields", fields=(TEAM, TAGS, TOTAL, FREE))
TEXT = OutputSpec("text")
OUTPUTS = {
    SCALE: {"verdicts": {"a": "mid"}},
    FIELDS: {"fields": {"a": {"team": "billing", "tags": ["refund"], "total": "41.50", "free": 1}}},
    TEXT: {"prose": "Refunds take 30 days."},
}


def recorded(spec):
    return parse_output(spec, ["a"], OUTPUTS[spec])


def scale(op, verdict):
    return {"op": op, "item": "a", "is": verdict}


def field(name, value):
    return {"op": "field", "item": "a", "name": name, "is": value}


def tag(op, value):
    return {"op": op, "item": "a", "name": "tags", "value": value}


def prose(op, *phrases):
    return {"op": op, "item": "a", "any": list(phrases)}


@pytest.mark.parametrize(
    ("spec", "check", "met", "direction"),
    [
        (SCALE, scale("at_most", "mid"), True, "mid → at most mid"),
        (SCALE, scale("at_most", "low"), False, "mid → at most low"),
        (SCALE, scale("at_least", "low"), True, "mid → at least low"),
        (SCALE, scale("at_least", "high"), False, "mid → at least high"),
        (FIELDS, field("team", "tech"), False, "team: billing → tech"),
        (FIELDS, field("team", None), False, "team: billing → null"),
        (FIELDS, field("total", "41.5"), True, "total: another value"),
        (FIELDS, field("free", 1.0), True, "free: another value"),
        (FIELDS, field("free", True), False, "free: another value"),
        (FIELDS, field("tags", ["refund", "refund"]), True, "tags: another value"),
        (FIELDS, tag("has", "urgent"), False, "tags: add urgent"),
        (FIELDS, tag("has_not", "urgent"), True, "tags: remove urgent"),
        (TEXT, prose("must", "5 days", "30 DAYS"), True, "must say"),
        (TEXT, prose("must", "refund"), False, "must say"),
        (TEXT, prose("must_not", "5 days", "30 days"), False, "must not say"),
    ],
)
def test_what_a_check_means(spec, check, met, direction):
    assert is_met(check, recorded(spec), spec) == met
    assert directions_of([check], recorded(spec), spec) == [direction]


@pytest.mark.parametrize(
    ("spec", "first", "second", "relation"),
    [
        (SCALE, scale("verdict", "low"), scale("at_most", "mid"), "implies"),
        (SCALE, scale("at_most", "low"), scale("at_most", "mid"), "implies"),
        (SCALE, scale("at_most", "mid"), scale("at_most", "low"), "fits"),
        (SCALE, scale("at_least", "mid"), scale("at_most", "mid"), "fits"),
        (SCALE, scale("at_least", "mid"), scale("at_most", "low"), "clashes"),
        (FIELDS, field("total", "14.5"), field("total", "14.50"), "implies"),
        (FIELDS, field("total", "14.5"), field("total", "15"), "clashes"),
        (FIELDS, field("total", "14.5"), field("team", "tech"), "fits"),
        (FIELDS, field("tags", ["urgent"]), tag("has", "urgent"), "implies"),
        (FIELDS, field("tags", None), tag("has_not", "refund"), "implies"),
        (FIELDS, field("tags", []), tag("has", "urgent"), "clashes"),
        (FIELDS, tag("has", "urgent"), tag("has_not", "urgent"), "clashes"),
        (FIELDS, tag("has", "urgent"), tag("has_not", "refund"), "fits"),
        (TEXT, prose("must", "within 5 days"), prose("must", "5 days", "a week"), "implies"),
        (TEXT, prose("must", "5 days", "a week"), prose("must", "5 days"), "fits"),
        (TEXT, prose("must_not", "days"), prose("must_not", "30 days"), "implies"),
        (TEXT, prose("must_not", "days"), prose("must", "5 days"), "clashes"),
        (TEXT, prose("must_not", "days"), prose("must", "5 days", "a week"), "fits"),
        (TEXT, prose("must_not", "30 days"), prose("must", "days"), "fits"),
    ],
)
def test_how_two_checks_bear_on_each_other(spec, first, second, relation):
    assert (
        can_all_hold([first, second], spec) == can_all_hold([second, first], spec) == (relation != "clashes")
    )
    assert follows_from(second, [first], spec) == (relation == "implies")


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("Within 5\nDAYS.", "5 days", True),
        ("Within 15 days", "5 days", False),
        ("Within 2.5 days", "5 days", False),
        ("It costs 1,200.", "200", False),
        ("It costs $14.", "$14", True),
        ("No refunds", "refund", False),
        ("We can't", "can", False),
        ("We can\u2019t", "can't", True),
        ("days: 5", "5 days", False),
        ("STRASSE", "Straße", True),
        ("cafe\u0301", "café", True),
        ("退款需要五天", "五天", True),
        ("**within 30 days**, guaranteed", "30 days, guaranteed", True),
        ("See [our policy](https://example.com/a_(b)) for `more`.", "our policy for more", True),
        ("| Plan | Price |\n|---|--:|\n| _Pro_ | 5 |", "price pro 5", True),
        ("> 1. Wait\n> 2. Call", "wait call", True),
        ("It is 5*3", "53", False),
        ("No marks", "**", False),
        ("**Bold**", "**", True),
    ],
)
def test_words_match_whole_and_in_order(text, phrase, found):
    assert has_words(text, phrase) == found


@pytest.mark.parametrize(
    ("spec", "typed", "recorded_value", "value"),
    [
        (TEAM, " TECH ", "billing", "tech"),
        (TEAM, "", "billing", None),
        (TOTAL, "14.50", "41.50", "14.50"),
        (FREE, "14.5", 41, 14.5),
        (FREE, "007", "008", "007"),
        (FREE, "no", True, False),
        (FREE, '{"a": 1}', {"a": 2}, {"a": 1}),
        (FieldSpec("due", type="date"), "2026-12-24", None, "2026-12-24"),
    ],
)
def test_a_typed_value_gets_the_fields_own_type(spec, typed, recorded_value, value):
    parsed = parse_typed(spec, typed, recorded_value)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("spec", "typed", "recorded_value"),
    [
        (TEAM, "legal", "billing"),
        (TOTAL, "NaN", "1"),
        (FREE, "lots", 41),
        (FREE, "a, b", ["a"]),
        (FieldSpec("count", type="integer"), "1.5", 1),
        (FieldSpec("due", type="date"), "24/12/2026", None),
    ],
)
def test_a_typed_value_of_another_type_is_refused(spec, typed, recorded_value):
    with pytest.raises(InputError, match=f"{spec.name} needs"):
        parse_typed(spec, typed, recorded_value)


def test_the_same_checks_in_any_spelling_are_stored_as_one_list():
    given = [{"any": ["30\n days"], "op": "must_not"}, {"op": "must", "any": ["soon", " soon"], "item": "a"}]
    stored = [prose("must", "soon"), prose("must_not", "30 days")]
    for spelling in (given, given[::-1], given * 2):
        assert repr(read_checks(spelling, "a", recorded(TEXT), TEXT)) == repr(stored)


@pytest.mark.parametrize(
    ("spec", "checks", "message"),
    [
        (TEXT, [], "a list of 1 to 100"),
        (TEXT, ["must"], "Give an object"),
        (TEXT, [{"op": "rhymes"}], "unknown op"),
        (TEXT, [{"op": ["must"]}], "unknown op"),
        (TEXT, [{"op": "contains", "text": "x"}], "written by hand"),
        (TEXT, [prose("must", " ")], "at least one word"),
        (TEXT, [prose("must", "x" * 5_000)], "longer than"),
        (TEXT, [{**prose("must", "x"), "item": "b"}], "not the answer's"),
        (TEXT, [{**prose("must", "x"), "all": True}], "means nothing"),
        (TEXT, [prose("must", "x"), prose("must_not", "X")], "cannot all hold"),
        (TEXT, [scale("at_most", "low")], "a text feature does not have"),
        (SCALE, [scale("at_most", 2)], "to be one of"),
        (FIELDS, [field("nothing", 1)], 'needs "name"'),
        (FIELDS, [{"op": "field", "name": "free"}], 'needs "is"'),
        (FIELDS, [field("team", "legal")], "not one of"),
        (FIELDS, [{**tag("has", "tech"), "name": "team"}], "not a list"),
    ],
)
def test_checks_that_cannot_be_run_are_refused(spec, checks, message):
    with pytest.raises(InputError, match=message):
        read_checks(checks, "a", recorded(spec), spec)


def test_a_pin_keeps_every_field_but_long_free_text():
    parsed = parse_output(FIELDS, ["a"], {"fields": {"a": {"team": "tech", "free": "word " * 50}}})
    assert pin_checks("a", parsed, FIELDS) == [
        field("team", "tech"),
        field("tags", None),
        field("total", None),
    ]


@pytest.mark.parametrize(
    ("earlier", "later", "widened"),
    [("135", "12345", "12345"), ("123", "13", "123"), ("123", "0134", "01234"), ("123", "234", "1234")],
)
def test_a_widened_scale_keeps_its_order(earlier, later, widened):
    earlier, later, widened = (OutputSpec("verdict", tuple(each), True) for each in (earlier, later, widened))
    assert earlier.widened(later) == widened


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("knows_the_names", [False, True])
def test_an_old_case_of_a_field_of_numbers_is_an_error_that_names_the_fix(many, knows_the_names):
    old, new = (
        OutputSpec("fields", fields=(FieldSpec("action", choices, many),))
        for choices in [(1, 2), ("READ", "SKIP")]
    )
    spec = old.widened(new) if knows_the_names else old
    parsed = parse_output(spec, ["a"], {"fields": {"a": {"action": ["SKIP"] if many else "SKIP"}}})
    assert outcome_of([field("action", [2] if many else 2)], parsed, spec) == "error"
    assert "withdraw such a case and answer again" in parsed.problems[-1]
