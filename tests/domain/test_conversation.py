"""One invented chat, in each SDK's own objects, gives one transcript."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.domain.conversation import calls_with_results, last_question, reply_of, transcript, turns_of

IMAGE_BYTES = b"\x89PNG\xfb\xff\xfe invented"
ENCODED = base64.b64encode(IMAGE_BYTES).decode()
IMAGE = f"data:image/png;base64,{ENCODED}"
ARGUMENTS = {"order_id": "A1"}


def turn(role, text="", files=(), calls=()):
    return {"role": role, "text": text, "files": list(files), "calls": list(calls)}


CHAT = [
    turn("system", "Be brief."),
    turn("user", "It came broken.", files=[IMAGE]),
    turn("assistant", calls=[{"tool": "look_up", "arguments": ARGUMENTS, "result": "Delivered."}]),
    turn("assistant", "Sorry about that."),
    turn("user", "Refund it."),
]


def chat_completions():
    call = {
        "id": "c1",
        "type": "function",
        "function": {"name": "look_up", "arguments": json.dumps(ARGUMENTS)},
    }
    parts = [{"type": "text", "text": "It came broken."}, {"type": "image_url", "image_url": {"url": IMAGE}}]
    return [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": parts},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Delivered."},
        {"role": "assistant", "content": "Sorry about that.", "refusal": None, "tool_calls": None},
        {"role": "user", "content": "Refund it."},
    ]


def responses():
    parts = [{"type": "input_text", "text": "It came broken."}, {"type": "input_image", "image_url": IMAGE}]
    said = [{"type": "output_text", "text": "Sorry about that.", "annotations": []}]
    return [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": parts},
        {"type": "reasoning", "id": "r1", "summary": []},
        {
            "type": "function_call",
            "id": "f",
            "call_id": "c1",
            "name": "look_up",
            "arguments": '{"order_id":"A1"}',
        },
        {"type": "function_call_output", "call_id": "c1", "output": "Delivered."},
        {"type": "message", "role": "assistant", "content": said},
        {"role": "user", "content": "Refund it."},
    ]


def anthropic():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": ENCODED}}
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Delivered."}]}
    use = {"type": "tool_use", "id": "c1", "name": "look_up", "input": ARGUMENTS}
    return [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [image, {"type": "text", "text": "It came broken."}]},
        {"role": "assistant", "content": [thought, use]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": "Sorry about that."}]},
        {"role": "user", "content": "Refund it."},
    ]


def langchain_messages():
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

    image = {"type": "image", "base64": ENCODED, "mime_type": "image/png"}
    use = {"type": "tool_use", "id": "c1", "name": "look_up", "input": ARGUMENTS}
    return [
        SystemMessage("Be brief."),
        HumanMessage(["It came broken.", image]),
        AIMessage([use], tool_calls=[{"id": "c1", "name": "look_up", "args": ARGUMENTS}]),
        ToolMessage("Delivered.", tool_call_id="c1"),
        AIMessage("Sorry about that."),
        HumanMessage("Refund it."),
    ]


def langchain():
    return [message.model_dump() for message in langchain_messages()]


def langchain_saved():
    from langchain_core.messages import messages_to_dict

    return messages_to_dict(langchain_messages())


def langchain_serialised():
    from langchain_core.load import dumpd

    return dumpd(langchain_messages())


def pydantic_ai():
    from pydantic_ai import messages as m

    image = m.BinaryContent(IMAGE_BYTES, media_type="image/png")
    history = [
        m.ModelRequest([m.SystemPromptPart("Be brief."), m.UserPromptPart(["It came broken.", image])]),
        m.ModelResponse([m.ThinkingPart("Hm."), m.ToolCallPart("look_up", json.dumps(ARGUMENTS), "c1")]),
        m.ModelRequest([m.ToolReturnPart("look_up", "Delivered.", "c1")]),
        m.ModelResponse([m.TextPart("Sorry about that.")]),
        m.ModelRequest([m.UserPromptPart("Refund it.")]),
    ]
    return json.loads(m.ModelMessagesTypeAdapter.dump_json(history))


FORMATS = [
    chat_completions,
    responses,
    anthropic,
    langchain,
    langchain_saved,
    langchain_serialised,
    pydantic_ai,
]


@pytest.mark.parametrize("history", FORMATS)
def test_every_format_gives_the_same_turns(history):
    assert turns_of(history()) == CHAT
    assert last_question(history()) == "Refund it."
    assert last_question(history()[:-1]) == "It came broken."


@pytest.mark.parametrize("history", FORMATS)
def test_a_reply_gives_its_text_or_its_calls(history):
    *_, call, _, said, asked = history()
    assert reply_of(said) == turn("assistant", "Sorry about that.")
    assert reply_of(call) == turn("assistant", calls=[{"tool": "look_up", "arguments": ARGUMENTS}])
    assert reply_of(asked) is None


def test_a_whole_response_or_its_blocks_are_a_reply():
    said = turn("assistant", "Sorry about that.")
    assert reply_of({"choices": [{"message": chat_completions()[4]}]}) == said
    assert reply_of({"object": "response", "output": [responses()[2], responses()[5]]}) == said
    assert reply_of([{"type": "text", "text": "Sorry about "}, {"type": "text", "text": "that."}]) == said
    for other in ("text", [], {"type": "bug", "content": "x"}, [{"type": "bug"}], {"choices": ["a"]}):
        assert reply_of(other) is None


def test_a_whole_history_gives_only_what_follows_the_users_last_words():
    reply = reply_of(langchain()[:-1])
    assert (reply["text"], [call["tool"] for call in reply["calls"]]) == ("Sorry about that.", ["look_up"])
    assert reply_of([*langchain(), {"type": "ai", "content": "No."}]) == turn("assistant", "No.")


def test_parallel_calls_without_ids_are_all_kept():
    calls = [{"id": "", "function": {"name": name, "arguments": "{}"}} for name in ("pay", "mail")]
    assert len(reply_of({"role": "assistant", "tool_calls": calls})["calls"]) == 2


def test_a_separate_message_becomes_the_last_turn():
    found = transcript({"id": "1", "message": "Refund it.", "plan": "pro"}, {"history": anthropic()[:-1]})
    assert found == {"turns": CHAT, "question": 4, "item_keys": ["message"], "context_keys": ["history"]}


def test_a_message_that_the_history_already_ends_with_is_shown_once():
    found = transcript({"id": "1", "history": anthropic(), "message": "Refund it."}, None)
    assert (found["turns"], found["item_keys"]) == (CHAT, ["history", "message"])


def test_a_history_inside_a_state_hides_none_of_the_state():
    found = transcript({"id": "1", "state": {"messages": langchain(), "plan": "pro"}}, None)
    assert (found["turns"], found["item_keys"]) == (CHAT, [])


@pytest.mark.parametrize(
    "value",
    [
        [{"role": "admin", "content": "x"}],
        [{"role": "user", "name": "Ada"}],
        [{"role": "user", "content": "Hello"}, {"title": "A source"}],
        ["user", "assistant"],
    ],
)
def test_other_lists_are_no_conversation(value):
    assert transcript({"id": "1", "things": value}, None) is None


def test_a_failed_tool_and_an_unknown_block_are_shown():
    history = anthropic()
    history[3]["content"][0]["is_error"] = True
    history[5]["content"] = [{"type": "hologram", "size": 3}]
    turns = turns_of(history)
    assert turns[2]["calls"][0]["error"] == "Delivered."
    assert turns[4]["text"] == '{"type": "hologram", "size": 3}'


def test_each_call_gets_its_own_result():
    call = {"tool": "pay", "arguments": ARGUMENTS}
    context = {"tool_results": [{**call, "error": "Timeout"}, {**call, "result": None}]}
    assert calls_with_results([call] * 3, context) == [*context["tool_results"], call]


WORDS = st.sampled_from(
    [
        "role",
        "type",
        "kind",
        "part_kind",
        "content",
        "parts",
        "tool_calls",
        "function",
        "name",
        "arguments",
        "data",
        "source",
        "url",
        "text",
        "choices",
        "message",
        "output",
        "object",
        "response",
        "request",
        "user",
        "assistant",
        "tool",
        "tool_use",
        "tool_result",
        "user-prompt",
        "lc",
        "kwargs",
    ]
)
SCRAMBLED = st.recursive(
    WORDS | st.none() | st.integers(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@given(SCRAMBLED, st.sampled_from(["tool_use", "tool_result", "text", "image", "user-prompt"]), WORDS)
def test_no_json_makes_it_raise(value, kind, key):
    message = {"role": "assistant", "content": [{"type": kind, key: value}], key: value}
    for history in (value, [value], [message], {"object": "response", "output": value}):
        json.dumps(
            [transcript({"id": "1", "history": history}, value), reply_of(history), last_question(history)]
        )
