"""`demur.tool`: what is recorded of a call, and what a replay gets in its place."""

import asyncio
import inspect
import sqlite3
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date

import pytest

import demur
from support.console import blocks


@pytest.fixture
def record(client):
    """Watch `agent(script)`, call it once, and return it with the stored decision."""

    def record(script, *tools):
        @demur.watch("agent", rule="Help.", tools=tools, client=client)
        def agent(message: str) -> str:
            return str(script[0]())

        with demur.recording() as decisions:
            agent("Please help me.")
        return agent, agent.feature.decision(decisions[0].id)

    return record


def test_outside_a_watched_call_it_is_the_plain_function():
    def refund(order_id: str, amount: float = 0) -> str:
        """Pay money back."""
        return order_id

    tool = demur.tool(refund)
    assert (tool("A1"), tool.__name__, tool.__doc__) == ("A1", "refund", "Pay money back.")
    assert inspect.signature(tool) == inspect.signature(refund)


def test_a_result_comes_back_in_its_own_type_and_as_it_was_that_day(record):
    order = {"due": date(2026, 12, 24), "lines": ["tap"]}

    @demur.tool
    def look_up(order_id):
        return order

    def agent_code():
        found = look_up("A1")
        found["lines"].append("fan")
        return found

    agent, stored = record([agent_code], look_up)
    order["due"] = None
    assert stored["output"]["calls"] == [{"tool": "look_up", "arguments": {"order_id": "A1"}}]
    assert agent.replay(stored["input"]) == stored["output"]


def test_the_same_call_gets_each_of_its_results_in_turn(record):
    states = iter(["packing", "sent"])
    poll = demur.tool(lambda: next(states), name="poll")
    script = [lambda: [poll(), poll()]]
    agent, stored = record(script, poll)
    script[0] = lambda: [poll(), poll(), poll()]
    assert agent.replay(stored["input"])["prose"] == "['packing', 'sent', 'sent']"


def test_only_what_the_model_chose_is_an_argument(record):
    class Shop:
        @demur.tool
        def pay(self, order_id, db, api_key, *, note=""):
            return "Paid."

    with closing(sqlite3.connect(":memory:")) as db:
        script = [lambda: Shop().pay("A1", db, api_key="sk-invented")]
        agent, stored = record(script, Shop.pay)
        assert stored["output"]["calls"] == [{"tool": "pay", "arguments": {"order_id": "A1"}}]
        assert "sk-invented" not in str(stored)
        script[0] = lambda: Shop().pay(order_id="A1", db=db, api_key="sk-other", note="")
        assert agent.replay(stored["input"])["prose"] == "Paid."


class DeclinedError(Exception):
    made = 0

    def __init__(self, *, code):
        super().__init__(f"Declined with {code}.")
        self.code = code
        DeclinedError.made += 1


@pytest.mark.parametrize("error", [DeclinedError(code=51), FileNotFoundError(2, "No file"), KeyError("A1")])
def test_an_exception_is_raised_again_without_running_its_code(record, error):
    @demur.tool
    def pay():
        raise error

    def agent_code():
        try:
            pay()
        except type(error) as caught:
            return caught, str(caught), vars(caught), getattr(caught, "errno", None)

    agent, stored = record([agent_code], pay)
    made = DeclinedError.made
    assert agent.replay(stored["input"]) == stored["output"]
    assert DeclinedError.made == made
    stored["input"]["context"]["tool_results"][0]["exception"]["class"] = "builtins.SystemExit"
    with pytest.raises(demur.InputError, match="cannot make again"):
        agent.replay(stored["input"])


def test_what_a_tool_itself_calls_is_no_part_of_the_decision(record):
    inner = demur.tool(lambda: "Sent.", name="send_mail")
    outer = demur.tool(lambda: inner(), name="close_ticket")
    agent, stored = record([outer], outer, inner)
    assert [call["tool"] for call in stored["output"]["calls"]] == ["close_ticket"]
    assert agent.replay(stored["input"]) == stored["output"]


def in_a_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def in_a_task(function):
    async def main():
        return await asyncio.get_running_loop().run_in_executor(None, function)

    return asyncio.run(main())


@pytest.mark.parametrize("run", [in_a_thread, in_a_task])
def test_no_tool_runs_in_a_thread_or_a_task(record, run):
    ran = []
    refund = demur.tool(lambda: ran.append(1), name="refund")
    agent, stored = record([lambda: run(refund)], refund)
    assert agent.replay(stored["input"]) == stored["output"]
    assert (len(stored["output"]["calls"]), ran) == (1, [1])


def test_a_call_that_the_replay_cannot_see_is_an_error_and_does_not_run(record):
    ran = []
    refund = demur.tool(lambda: ran.append(1), name="refund", otherwise="Refunded.")
    script = [lambda: "No call."]
    agent, stored = record(script, refund)
    asked = threading.Event()
    with ThreadPoolExecutor() as pool:
        earlier_worker = pool.submit(lambda: asked.wait() and refund())
        script[0] = lambda: asked.set() or earlier_worker.exception()
        with pytest.raises(demur.InputError, match="refund was called in a replay, but outside"):
            agent.replay(stored["input"])
    assert ran == []


def test_an_agent_that_catches_everything_is_still_stopped(record):
    refund, cancel = (demur.tool(lambda: pytest.fail("It ran."), name=name) for name in ("refund", "cancel"))

    def stubborn():
        for tool in (refund, cancel):
            try:
                tool()
            except BaseException:
                continue
        return "Done."

    script = [lambda: "No call."]
    agent, stored = record(script, refund, cancel)
    script[0] = stubborn
    output = agent.replay(stored["input"])
    assert output["calls"] == [{"tool": "refund", "arguments": {}}]
    assert "refund" in output["error"] and "prose" not in output


def test_the_decorator_is_refused_above_a_frameworks():
    def framework_tool(function):
        return function

    with pytest.raises(TypeError, match="below the framework's own decorator"):

        @demur.tool(otherwise="Sent.")
        @framework_tool
        def send_mail(): ...

    with pytest.raises(TypeError, match="below the framework's own decorator"):
        demur.tool(types.SimpleNamespace(name="send_mail"))


def test_the_manuals_example(monkeypatch):
    paid = []
    payments = types.SimpleNamespace(refund=lambda *arguments: paid.append(arguments) or "Paid back.")
    product = types.SimpleNamespace(
        RULE="Help.", payments=payments, run_agent=lambda *_, tools: tools[0]("A1", 20)
    )
    monkeypatch.setitem(sys.modules, "product", product)
    names = {}
    exec(*blocks("tools.md", "python"), names)
    turn = names["turn"]
    with demur.recording() as decisions:
        turn("It came broken.", [])
    with turn.feature.client:
        stored = turn.feature.decision(decisions[0].id)
    assert (turn.replay(stored["input"])["prose"], paid) == ("Paid back.", [("A1", 20)])
