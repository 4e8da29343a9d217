"""Tools under the real SDKs and frameworks, whose model is a stand-in on loopback."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import demur
from support.agent_stand_in import stand_in_agent
from support.command import demur as command
from support.shared import ROOT

LOOK_UP = ("look_up", {"order_id": "A1"})
MISSING = ("look_up", {"order_id": "Z9"})
CANCEL = ("cancel", {"order_id": "A1"})
REFUND = ("refund", {"order_id": "A1", "amount": 20.0})
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}


@pytest.fixture
def model(monkeypatch):
    with stand_in_agent() as model:
        for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.delenv(name, raising=False)
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        yield model


def shop_tools(ran, not_found):
    @demur.tool
    def look_up(order_id: str) -> str:
        """Find an order."""
        ran.append("look_up")
        if order_id != "A1":
            raise not_found(f"No order {order_id}.")
        return "Delivered."

    @demur.tool(otherwise="Cancelled.")
    def cancel(order_id: str) -> str:
        """Cancel an order."""
        ran.append("cancel")
        return "Cancelled today."

    @demur.tool
    def refund(order_id: str, amount: float) -> str:
        """Pay money back."""
        ran.append("refund")
        return "Refunded."

    return [look_up, cancel, refund]


def run_tool(tools, name, arguments):
    try:
        return {tool.__name__: tool for tool in tools}[name](**arguments)
    except LookupError as error:
        return str(error)


def openai_loop(ran, client):
    from openai import OpenAI

    tools = shop_tools(ran, LookupError)

    @demur.watch("support", rule="Help.", tools=tools, client=client)
    def turn(message: str) -> str:
        messages = [{"role": "user", "content": message}]
        with OpenAI() as llm, ThreadPoolExecutor() as pool:
            while (
                reply := llm.chat.completions.create(model="m", messages=messages).choices[0].message
            ).tool_calls:
                messages.append(reply)
                functions = [call.function for call in reply.tool_calls]
                results = pool.map(lambda f: run_tool(tools, f.name, json.loads(f.arguments)), functions)
                for call, result in zip(reply.tool_calls, results, strict=True):
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return reply.content

    return turn


def anthropic_loop(ran, client):
    from anthropic import AsyncAnthropic

    tools = shop_tools(ran, LookupError)

    @demur.watch("support", rule="Help.", tools=tools, client=client)
    async def turn(message: str) -> str:
        messages = [{"role": "user", "content": message}]
        async with AsyncAnthropic() as llm:
            while True:
                reply = await llm.messages.create(model="m", max_tokens=99, messages=messages)
                uses = [block for block in reply.content if block.type == "tool_use"]
                if not uses:
                    return reply.content
                results = await asyncio.gather(
                    *(asyncio.to_thread(run_tool, tools, u.name, u.input) for u in uses)
                )
                blocks = [
                    {"type": "tool_result", "tool_use_id": use.id, "content": result}
                    for use, result in zip(uses, results, strict=True)
                ]
                messages += [
                    {"role": "assistant", "content": reply.content},
                    {"role": "user", "content": blocks},
                ]

    return turn


def pydantic_ai_agent(ran, client):
    from openai import AsyncOpenAI
    from pydantic_ai import Agent, ModelRetry, RunContext
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    look_up, _, refund = shop_tools(ran, ModelRetry)
    agent = Agent(deps_type=list, tools=[look_up, refund])

    @agent.tool
    @demur.tool(otherwise="Cancelled.")
    async def cancel(ctx: RunContext[list], order_id: str) -> str:
        """Cancel an order."""
        ctx.deps.append("cancel")
        return "Cancelled today."

    @demur.watch("support", rule="Help.", tools=[look_up, cancel, refund], client=client)
    async def turn(message: str) -> str:
        async with AsyncOpenAI() as llm:
            model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=llm))
            return (await agent.run(message, model=model, deps=ran)).output

    return turn


def langgraph_agent(ran, client):
    from langchain_core.tools import ToolException, tool
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    tools = [tool(function) for function in shop_tools(ran, ToolException)]
    assert (tools[2].description, list(tools[2].args)) == ("Pay money back.", ["order_id", "amount"])
    llm = ChatOpenAI(model="m", use_responses_api=False).bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [llm.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")

    @demur.watch("support", rule="Help.", tools=tools, client=client)
    def turn(message: str) -> str:
        return graph.compile().invoke({"messages": [("user", message)]})["messages"][-1].content

    return turn


def finished(result):
    return asyncio.run(result) if asyncio.iscoroutine(result) else result


def calls_of(output):
    return sorted(((call["tool"], call["arguments"]) for call in output["calls"]), key=str)


@pytest.mark.parametrize("build", [openai_loop, anthropic_loop, pydantic_ai_agent, langgraph_agent])
def test_calls_are_recorded_and_a_replay_runs_none(build, model, client):
    ran = []
    turn = build(ran, client)
    model.plan = [[LOOK_UP, MISSING], [CANCEL]]
    with demur.recording() as decisions:
        finished(turn("It came broken."))
    stored = turn.feature.decision(decisions[0].id)
    assert calls_of(stored["output"]) == [CANCEL, LOOK_UP, MISSING]
    assert all(
        said in stored["output"]["prose"] for said in ("Delivered.", "No order Z9.", "Cancelled today.")
    )
    assert turn.feature.describe()["tools"] == {
        "look_up": ["order_id"],
        "cancel": ["order_id"],
        "refund": ["order_id", "amount"],
    }

    again = finished(turn.replay(stored["input"]))
    assert (again["prose"], calls_of(again)) == (stored["output"]["prose"], calls_of(stored["output"]))

    model.plan = [[("cancel", {"order_id": "B2"})]]
    assert finished(turn.replay(stored["input"]))["prose"] == "Done: Cancelled."

    model.plan = [[LOOK_UP], [REFUND], [CANCEL]]
    stopped = finished(turn.replay(stored["input"]))
    assert (stopped["stopped_at"], calls_of(stopped)) == ("refund", [LOOK_UP, REFUND])
    assert sorted(ran) == ["cancel", "look_up", "look_up"]


def openai_message(message):
    from openai import OpenAI

    with OpenAI() as llm:
        return llm.chat.completions.create(model="m", messages=[message]).choices[0].message


def anthropic_message(message):
    from anthropic import Anthropic

    with Anthropic() as llm:
        return llm.messages.create(model="m", max_tokens=99, messages=[message])


@pytest.mark.parametrize(
    ("ask", "schema"),
    [
        (openai_message, {"type": "function", "function": {"name": "cancel", "parameters": SCHEMA}}),
        (anthropic_message, {"name": "cancel", "input_schema": SCHEMA}),
    ],
)
def test_an_sdks_own_message_gives_its_calls(ask, schema, model, client):
    @demur.watch("step", rule="Help.", tools=[schema], client=client)
    def step(text: str):
        return ask({"role": "user", "content": text})

    model.plan = [[CANCEL]]
    with demur.recording() as decisions:
        step("Stop my order.")
    stored = step.feature.decision(decisions[0].id)
    assert (stored["status"], calls_of(stored["output"])) == ("ok", [CANCEL])
    assert step.feature.describe()["tools"] == {"cancel": ["order_id"]}


@pytest.mark.system
def test_the_example_goes_from_a_wrong_call_to_a_green_case(model):
    shutil.copy(ROOT / "examples" / "agent.py", "agent.py")
    look_up, cancel, refund = (
        (f"{verb}_order", {"order_id": "A1"}) for verb in ("look_up", "cancel", "refund")
    )
    model.plan = [[look_up], [cancel]]
    source = Path("agent.py").read_text()
    exec(source, {"__name__": "__main__"})
    with demur.Client() as client:
        support = client.feature("support")
        [item] = support.queue()["items"]
        checks = [
            {"op": "not_called", "tool": "cancel_order"},
            {"op": "called", "tool": "refund_order", "with": {"order_id": "A1"}},
        ]
        support.answer(item["decision"], item["item"], "disagreed", checks=checks)
    command("export", "support", "cases.jsonl")

    # From here on, a tool that really ran would crash the replay.
    Path("agent.py").write_text(
        source.replace('ORDERS = {"A1": {"state": "delivered", "total": 20.0}}', "ORDERS = None")
    )
    assert command("check", "cases.jsonl", "--run", "agent:turn", "--json", code=1).json()["failed"] == 1
    model.plan = [[look_up], [refund]]
    command("check", "cases.jsonl", "--run", "agent:turn")
    command("try", "support", "--run", "agent:turn")
