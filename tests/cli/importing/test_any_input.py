"""Whatever a file holds, it is read exactly or refused with a message."""

import csv
import io
import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from demur import InputError
from demur.domain.feature import define
from support.logs import SELECTION, THREADS, json_lines, json_values, mangled, read

ANY_BUT_NUL = st.characters(codec="utf-8", exclude_characters="\0")  # a NUL can look like UTF-16
NAMES = ("id", "text", "model", "human", "p", "day", "ask")
SOUND = [
    dict(zip(NAMES, row, strict=True))
    for row in [(1, "é", "skip", "omit", 0.5, "m", "q"), (2, "b", "omit", "", 1, "m", "q")]
]
SEEDS = [
    b'id,text,model,human,p,day,ask\n1,"a\nb",skip,comment,0.5,m,q\n2,\xc3\xa9,omit,,"0,5",m,q\n',
    json_lines(SOUND).encode(),
    json.dumps(SOUND).encode("utf-16"),
    json.dumps({"a": SOUND[0], "b": SOUND[1]}).encode(),
    b'{"id": 1, "at": "2026-01-01T00:00:00Z", "input": {"items": [{"id": 1}]}, "output": {"prose": "a"}}',
]
TAGS = define(rule="Tag.", fields={"id": {"many": True}})
FIELDS = define(rule="Read.", fields={"id": {"type": "integer"}, "op": {}})
TEXT = define(rule="Reply.", kind="text")
FLAGS = st.fixed_dictionaries(
    {"feature": st.sampled_from([THREADS, SELECTION, TAGS, FIELDS, TEXT])},
    optional={
        "id": st.just("id"),
        "title": st.just("text"),
        "judgement": st.sampled_from(["human", "human.0", "human[*]"]),
        "score": st.just("p"),
        "confidence": st.just("p"),
        "group": st.just("day"),
        "domain": st.just("day"),
        "reason": st.just("ask"),
        "context": st.sampled_from([("ask",), ("ask.id", "text.id")]),
        "at": st.sampled_from(["day", "p"]),
        "meta": st.just(("ask", "p")),
        "note": st.just("ask"),
        "annotator": st.just("day"),
        "flagged": st.just((("p", "1"),)),
        "where": st.just((("day", "m"),)),
    },
)


def attempt(content, **flags):
    with suppress(InputError):
        for decision in read(content, **flags).decisions:
            json.dumps(decision, allow_nan=False)
            assert isinstance(decision["input"]["items"], list)


@settings(max_examples=400)
@given(st.sampled_from(SEEDS).flatmap(mangled) | st.binary(max_size=40), FLAGS)
def test_damaged_files(content, flags):
    attempt(content, **flags)
    attempt(content, native=True)


@settings(max_examples=300)
@given(st.lists(st.dictionaries(st.sampled_from(NAMES), json_values, max_size=2), max_size=3), FLAGS)
def test_rows_with_any_values(changes, flags):
    attempt(json_lines([*SOUND, *({**SOUND[0], "id": 3 + n, **c} for n, c in enumerate(changes))]), **flags)


@settings(max_examples=200)
@given(
    st.dictionaries(
        st.sampled_from(["id", "at", "meta", "attempts", "domain", "input", "output"]), json_values
    )
)
def test_decisions_with_any_values(fields):
    sound = {"input": {"items": []}, "output": {}}
    attempt(json_lines([sound, {**sound, **fields}]), native=True)


@settings(max_examples=150)
@given(
    st.lists(st.text(ANY_BUT_NUL).filter(str.strip), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives_a_table(texts, separator, encoding):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([text, "skip"] for text in texts)
    content = f"text{separator}model\n{table.getvalue()}".encode(encoding)
    assert [item["text"] for item in read(content).items] == texts
