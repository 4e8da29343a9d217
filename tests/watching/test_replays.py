"""A replay runs today's code on what the model saw that day, and reads nothing else."""

import asyncio
import functools
import importlib
import json
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr

import demur
from demur.domain.case import text_digest
from demur.domain.soundness import find_credentials, why_unsound, with_rule_marked
from demur.replay_mode import declaration_of, replay_entry
from support.watched import call_and_read, losses, stored

OLD_RULE = "Read the papers about rumours."
NEW_RULE = "Read the papers about anything."
TRUE = {"verdicts": {"1": "true"}}
watch = demur.watch("f", rule=OLD_RULE)


def release(rule, seen, **options):
    @demur.watch("f", rule=rule, **options)
    def judge(title, prompt=None, history=(), model=rule[-9:], **more) -> bool:
        seen[:] = [title, prompt, history, model, more]
        return True

    return judge


def test_defaults_and_the_rule_are_todays_wherever_they_stand():
    seen = []
    history = [{"role": "system", "content": f"{OLD_RULE} Be brief."}]
    input = call_and_read(release(OLD_RULE, seen), "Cats", OLD_RULE, history, system=OLD_RULE)["input"]
    assert "rumours" not in json.dumps(input)
    release(NEW_RULE, seen).replay(input)
    history = [{"role": "system", "content": f"{NEW_RULE} Be brief."}]
    assert seen == ["Cats", NEW_RULE, history, "anything.", {"system": NEW_RULE}]


@pytest.mark.parametrize(
    "template",
    [
        "Is {text} urgent for {user.name}?",
        "Is {{ it | lower }} urgent for $user?",
        "Is {it!s:>2} urgent for {% if x %}us{% endif %}Ann?",
        "\n    Is a leak urgent for Ann?\n",
    ],
)
def test_a_rule_that_the_caller_filled_in_or_stripped_cannot_be_replayed(template):
    @demur.watch("f", rule=template)
    def ask(messages) -> bool:
        return True

    assert ask.replay(call_and_read(ask, ["Is the roof all right?"])["input"]) == TRUE
    input = call_and_read(ask, [{"role": "user", "content": "Is a leak urgent for Ann?"}])["input"]
    with pytest.raises(demur.InputError, match="Watch the function that makes that change") as raised:
        ask.replay(input)
    assert losses(ask) == {"unreplayable": [str(raised.value)]}


def test_an_older_input_that_holds_its_own_rule_gets_todays():
    seen = []
    input = {"items": [{"id": "1", "title": "Cats", "prompt": OLD_RULE, "more": {}}]}
    assert with_rule_marked(input, text_digest("Another rule.")) is input
    release(NEW_RULE, seen).replay(with_rule_marked(input, text_digest(OLD_RULE)))
    assert seen[:2] == ["Cats", NEW_RULE]


def test_the_items_id_and_title_do_not_stand_in_for_defaults():
    @demur.watch("f", rule="A rule.", title="text")
    def judge(text, id=None, title="none") -> bool:
        return (id, title) == (None, "none")

    assert judge.replay(call_and_read(judge, "Hi")["input"]) == TRUE


@pytest.mark.parametrize("place", ["item", "context"])
def test_a_value_that_reaches_no_parameter_beside_a_default_is_an_error(place):
    def judge(title, summary="") -> bool:
        return summary == "About cats."

    input = {"context": {}, "items": [{"id": "1", "title": "Cats"}]}
    (input["context"] if place == "context" else input["items"][0])["abstract"] = "About cats."
    with pytest.raises(demur.InputError, match=r'renamed={"abstract": "summary"}.*ignore=\["abstract"\]'):
        watch(judge).replay(input)
    assert demur.watch("f", rule="r", renamed={"abstract": "summary"})(judge).replay(input) == TRUE
    assert demur.watch("f", rule="r", ignore=["abstract"])(judge).replay(input) != TRUE


class Settings(BaseModel):
    model: str
    openai_api_key: str = "from the environment"
    token: SecretStr | None = None
    database_url: str = "sqlite://"
    has_password: bool = False


def test_credentials_are_never_stored_and_come_back_as_defaults():
    seen = []

    @watch
    def judge(text, settings, api_key="today's", **options) -> bool:
        seen[:] = [settings, api_key, options]
        return True

    url = "postgresql://app:INVENTED@db/app"
    settings = Settings(
        model="m", openai_api_key="INVENTED", token="INVENTED", database_url=url, has_password=1
    )
    input = call_and_read(judge, "Hi", settings, "INVENTED", accessToken="INVENTED", max_tokens=5)["input"]
    assert "INVENTED" not in json.dumps(input)
    assert (find_credentials(input), losses(judge)) == ([], {})
    judge.replay(input)
    assert dict(seen[0]) == dict(Settings(model="m", has_password=True))
    assert seen[1:] == ["today's", {"max_tokens": 5}]


@pytest.mark.parametrize(
    "config", [{"headers": {"X-Api-Key": "INVENTED"}}, [SecretStr("INVENTED")], "a://u:INVENTED@h"]
)
def test_a_credential_without_a_default_needs_live(config, caplog):
    def judge(text, config) -> bool:
        return config == "today's"

    input = call_and_read(watch(judge), "Hi", config)["input"]
    assert "INVENTED" not in json.dumps(input)
    assert 'live={"config"' in caplog.text
    with pytest.raises(demur.InputError, match=r'live={"config"'):
        watch(judge).replay(input)
    assert demur.watch("f", rule="r", live={"config": lambda: "today's"})(judge).replay(input) == TRUE


def test_the_names_of_credentials_can_be_replaced():
    @demur.watch("f", rule="A rule.", credentials=["pin"])
    def is_weak(password, pin=0) -> bool:
        return True

    input = call_and_read(is_weak, "letmein", 1234)["input"]
    assert (input["items"], find_credentials(input)) == ([{"id": "1", "password": "letmein"}], [])
    assert find_credentials({"items": input["items"]}) == ["items[0].password"]


def test_live_arguments_are_made_for_each_replay_and_finished_after_it():
    events = []

    def open_session():
        yield "session"
        events.append("closed")

    async def connect():
        return "pool"

    @demur.watch("f", rule="A rule.", live={"db": open_session, "pool": connect})
    async def judge(text, db, pool) -> bool:
        events.append((db, pool, demur.replaying()))
        return True

    with demur.recording() as decisions:
        asyncio.run(judge("Hi", threading.Lock(), None))
    input = stored(judge, decisions[0])["input"]
    assert input == {"items": [{"id": "1", "text": "Hi"}]}
    assert asyncio.run(judge.replay(input)) == TRUE
    assert (events[0][2], events[1:]) == (False, [("session", "pool", True), "closed"])


@dataclass
class Ticket:
    text: str
    opened: date = date(2026, 1, 2)


def test_what_was_kept_is_frozen_at_once_and_never_read_again():
    rows = {7: Ticket("The roof leaks")}

    @watch
    def judge(ticket_id, model="small") -> bool:
        ticket = demur.keep("ticket", lambda: rows[ticket_id])
        is_urgent = "leaks" in ticket.text and ticket.opened.year == demur.keep("year", 2026)
        ticket.text = "Changed."
        return is_urgent

    input = call_and_read(judge, 7)["input"]
    assert input["context"] == {"ticket": {"text": "The roof leaks", "opened": "2026-01-02"}, "year": 2026}
    rows.clear()
    assert judge.replay(input) == judge.replay(input) == TRUE
    assert (losses(judge), demur.keep("outside", lambda: 1)) == ({}, 1)


def test_a_name_that_the_input_lacks_is_an_error_even_if_it_is_caught():
    @watch
    def judge(text, model="small") -> bool:
        try:
            return demur.keep("ticket", pytest.fail)
        except Exception:
            return True

    with pytest.raises(demur.InputError, match="keeps ticket, which this input lacks"):
        judge.replay({"items": [{"id": "1", "text": "Hi"}]})
    assert judge.replay({"context": {"ticket": True}, "items": [{"id": "1", "text": "Hi"}]}) == TRUE


def test_a_kept_value_that_has_become_an_argument_is_not_replaced_by_its_default():
    def judge(text, ticket="") -> bool:
        return True

    input = {
        "context": {"ticket": "Leak"},
        "items": [{"id": "1", "text": "Hi"}],
        "types": {"kept": {"ticket": {}}},
    }
    with pytest.raises(demur.InputError, match="kept ticket, which is now an argument"):
        watch(judge).replay(input)


def test_a_replay_writes_nothing_from_its_threads_either(client):
    log = client.feature("log", verdicts=bool, rule="A rule.")

    @watch
    def judge(text) -> bool:
        with ThreadPoolExecutor(1) as pool:
            return not pool.submit(log.record, INPUT, TRUE).result().stored

    assert judge.replay(INPUT) == TRUE


def test_an_old_name_that_is_used_again_is_not_renamed():
    @demur.watch("f", rule="A rule.", renamed={"text": "body"})
    def judge(body, text="") -> bool:
        return body == "spam"

    assert judge.replay(INPUT) == judge.replay(call_and_read(judge, "spam", "ham")["input"]) == TRUE


def test_keep_follows_awaitables_tasks_threads_and_streams():
    reads = []

    def read(name):
        reads.append(name)
        return name

    async def fetch(name):
        return read(name)

    with ThreadPoolExecutor(1) as pool:

        @watch
        async def gather(user) -> str:
            parts = await asyncio.gather(
                demur.keep("coroutine", fetch(user)),
                demur.keep("lambda", lambda: fetch(user)),
                demur.keep("task", asyncio.ensure_future(fetch(user))),
                asyncio.wrap_future(pool.submit(demur.keep, "pool", lambda: read(user))),
                asyncio.to_thread(lambda: "".join(stream(user))),
            )
            thread = threading.Thread(target=lambda: parts.append(demur.keep("thread", lambda: read(user))))
            thread.start()
            thread.join()
            return "".join(parts)

        @demur.watch("inner", rule="A rule.")
        def stream(user) -> Iterator[str]:
            yield ""
            yield demur.keep("stream", lambda: read(user))

        async def serve(user):
            with demur.recording() as decisions:
                await gather(user)
            return stored(gather, decisions[-1])["input"]

        async def serve_both():
            return await asyncio.gather(serve("a"), serve("b"))

        inputs = asyncio.run(serve_both())
        reads.clear()
        assert [asyncio.run(gather.replay(input)) for input in inputs] == [
            {"prose": "a" * 6},
            {"prose": "b" * 6},
        ]
        assert (reads, pool.submit(demur.replaying).result()) == ([], False)


def test_one_name_for_two_values_cannot_be_replayed():
    @watch
    def judge(words) -> bool:
        return len({demur.keep("word", word) for word in words}) == 1

    assert judge.replay(call_and_read(judge, ["a", "a"])["input"]) == TRUE
    with pytest.raises(demur.InputError, match=r"kept as word.*different values"):
        judge.replay(call_and_read(judge, ["a", "b"])["input"])
    assert len(losses(judge)["unreplayable"]) == 1


def test_an_input_of_ids_or_of_nothing_is_named_at_the_first_call(caplog):
    class Mail:
        @demur.watch("mail", rule="A rule.")
        def judge(self) -> bool:
            return True

    @watch
    def judge(ticket_id, dry_run, model) -> bool:
        return True

    judge(7, True, "small"), judge(8, True, "small"), Mail().judge()
    first, second = caplog.messages
    assert ("only ids" in first, "holds nothing" in second, "demur.keep" in first) == (True, True, True)
    assert losses(judge) == {"unreplayable": [first.partition("replayed. ")[2]] * 2}


@pytest.mark.parametrize(
    ("item", "is_sound"),
    [
        ({"id": "t1"}, False),
        ({"id": "1", "userIds": [1, 2], "ticket": {"pk": 3}, "note": None}, False),
        ({"id": "1", "ticket": "123e4567-e89b-12d3-a456-426614174000"}, False),
        ({"id": "1", "pdf_path": "a.pdf"}, False),
        ({"id": "1", "invoice": "scans/a.pdf"}, False),
        ({"id": "1", "pdf_path": "data:application/pdf;base64,AA=="}, True),
        ({"id": "1", "user_id": 1, "paid": 12}, True),
        ({"id": "1", "text": ""}, True),
    ],
)
def test_which_inputs_are_sound(item, is_sound):
    assert (why_unsound({"items": [item]}) is None) == is_sound


class Router:
    def __init__(self, policy="lenient"):
        self.policy = policy

    @demur.watch("route", rule="A rule.", live={"self": lambda: Router("strict")})
    def __call__(self, text) -> bool:
        return self.policy == "strict"


class Task:
    def __init__(self, function):
        self._target = function

    def __call__(self, *args, **kwargs):
        return self._target(*args, **kwargs)


def without_wraps(function):
    return lambda *args: function(*args)


INPUT = {"items": [{"id": "1", "text": "spam"}]}


def test_a_methods_object_comes_from_live_unless_one_is_named():
    assert replay_entry(Router.__call__)(INPUT) == TRUE != replay_entry(Router())(INPUT)


@pytest.mark.parametrize("wrap", [Task, without_wraps, functools.lru_cache, lambda f: Task(without_wraps(f))])
def test_the_watched_function_is_found_inside_a_wrapper(wrap):
    @watch
    def judge(text, word="ham") -> bool:
        return text == word

    wrapper = functools.partial(wrap(judge), word="spam")
    assert replay_entry(wrapper)(INPUT) == TRUE
    assert declaration_of(wrapper)["rule"] == OLD_RULE


def test_a_wrapper_that_cannot_be_seen_into_is_an_error_and_an_adapter_is_left_alone(monkeypatch):
    @watch
    def judge(text) -> bool:
        return True

    def task(text):
        return judge(text)

    monkeypatch.setenv("DEMUR_REPLAY", "1")
    assert (replay_entry(task), declaration_of(task)) == (task, None)
    with pytest.raises(demur.InputError, match="given a whole input as its text"):
        task(INPUT)


def test_a_cache_below_the_decorator_does_not_answer_for_the_model():
    calls = []

    @watch
    @functools.lru_cache
    def judge(text) -> bool:
        calls.append(text)
        return True

    judge("spam"), judge.replay(INPUT), judge.replay(INPUT)
    assert len(calls) == 3


SOURCE = """import demur
@demur.watch("mail", rule={0!r})
def {2}(text) -> bool: ...
@demur.watch("mail", rule={1!r})
async def later(text) -> bool: ...
"""


def test_two_functions_may_share_a_name_only_with_one_declaration(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "mail_app", raising=False)
    Path("mail_app.py").write_text(SOURCE.format("One.", "One.", "now"))
    module = importlib.import_module("mail_app")
    Path("mail_app.py").write_text(SOURCE.format("Two.", "Two.", "renamed"))
    importlib.reload(module)
    Path("mail_app.py").write_text(SOURCE.format("One.", "Two.", "now"))
    with pytest.raises(demur.InputError, match=r"later and mail_app\.now are both watched as 'mail'"):
        importlib.reload(module)
    del sys.modules["mail_app"]

    notebook = {"__name__": "notebook"}
    for rule in ("One.", "Two."):
        exec(SOURCE.format(rule, rule, "now"), notebook)
    assert declaration_of(notebook["later"])["rule"] == "Two."
