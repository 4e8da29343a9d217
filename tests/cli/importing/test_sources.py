"""The manual's command for each source, on invented rows in the form that the tool's documentation gives."""

import json
import re
import shlex
from datetime import date

import pytest

from cli.importing.scene import checks_of_cases, flagged, numbers, write, write_workbook
from demur_cli.importing.spreadsheets import MAX_EXPANDED_BYTES
from support.command import demur
from support.logs import declare
from support.shared import ROOT

PAGE = (ROOT / "docs" / "importing.md").read_text("utf-8")


@pytest.fixture
def threads(client):
    return declare(client)


def run_command_for(source):
    [arguments] = re.findall(rf"^\| {source}[^|]* \| `(.+)` \|$", PAGE, re.M)
    result = demur("import", "threads", *shlex.split(arguments), "--json").json()
    assert demur("import", "threads", *shlex.split(arguments), "--json").json()["new"] == 0
    return result


def test_a_spreadsheet(threads):
    day = date(2026, 11, 2)
    rows = [["Retries", "skip", "comment", "ana", day], ["Retries", "skip", "comment", "bo", day]]
    write_workbook("log.xlsx", Labels=[["Week 45"], [], ["Title", "Model", "Human", "Rater", "Date"], *rows])
    assert numbers(run_command_for("A spreadsheet"), "decisions", "disagreements") == (1, 2)
    assert checks_of_cases(threads) == [[{"op": "verdict", "is": "comment"}]]
    assert f"expand to {MAX_EXPANDED_BYTES >> 20} MiB" in PAGE


def test_label_studio(threads):
    def choice(verdict):
        return {"from_name": "triage", "to_name": "text", "type": "choices", "value": {"choices": [verdict]}}

    def task(id, *results):
        annotations = [
            {"id": id * 10 + user, "completed_by": user, "was_cancelled": not result, "result": result}
            for user, result in enumerate(results, 1)
        ]
        for annotation in annotations:
            annotation["prediction"] = {"id": 280 + id, "model_version": "m1", "result": [choice("skip")]}
        data = {"text": f"Thread {id}"}
        return {"id": id, "data": data, "annotations": annotations, "predictions": [280 + id]}

    remark = {"from_name": "why", "to_name": "text", "type": "textarea", "value": {"text": ["I can help"]}}
    tasks = [task(1, [choice("comment")], [choice("skip")]), task(2, [], [remark, choice("upvote")])]
    tasks[1]["annotations"][0]["result"] = [choice("comment")]  # chosen, and then skipped
    write("tasks.json", json.dumps(tasks))
    assert numbers(run_command_for("Label Studio"), "decisions", "contested", "filtered_labels") == (2, 1, 1)
    assert checks_of_cases(threads) == [[{"op": "verdict", "is": "upvote"}]]


def test_promptfoo(threads):
    shared = {"provider": {"id": "echo"}, "prompt": {"raw": "Triage it", "label": "v1"}}
    results = [
        {
            **shared,
            "vars": {"title": "Retries"},
            "response": {"output": "comment"},
            "success": True,
            "score": 1,
        },
        {**shared, "vars": {"title": "Desks"}, "error": "Timed out", "success": False, "score": 0},
    ]
    summary = {
        "version": 3,
        "timestamp": "2026-11-02T09:00:00Z",
        "results": results,
        "prompts": [],
        "stats": {},
    }
    write("results.json", {"evalId": "e1", "results": summary, "config": {}, "shareableUrl": None})
    assert numbers(run_command_for("promptfoo")["statuses"], "ok", "failed") == (1, 1)


def test_openai_batch_files(threads):
    def request(id):
        body = {"model": "m1", "messages": [{"role": "user", "content": f"Thread {id}"}]}
        return {"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": body}

    def reply(id, verdict):
        body = {"choices": [{"index": 0, "message": {"role": "assistant", "content": verdict}}]}
        response = {"status_code": 200, "request_id": f"req-{id}", "body": body}
        return {"id": f"batch_req_{id}", "custom_id": id, "response": response, "error": None}

    expired = {"id": "batch_req_c", "custom_id": "c", "response": None, "error": {"code": "batch_expired"}}
    write("requests.jsonl", [request(id) for id in "abc"])
    write("replies.jsonl", [reply("b", "skip"), expired, reply("a", "comment")])
    assert numbers(run_command_for("OpenAI")["statuses"], "ok", "failed") == (2, 1)
    assert threads.decision("a")["output"] == {"verdicts": {"a": "comment"}}


def test_langfuse(threads):
    def observation(number, type):
        return {
            "id": f"{type[0]}{number}",
            "trace_id": f"t{number}",
            "type": type,
            "name": "triage",
            "start_time": f"2026-11-0{number} 09:00:00.250000",
            "input": json.dumps([{"role": "user", "content": f"Thread {number}"}]),
            "output": json.dumps({"role": "assistant", "content": "comment"}),
        }

    def score(number, name, value, comment=None):
        trace = {"trace_id": f"t{number}", "observation_id": None}
        return {"id": f"s{number}{name}", **trace, "name": name, "value": value, "comment": comment}

    write(
        "observations.jsonl",
        [observation(number, type) for number in (1, 2, 3) for type in ("SPAN", "GENERATION")],
    )
    scores = [score(1, "user-feedback", 1), score(1, "toxicity", 0), score(2, "user-feedback", 0, "Not mine")]
    write("scores.jsonl", scores)
    assert numbers(run_command_for("Langfuse"), "decisions", "flagged", "unmatched") == (3, 1, 1)
    assert (flagged(threads), checks_of_cases(threads)) == ({"G2": ["Not mine"]}, [])
    assert numbers(threads.decision("G2"), "at", "meta") == (
        "2026-11-02T09:00:00.250000Z",
        {"trace_id": "t2"},
    )


TRIAGE = """
from typing import Literal
import demur

@demur.watch("threads", rule="Help.", hidden=["skip"])
def triage(question: str) -> Literal["comment", "upvote", "skip"]:
    return "comment" if question == {helped!r} else "skip"
"""


def as_json_string(value):
    return {"stringValue": json.dumps(value)}


def as_structure(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [as_structure(entry) for entry in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": k, "value": as_structure(v)} for k, v in value.items()]}}
    return {"stringValue": value}


@pytest.mark.parametrize("encode", [as_json_string, as_structure])  # the conventions allow both on a span
def test_opentelemetry_spans_replay_on_a_watched_function(threads, encode):
    def messages(*turns):
        said = [{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in turns]
        if said[-1]["role"] == "assistant":
            said[-1]["parts"].insert(0, {"type": "reasoning", "content": "It asks for no help."})
        return encode(said)

    def span(number, attributes):
        pairs = [{"key": key, "value": value} for key, value in attributes.items()]
        start = f"179544156{number}000000000"
        return {"traceId": "5b8e", "spanId": f"eee{number}", "startTimeUnixNano": start, "attributes": pairs}

    def chat(number, *turns):
        attributes = {
            "gen_ai.operation.name": {"stringValue": "chat"},
            "gen_ai.usage.input_tokens": {"intValue": "42"},
            "gen_ai.input.messages": messages(*turns),
            "gen_ai.output.messages": messages(("assistant", "skip")),
        }
        return span(number, dict(sorted(attributes.items(), reverse=number == 1)))

    request = span(0, {"http.request.method": {"stringValue": "POST"}})
    spans = [request, chat(1, ("system", "Help."), ("user", "Retries?")), chat(2, ("user", "My desk"))]
    # A collector's file exporter writes a line for each batch.
    batches = [{"resourceSpans": [{"scopeSpans": [{"spans": some}]}]} for some in (spans[:2], spans[2:])]
    write("traces.json", batches)
    assert numbers(run_command_for("OpenTelemetry"), "decisions", "no_input") == (2, 1)
    decision = threads.decision("eee1")
    assert decision["input"] == {"items": [{"id": "eee1", "question": "Retries?"}]}
    assert decision["at"] == "2026-11-23T13:46:01Z"

    threads.answer("eee1", "eee1", "disagreed", expected="comment")
    demur("export", "threads", "cases.jsonl")
    for name, helped, code in (("before", "", 1), ("after", "Retries?", 0)):
        write(f"{name}.py", TRIAGE.format(helped=helped))
        demur("check", "cases.jsonl", "--run", f"{name}:triage", code=code)
