"""Invented logs and cases for the tests of import and export."""

import json
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st

from demur.domain.checks import case_id
from demur.domain.feature import FeatureDefinition
from demur_cli.importing.findings import Findings
from demur_cli.importing.options import ColumnMapping, LogOptions, Source
from demur_cli.importing.pipeline import stage_log

THREADS = FeatureDefinition("verdict", ("comment", "upvote", "skip"), ("skip",))
SELECTION = FeatureDefinition("selection", ("include", "omit"), ("omit",))


class ReadLog(NamedTuple):
    """What an import would send, and what it found."""

    decisions: list
    answers: list
    actions: list
    findings: Findings

    @property
    def items(self):
        return [item for decision in self.decisions for item in decision["input"]["items"]]

    @property
    def outputs(self):
        return [decision["output"] for decision in self.decisions]


def read(content, name="log.csv", *, feature=THREADS, native=False, where=(), encoding=None, **columns):
    """What importing `content` would send. By default a table has the columns `text` and `model`."""
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if "judgement" in columns:
        columns["judgement"] = (columns["judgement"],)
    mapping = None if native else ColumnMapping(**{"input": ("text",), "verdict": "model", **columns})
    staging, findings = stage_log(LogOptions([Source(path, where=where)], mapping, encoding), feature)
    entries = list(staging.decisions)
    return ReadLog(
        [json.loads(entry.body) for entry in entries],
        [_in_brief(answer) for entry in entries for answer in entry.feedback.get("answers", ())],
        [action for entry in entries for action in entry.feedback.get("actions", ())],
        findings,
    )


def _in_brief(answer):
    """An answer about a verdict, with `expected` in place of its one check."""
    brief = {"item": answer["item"], "answer": answer["answer"]}
    for check in answer.get("checks", ()):
        brief["expected"] = check.get("is")
    return brief


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def case_line(title, said="skip", expected="comment", **fields):
    input = {"items": [{"id": "t", "title": title}]}
    checks = [{"op": "verdict", "item": "t", "is": expected}]
    return {
        "format": 1,
        "id": case_id("threads", input, checks),
        "feature": "threads",
        "kind": "verdict",
        "verdicts": list(THREADS.verdicts),
        "input": input,
        "checks": checks,
        "recorded": {"verdicts": {"t": said}},
        "fault": "model",
        "note": None,
        **fields,
    }


_ODD = ["", " ", "\0", "\ud83d", "skip", "1e999", "1,234", "٣", "²", '{"id": NaN}', '"', "[", 10**400, -0.0]
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(_ODD),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "items", "op", ""]), inner)
    ),
    max_leaves=5,
)
_PIECES = [
    b"",
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"}",
    b"[",
    b"]",
    b"\\",
    b"NaN",
    b"\\ud83d",
]


@st.composite
def mangled(draw, content):
    """`content` with a few stretches replaced."""
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 1, 5, 1000]))
        content = content[:start] + draw(st.sampled_from(_PIECES)) + content[end:]
    return content


def declare(client, name="threads", **fields):
    return client.feature(
        name, **{"verdicts": list(THREADS.verdicts), "hidden": ["skip"], "rule": "Help.", **fields}
    )
