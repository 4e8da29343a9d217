"""The dates and ids that a log keeps, and the errors that help to find the flags."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.importing.scene import TABLE, first_decision, imported, refused, write
from demur import InputError
from demur.domain import clock
from demur_cli.importing.cells import read_time
from demur_cli.importing.findings import Findings
from support.command import demur

MOMENT = "2026-11-23T13:46:00Z"


def time_of(cell):
    findings = Findings(Path("log.csv"))
    return clock.to_text(read_time(cell, "at", findings)), findings.counts.times_without_zone


@pytest.mark.parametrize(
    "cell",
    [
        *(MOMENT, "2026-11-23 19:16:00+05:30", "2026-11-23 13:46 UTC", "Mon, 23 Nov 2026 14:46:00 +0100"),
        "2026/11/23 16:46 GMT+3",
        *(1795441560, "1795441560.0", 1795441560_000, "1795441560000000", 1795441560 * 10**9),
    ],
)
def test_a_time_with_a_zone_or_from_the_epoch(cell):
    assert time_of(cell) == (MOMENT, 0)


@pytest.mark.parametrize(
    "cell",
    ["2026-11-23 13:46:00.000000", "23.11.2026 13:46", "11/23/2026 1:46 PM", "Nov 23, 2026, 1:46:00\u202fpm"],
)
def test_a_time_without_a_zone_is_utc(cell):
    assert time_of(cell) == (MOMENT, 1)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("01/02/2026 10:00", "is ambiguous: it could be 2026-01-02 or 2026-02-01"),
        ("23/11/26", "is ambiguous"),
        *(
            (cell, "is not a time")
            for cell in ("today", "13:46", 46349, "2026-11-23 13:46 EST", "2026-02-30")
        ),
    ],
)
def test_a_time_is_never_guessed(cell, message):
    with pytest.raises(InputError, match=message):
        time_of(cell)


@given(st.datetimes(datetime.fromisoformat("2002-01-01"), datetime.fromisoformat("2200-01-01")))
def test_any_time_is_read_exactly(moment):
    expected = clock.from_datetime(moment.replace(tzinfo=UTC))
    assert {time_of(cell)[0] for cell in (str(moment), moment.isoformat(), expected)} == {
        clock.to_text(expected)
    }


HISTORY = "call,text,model,when,trace\nc,Tap,keep,2026-11-02,t1\nc,Fan,drop,2026-11-01,t2\n"
KEPT = (*TABLE, "--at", "when", "--meta", "trace,call")


def test_dates_and_ids_are_kept_and_change_no_decisions_id(feature):
    log = write("log.csv", HISTORY)
    assert '(and 1 more): The time in "when" has no zone' in demur("import", "f", log, *KEPT).stdout
    decision = feature.decision(first_decision(log, *TABLE)["id"])
    assert (decision["at"], decision["meta"]) == ("2026-11-02T00:00:00Z", {"trace": "t1", "call": "c"})
    assert imported(log, *TABLE)["new"] == 0


def test_a_group_has_its_first_time_and_all_its_ids(feature):
    decision = first_decision(write("log.csv", HISTORY), *KEPT, "--group", "call")
    assert (decision["at"], decision["meta"]) == (
        "2026-11-01T00:00:00Z",
        {"trace": ["t1", "t2"], "call": "c"},
    )


def test_an_ambiguous_date_is_refused_by_name(feature):
    log = write("log.csv", HISTORY + "c,Lid,keep,03/04/2026,t3\n")
    assert 'line 4: in "when", "03/04/2026" is ambiguous' in refused(feature, log, *KEPT)


CHAT = [
    {"n": n, "ask": [{"text": "Be brief"}, {"text": f"Fault number {n}"}], "out": '{"label": "keep"}'}
    for n in range(3)
]


@pytest.mark.parametrize("flags", [(), ("--input", "ask"), TABLE, ("--input", "ask", "--verdict", "out")])
def test_wrong_flags_are_shown_the_paths_and_a_command_that_works(feature, flags):
    lines = refused(feature, write("my log.jsonl", CHAT), *flags).splitlines()
    assert {'  ask[-1].text  "Fault number 0"', '  out.label     "keep"'} <= set(lines)
    _, *command = shlex.split(lines[-2])
    assert "Fault number 0" in demur(*command).stdout


def test_the_command_guesses_nothing_about_labels(feature):
    message = refused(feature, write("log.csv", "Faults\ntext,a,b\nTap drips,keep,drop\n"))
    assert '  text  "Tap drips"' in message
    assert 'Verdicts are in "a", "b"' in message
    assert "  demur import f log.csv --input text --verdict COLUMN --dry-run\n" in message


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        ("a,<b>keep (61%)</b>,\nb,<b>drop</b>,", (), 'no value in "model" fits this feature'),
        ("a,keep,HIGH", ("--confidence", "sure"), 'in "sure", "HIGH" is not a number'),
    ],
)
def test_markup_and_words_for_numbers_are_refused_and_not_guessed(feature, table, flags, message):
    assert message in refused(feature, write("log.csv", "text,model,sure\n" + table), *TABLE, *flags)
