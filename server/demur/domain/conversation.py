"""Recognises a chat in stored JSON, so that both reviews can show it as a transcript.

It knows the messages of OpenAI (Chat Completions and Responses), Anthropic, LangChain and pydantic-ai. Each
message is first cut into blocks of text, files, tool calls and their results, and the blocks make the turns.
"""

import json
from contextlib import suppress
from typing import Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict  # Pydantic cannot describe typing's before Python 3.12

from demur.domain.fields import as_list
from demur.domain.jsontext import Json, JsonObject, as_object

TOOL_RESULTS = "tool_results"  # the key of the context that holds what each tool returned

Role = Literal["system", "user", "assistant"]

# What the formats call each speaker. A tool's result has no turn of its own: it joins its call.
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "system-prompt": "system",
    "user": "user",
    "human": "user",
    "request": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "response": "assistant",
    "function_call": "assistant",
    "reasoning": "assistant",
    "tool": "user",
    "function_call_output": "user",
}
_TEXT_BLOCKS = {"text", "input_text", "output_text", "refusal"}
_CALL_BLOCKS = {"tool_use", "server_tool_use", "tool_call", "tool-call", "function", "function_call"}
_RESULT_BLOCKS = {"tool", "tool_result", "tool-return", "retry-prompt", "function_call_output"}
_THOUGHT_BLOCKS = {"thinking", "redacted_thinking", "reasoning"}
_FILE_KEYS = ("image_url", "file", "source", "url", "file_data", "data", "base64")
_QUESTION_NAMES = ("message", "user_message", "question", "query", "user_input", "input", "prompt", "text")


class Call(TypedDict):
    """One call of a tool, with what it returned or raised where that is known."""

    tool: str
    arguments: Json
    result: NotRequired[Json]
    error: NotRequired[str]


class Turn(TypedDict):
    """What one speaker said. Each file is a `data:` address, or another address that must not be fetched."""

    role: Role
    text: str
    files: list[str]
    calls: list[Call]


class Transcript(TypedDict):
    """A conversation, and the keys of the item and of the context that it shows in full."""

    turns: list[Turn]
    question: int  # the index of the user's last turn
    item_keys: list[str]
    context_keys: list[str]


class _Message(NamedTuple):
    role: Role
    blocks: list[Json]


def transcript(item: JsonObject, context: Json) -> Transcript | None:
    """Return the conversation that an item and its context hold, or None if they hold none.

    Many functions take the history and the new message apart. That message becomes the last turn.
    """
    found = _first_conversation(item, as_object(context))
    if found is None:
        return None
    turns = found["turns"]
    key = _question_key(item)
    if key is not None:
        ends_with_user = turns[-1]["role"] == "user"
        if not ends_with_user:
            turns.append(Turn(role="user", text=item[key], files=[], calls=[]))
        if turns[-1]["text"] == item[key]:
            found["item_keys"].append(key)
    user_turns = [index for index, turn in enumerate(turns) if turn["role"] == "user"]
    found["question"] = max(user_turns, default=len(turns) - 1)
    return found


def turns_of(value: Json) -> list[Turn] | None:
    """Return the turns of a list of messages, or None if any entry is not a message."""
    if not isinstance(value, list) or not value:
        return None
    writer = _TurnWriter()
    for entry in value:
        message = _as_message(entry)
        if message is None:
            return None
        for block in message.blocks:
            writer.add(message.role, block)
        writer.open_turn = None
    return writer.turns or None


def reply_of(value: Json) -> Turn | None:
    """Return the text and the calls of an SDK's reply, its message or its content blocks. Otherwise None."""
    kinds = set(map(_kind_of, value)) if isinstance(value, list) else set()
    match value:
        case {"choices": [dict(choice), *_]}:
            messages = [choice.get("message")]
        case {"object": "response"}:
            messages = as_list(value.get("output"))
        case dict():
            messages = [value]
        case list() if all(kinds) and kinds & {"message", "ai"}:
            messages = value
        case list() if all(kinds) and kinds & (_TEXT_BLOCKS | _CALL_BLOCKS):
            messages = [{"role": "assistant", "content": value}]
        case _:
            return None
    known = [message for message in map(_as_message, messages) if message is not None]
    if not known or known[-1].role != "assistant":
        return None
    # A graph returns the whole history, of which the reply is what follows the user's last words.
    start = max((index for index, message in enumerate(known, 1) if _asks(message)), default=0)
    reply = Turn(role="assistant", text="", files=[], calls=[])
    writer = _TurnWriter(reply)
    for message in known[start:]:
        for block in message.blocks:
            writer.add("assistant", block)
    return reply


def _asks(message: _Message) -> bool:
    """Return whether a message is the user's or the system's own, and not only tools' results."""
    kinds = {_kind_of(block) for block in message.blocks if block}
    return message.role != "assistant" and not kinds <= _RESULT_BLOCKS


def last_question(value: Json) -> str | None:
    """Return what the user said last in a list of messages, reading no further back than that."""
    if not isinstance(value, list):
        return None
    for entry in reversed(value):
        if _as_message(entry) is None:
            return None
        for turn in reversed(turns_of([entry]) or []):
            if turn["role"] == "user" and turn["text"]:
                return turn["text"]
    return None


def calls_with_results(calls: Json, context: Json) -> list[Call]:
    """Return an output's calls, each with the result or the error that the input's context holds for it."""
    recorded = as_object(context).get(TOOL_RESULTS)
    unused = [entry for entry in recorded if isinstance(entry, dict)] if isinstance(recorded, list) else []
    joined = []
    for made in calls or []:
        call = Call(tool=made["tool"], arguments=made.get("arguments") or {})
        for entry in unused:
            if (entry.get("tool"), entry.get("arguments")) == (call["tool"], call["arguments"]):
                unused.remove(entry)
                if "error" in entry:
                    call["error"] = str(entry["error"])
                elif "result" in entry:
                    call["result"] = entry["result"]
                break
        joined.append(call)
    return joined


class _TurnWriter:
    """Gathers blocks into turns. A turn starts with each message, and whenever the speaker changes."""

    def __init__(self, open_turn: Turn | None = None) -> None:
        self.turns: list[Turn] = []
        self.open_turn = open_turn
        self._calls_by_id: dict[str, Call] = {}

    def add(self, role: Role, block: Json) -> None:
        kind = _kind_of(block)
        if kind in _THOUGHT_BLOCKS or block in (None, ""):
            return
        if kind is None:
            self._add_text(role, _as_text(block))
        elif kind in _CALL_BLOCKS:
            self._add_call(block)
        elif kind in _RESULT_BLOCKS:
            self._add_result(block)
        elif kind in ("system-prompt", "user-prompt"):
            for part in as_list(block.get("content")):
                self.add(_ROLES.get(kind, role), part)
        elif kind in _TEXT_BLOCKS:
            self._add_text(role, _as_text(_first(block, "text", "content", "refusal") or ""))
        elif file := _file_in(block):
            self._turn(role)["files"].append(file)
        else:  # the model saw it, so the reviewer must
            self._add_text(role, _as_text(block))

    def _turn(self, role: Role) -> Turn:
        if self.open_turn is None or self.open_turn["role"] != role:
            self.open_turn = Turn(role=role, text="", files=[], calls=[])
            self.turns.append(self.open_turn)
        return self.open_turn

    def _add_text(self, role: Role, text: str) -> None:
        turn = self._turn(role)
        # A reply with citations is cut into blocks in the middle of its sentences.
        runs_on = turn["text"][-1:].isspace() or text[:1].isspace() or text[:1] in ".,;:"
        if turn["text"] and not runs_on:
            turn["text"] += "\n\n"
        turn["text"] += text

    def _add_call(self, block: JsonObject) -> None:
        named = block["function"] if isinstance(block.get("function"), dict) else block
        arguments = _first(named, "arguments", "args", "input") or {}
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments, parse_constant=str)
        call = Call(tool=str(_first(named, "name", "tool_name")), arguments=arguments)
        call_id = _first(block, "call_id", "tool_call_id", "id")
        calls = self._turn("assistant")["calls"]
        # LangChain keeps each of Anthropic's calls twice: as a block, and in `tool_calls`.
        if not call_id or self._calls_by_id.get(str(call_id)) not in calls:
            calls.append(call)
            self._calls_by_id[str(call_id)] = call

    def _add_result(self, block: JsonObject) -> None:
        content = _first(block, "content", "output")
        parts = as_list(content)
        if parts and all(_kind_of(part) in _TEXT_BLOCKS for part in parts):
            content = "\n\n".join(_as_text(part.get("text")) for part in parts)
        call = self._calls_by_id.get(str(_first(block, "tool_call_id", "tool_use_id", "call_id")))
        if call is None:  # its call was cut from the history
            call = Call(tool=str(_first(block, "name", "tool_name") or "tool"), arguments={})
            self._turn("assistant")["calls"].append(call)
        if block.get("is_error") or block.get("status") == "error" or _kind_of(block) == "retry-prompt":
            call["error"] = _as_text(content)
        else:
            call["result"] = content


def _as_message(entry: Json) -> _Message | None:
    """Read one entry of a history in any of the formats, or return None if it is in none of them."""
    match entry:
        case [str(speaker), content] if speaker in ("system", "user", "human", "assistant", "ai"):
            return _Message(_ROLES[speaker], as_list(content))
        case {"lc": _, "kwargs": dict(fields)} | {"type": str(), "data": dict(fields)}:  # LangChain's, saved
            return _as_message(fields)
        case {"kind": "request" | "response" as speaker, "parts": list(parts)}:
            return _Message(_ROLES[speaker], parts)
        case {"type": "function_call" | "function_call_output" | "reasoning" as speaker}:
            return _Message(_ROLES[speaker], [entry])
        case {"role": str(speaker)} | {"type": str(speaker)} if speaker in _ROLES:
            if speaker == "tool":
                return _Message("user", [{**entry, "type": "tool"}])
            if "content" not in entry and "tool_calls" not in entry:
                return None
            blocks = [*as_list(entry.get("content")), entry.get("refusal")]
            for call in as_list(entry.get("tool_calls")):
                blocks.append({**call, "type": "tool_call"} if isinstance(call, dict) else call)
            return _Message(_ROLES[speaker], blocks)
    return None


def _file_in(block: JsonObject) -> str | None:
    """Return the address of the file in a block, as a `data:` address if the block holds its content."""
    for key in _FILE_KEYS:
        value = block.get(key)
        if isinstance(value, dict):
            return _file_in(value)
        if not isinstance(value, str) or not value:
            continue
        media_type = _first(block, "media_type", "mime_type")
        if key in ("image_url", "url") or not media_type:
            return value if value.startswith(("data:", "http")) else None
        if block.get("type") == "text":  # Anthropic's plain documents are not encoded
            return None
        content = value.rpartition(",")[2]
        content = content.replace("-", "+").replace("_", "/")  # pydantic-ai writes the base64 of URLs
        return f"data:{media_type};base64,{content}"
    return None


def _first_conversation(item: JsonObject, context: JsonObject) -> Transcript | None:
    """Find a list of messages. It may be one level down, as in a graph's state or a request's body."""
    for key, value in context.items():
        if turns := turns_of(value):
            return Transcript(turns=turns, question=0, item_keys=[], context_keys=[key])
    for key, value in item.items():
        if turns := turns_of(value):
            return Transcript(turns=turns, question=0, item_keys=[key], context_keys=[])
    for outer in [*item.values(), *context.values()]:
        for value in as_object(outer).values():
            if turns := turns_of(value):
                return Transcript(turns=turns, question=0, item_keys=[], context_keys=[])
    return None


def _question_key(item: JsonObject) -> str | None:
    """Return the key of the item's text that is the user's new message: one named so, or the only text."""
    keys = [key for key, value in item.items() if isinstance(value, str) and value.strip()]
    for name in _QUESTION_NAMES:
        if name in keys:
            return name
    sentences = [key for key in keys if key not in ("id", "title", "system") and " " in item[key]]
    return sentences[0] if len(sentences) == 1 else None


def _kind_of(block: Json) -> str | None:
    kind = _first(block, "part_kind", "type", "kind") if isinstance(block, dict) else None
    return kind if isinstance(kind, str) else None


def _first(fields: JsonObject, *keys: str) -> Json:
    """Return the value of the first of these keys that has one."""
    for key in keys:
        if fields.get(key) is not None:
            return fields[key]
    return None


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
