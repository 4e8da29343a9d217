"""Functions as people write them: batches, selections, any result, richer fields, and files."""

import asyncio
import io
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from PIL import Image
from pydantic import BaseModel, Field

import demur
from support.watched import call_and_read, losses, stored

Action = Literal["comment", "skip"]


@dataclass
class Thread:
    id: int
    text: str


class Judgement(BaseModel):
    thread_id: int
    action: Action
    why: str = "Because."


class Judgements(BaseModel):
    judgements: list[Judgement]


THREADS = [Thread(7, "Why?"), Thread(9, "Look!")]
BOTH = {"verdicts": {"7": "comment", "9": "skip"}}


def decide(result, batch=THREADS, **options):
    """Record and replay an untyped function of a batch. `result` may be a function of that batch."""
    seen = []

    @demur.watch("f", rule="A rule.", items="threads", **options)
    def judge(threads, reader):
        seen.append(threads)
        return result(threads) if callable(result) else result

    decision = call_and_read(judge, batch, {"name": "Ann"})
    assert judge.replay(decision["input"]) == decision["output"]
    assert repr(seen[1]) == repr(seen[0])
    assert decision["input"]["context"] == {"reader": {"name": "Ann"}}
    return decision


@pytest.mark.parametrize(
    ("result", "options"),
    [
        (["comment", "skip"], {}),
        ({9: "skip", "7": "comment"}, {}),
        ({"actions": ["comment", "skip"]}, {}),
        ({"actions": {"9": "skip", "7": "comment"}}, {}),
        (pd.Series(["comment", "skip"]), {}),
        ([(9, "skip"), (7, "comment")], {"output": dict}),
        ([{"id": 9, "do": "skip"}, {"id": "7", "do": "comment"}], {"verdict": "do"}),
        ([{"user_id": 9, "do": "comment"}, {"user_id": 7, "do": "skip"}], {"verdict": "do"}),
        (
            '{"all": [{"id": 9, "do": "skip"}, {"id": 7, "do": "comment"}]}',
            {"verdict": "do", "output": json.loads},
        ),
    ],
)
def test_results_are_matched_by_id_or_else_by_order(result, options):
    decision = decide(result, verdicts=Action, **options)
    assert (decision["status"], decision["output"]) == ("ok", BOTH)
    assert decision["input"]["items"] == [{"id": 7, "text": "Why?"}, {"id": 9, "text": "Look!"}]


@pytest.mark.parametrize(
    ("result", "problem"),
    [
        ([{"id": 7, "do": "skip"}, {"id": 8, "do": "skip"}], "8 is not the id"),
        ([{"id": 7, "do": "skip"}, {"id": "7", "do": "skip"}], "has two results"),
        ([{"id": 7, "do": "skip"}, {"do": "skip"}], "null is not the id"),
        ([{"do": "skip"}], "1 results for 2 items"),
        ("skip", "not a list or a dict"),
    ],
)
def test_a_batch_that_does_not_match_is_invalid(result, problem):
    decision = decide(result, verdicts=Action, verdict="do")
    assert decision["status"] == "invalid"
    assert problem in decision["output"]["invalid"]


@pytest.mark.parametrize("result", [{7: "comment"}, ["comment", None]])
def test_an_item_that_is_left_out_is_unjudged(result):
    assert decide(result, verdicts=Action)["output"] == {"verdicts": {"7": "comment"}}


@pytest.mark.parametrize(
    ("batch", "options", "items"),
    [
        (["a", "a"], {}, [{"id": 0, "text": "a"}, {"id": 1, "text": "a"}]),
        (({"b": 1, "a": 2},), {}, [{"id": 0, "b": 1, "a": 2}]),
        (
            [{"doi": "x", "name": "N"}],
            {"id": "doi", "title": "name"},
            [{"id": "x", "title": "N", "doi": "x", "name": "N"}],
        ),
        ([{"doi": "x", "id": 3}], {"id": "doi"}, [{"id": "x", "value": {"doi": "x", "id": 3}}]),
        ({5: Thread(5, "a")}, {}, [{"id": "5", "value": {"id": 5, "text": "a"}}]),
        (pd.DataFrame({"id": [4], "score": [None]}), {}, [{"id": 4, "score": None}]),
        ([], {}, []),
    ],
)
def test_anything_can_be_an_item_and_comes_back_as_it_was(batch, options, items):
    decision = decide(lambda batch: ["skip"] * len(batch), batch, verdicts=Action, **options)
    assert (decision["status"], decision["input"]["items"]) == ("ok", items)


def test_a_typed_batch_declares_itself():
    results = [Judgement(thread_id=9, action="skip"), Judgement(thread_id=7, action="comment")]

    @demur.watch("wrapped", rule="A rule.", items="threads", verdict="action", reason="why", hidden=["skip"])
    def wrapped(threads: list[Thread]) -> Judgements:
        return Judgements(judgements=results)

    @demur.watch("fields", rule="A rule.", items="threads", reason="why")
    def streamed(threads: list[Thread]) -> Iterator[Judgement]:
        yield from results

    assert call_and_read(wrapped, THREADS)["output"]["verdicts"]["9"] == {
        "verdict": "skip",
        "reason": "Because.",
    }
    with demur.recording() as decisions:
        list(streamed(THREADS))
    assert decisions[0].output["fields"] == {"9": {"action": "skip"}, "7": {"action": "comment"}}
    imported = {"items": [{"id": "7", "text": "Why?"}, {"id": "9", "text": "Look!"}]}
    assert streamed.replay(imported) == decisions[0].output


@pytest.mark.parametrize("options", [{}, {"verdict": "action"}, {"verdicts": Action}])
def test_the_error_for_a_batch_shows_the_decorator_that_fits(options):
    def judge(reader: str, threads: list[Thread]) -> list[Judgement]: ...

    with pytest.raises(demur.InputError, match=r'@demur.watch\("f", rule=…, items="threads"'):
        demur.watch("f", rule="A rule.", **options)(judge)


@pytest.mark.parametrize(
    ("annotation", "options", "kind"),
    [
        (Iterator[str], {}, "text"),
        (list[Action], {}, "fields"),
        (dict[str, str], {"text": ["reply"]}, "fields"),
        (dict[str, str], {"verdict": "do", "verdicts": Action}, "verdict"),
    ],
)
def test_a_list_among_the_arguments_makes_no_batch(annotation, options, kind):
    def answer(messages: list[dict]) -> annotation: ...

    assert demur.watch("f", rule="A rule.", **options)(answer).feature.describe()["kind"] == kind


@pytest.mark.parametrize(
    ("result", "options"),
    [
        ([9, 7], {"kind": "selection"}),
        (lambda threads: threads[::-1], {"kind": "selection"}),
        ([Thread(9, "A copy."), {"thread_id": 7}], {"kind": "selection"}),
        ({"ids": ["9", "7"]}, {"selection": "ids"}),
    ],
)
def test_a_selection_lists_items_or_their_ids(result, options):
    decision = decide(result, **options)
    assert (decision["status"], list(map(str, decision["output"]["selection"]))) == ("ok", ["9", "7"])


def test_a_selection_of_texts_with_prose_and_one_with_an_invented_id():
    decision = decide(
        {"best": ["b c"], "text": "Read it."}, ["a", "b" + " c"], selection="best", prose="text"
    )
    assert decision["output"] == {"selection": ["1"], "prose": "Read it."}
    assert decide([7, 8], kind="selection")["status"] == "invalid"


def parse(text: str) -> Judgement:
    return Judgement.model_validate_json(text)


JSON = '{"thread_id": 1, "action": "skip"}'


@pytest.mark.parametrize(
    ("result", "options"),
    [
        (("skip", 0.4), {"output": lambda result: result[0], "verdicts": Action}),
        ({"a": {"b": "skip"}}, {"verdict": "a.b", "verdicts": Action}),
        (JSON, {"output": parse, "verdict": "action"}),
        (JSON, {"output": Judgement.model_validate_json, "verdict": "action"}),
        (JSON, {"output": json.loads, "verdict": "action", "verdicts": Action}),
        (None, {"output": lambda result, state: state["action"], "verdicts": Action}),
        (None, {"output": lambda state: state["action"], "verdicts": Action}),
    ],
)
def test_output_reads_any_result(result, options):
    @demur.watch("f", rule="A rule.", **options)
    def judge(state: dict) -> str | dict:
        state["action"] = "skip"
        return result

    decision = call_and_read(judge, {"text": "Hi"})
    assert decision["input"]["items"] == [{"id": "1", "state": {"text": "Hi"}}]
    assert judge.replay(decision["input"]) == decision["output"] == {"verdicts": {"1": "skip"}}


def test_an_exception_in_output_is_a_failure_that_never_reaches_the_caller():
    judge = demur.watch("f", rule="A rule.", output=parse, verdict="action")(lambda text: "Sorry.")
    with demur.recording() as decisions:
        assert judge("Hi") == "Sorry."
    assert decisions[0].status == "failed"


class Review(BaseModel):
    team: Action
    score: int = Field(ge=1, le=3)
    effort: Literal["low", "high"]
    steps: list[str]
    ranking: list[Action]
    reply: str


def test_one_result_holds_a_choice_scales_ordered_lists_and_prose():
    @demur.watch("f", rule="A rule.", text=["reply"], ordered=["effort", "ranking"])
    def judge(text) -> Review:
        return Review(team="skip", score=2, effort="low", steps=["b", "a"], ranking=["skip"], reply="Hello.")

    assert call_and_read(judge, "Hi")["status"] == "ok"
    assert judge.feature.describe()["fields"] == {
        "team": {"choices": ["comment", "skip"]},
        "score": {"choices": [1, 2, 3], "ordered": True},
        "effort": {"choices": ["low", "high"], "ordered": True},
        "steps": {},
        "ranking": {},
        "reply": {"type": "text"},
    }


def completion(finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return ChatCompletion.construct(id="1", choices=[choice])


def chunks(*texts, finish_reason="stop"):
    choices = [{"delta": {"content": text}} for text in texts] + [
        {"delta": {}, "finish_reason": finish_reason}
    ]
    return iter([ChatCompletionChunk.construct(choices=[choice]) for choice in choices])


CALL = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"order": 1}'}}


@pytest.mark.parametrize(
    ("result", "output"),
    [
        (completion(content="Hello."), {"prose": "Hello."}),
        ([{"type": "text", "text": "Hello."}], {"prose": "Hello."}),
        (chunks("Hel", "lo."), {"prose": "Hello."}),
        (
            completion(tool_calls=[CALL]).choices[0].message,
            {"prose": "", "calls": [{"tool": "refund", "arguments": {"order": 1}}]},
        ),
        (completion("length", content="Hel"), None),
        (completion(refusal="No."), None),
        (chunks("Hel", finish_reason="length"), None),
        (iter([]), None),
    ],
)
def test_an_sdks_reply_gives_its_text_and_calls_unless_it_is_refused_or_cut(result, output):
    @demur.watch("f", rule="A rule.")
    def answer(text) -> ChatCompletion:
        return result

    with demur.recording() as decisions:
        list(answer("Hi"))
    assert decisions[0].status == ("ok" if output else "failed")
    assert not output or decisions[0].output == output


PDF = b"%PDF-1.4 invented"


def content(scan):
    if isinstance(scan, list):
        return [content(page) for page in scan]
    if isinstance(scan, str | Path):
        return type(scan), Path(scan).name, Path(scan).read_bytes()
    return scan.read() if hasattr(scan, "read") else scan


@pytest.mark.parametrize(
    "make", [str, Path, Path.read_bytes, lambda path: io.BytesIO(PDF), "open", lambda p: [p]]
)
def test_a_file_is_frozen_and_replayed_in_the_same_form_after_the_original_is_gone(make):
    seen = []

    @demur.watch("f", rule="A rule.", files=["scan"])
    def judge(scan) -> bool:
        seen.append(content(scan))
        return True

    path = Path("invoice.pdf")
    path.write_bytes(PDF)
    with path.open("rb") as opened:
        input = call_and_read(judge, opened if make == "open" else make(path))["input"]
    path.unlink()
    assert "data:application/pdf;base64,JVBERi0xLjQgaW52ZW50ZWQ=" in json.dumps(input["items"])
    judge.replay(input)
    assert seen[0] == seen[1]
    assert repr(PDF) in repr(seen[0])


@pytest.mark.parametrize(
    ("saved_as", "media_type"), [(None, "png"), ("photo.jpg", "jpeg"), (io.BytesIO(), "jpeg")]
)
def test_an_image_keeps_its_pixels(saved_as, media_type):
    @demur.watch("f", rule="A rule.", files=["photo"])
    def describe(photo) -> str:
        return f"{type(photo).__name__} {photo.mode} {photo.format} {photo.tobytes().hex()}"

    photo = Image.radial_gradient("L").resize((4, 4)).convert("RGB")
    if saved_as:
        photo.save(saved_as, "JPEG")
        photo = Image.open(saved_as)
    decision = call_and_read(describe, photo)
    assert decision["input"]["items"][0]["photo"].startswith(f"data:image/{media_type};base64,")
    assert describe.replay(decision["input"]) == decision["output"]


def test_a_file_past_the_limit_is_named_and_the_call_is_unharmed(monkeypatch):
    monkeypatch.setenv("DEMUR_MAX_DECISION_MIB", "1")

    @demur.watch("f", rule="A rule.", files=["scan"])
    def judge(scan) -> bool:
        return len(scan.read()) == 2_000_000

    assert judge(io.BytesIO(b"x" * 2_000_000))
    (reason,) = losses(judge)["unrecorded"]
    assert "a file of more than 0.75 MiB. Raise DEMUR_MAX_DECISION_MIB" in reason


@pytest.mark.parametrize("subject", ["user", "user.id"])
def test_subject_works_in_a_thread_pool(subject):
    @demur.watch("f", rule="A rule.", subject=subject)
    def judge(text, user) -> bool:
        return True

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(judge, "abc", [Thread(1, "Ann"), Thread(2, "Bob"), Thread(1, "Ann")]))
    judge.feature.flush()
    judge.feature.client.erase(1)
    assert [entry["input"]["items"][0]["text"] for entry in judge.feature.traffic()] == ["b"]


def test_id_names_the_argument_that_identifies_the_only_item():
    @demur.watch("f", rule="A rule.", id="paper.doi")
    async def judge(paper) -> bool:
        return True

    with demur.recording() as decisions:
        asyncio.run(judge({"doi": "10.1/a", "text": "Cats"}))
    assert stored(judge, decisions[0])["output"] == {"verdicts": {"10.1/a": "true"}}


def test_a_batch_of_files_is_matched_by_the_paths_that_the_function_got():
    @demur.watch("f", rule="A rule.", items="scans", files=["scans"], verdicts=bool)
    def judge(scans):
        return {scan: Path(scan).read_bytes() == PDF for scan in reversed(scans)}

    Path("a.pdf").write_bytes(PDF)
    Path("b.txt").write_text("A letter.")
    decision = call_and_read(judge, ["a.pdf", "b.txt"])
    assert judge.replay(decision["input"]) == decision["output"] == {"verdicts": {"0": "true", "1": "false"}}
