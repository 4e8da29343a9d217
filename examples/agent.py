"""A support agent: a hand-written loop in which the model chooses tools. The orders are invented.

A reviewer sees each call with its result, and can say which should have been made. A replay runs no tool.
"""

import json

from openai import OpenAI, pydantic_function_tool
from pydantic import BaseModel

import demur

PROMPT = "You help customers of a shop. Refund an order that arrived broken. Ask before you cancel one."
ORDERS = {"A1": {"state": "delivered", "total": 20.0}}


class Order(BaseModel):
    order_id: str


@demur.tool
def look_up_order(order_id: str) -> dict:
    """Return an order's state and total."""
    return dict(ORDERS[order_id])


@demur.tool(otherwise="Refunded.")
def refund_order(order_id: str) -> str:
    """Pay back an order's total."""
    ORDERS[order_id]["state"] = "refunded"
    return "Refunded."


@demur.tool(otherwise="Cancelled.")
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    ORDERS[order_id]["state"] = "cancelled"
    return "Cancelled."


TOOLS = {tool.__name__: tool for tool in (look_up_order, refund_order, cancel_order)}
SCHEMAS = [pydantic_function_tool(Order, name=name, description=tool.__doc__) for name, tool in TOOLS.items()]


@demur.watch("support", rule=PROMPT, context=["history"], tools=TOOLS.values())
def turn(message: str, history: list[dict]) -> str:
    messages = [{"role": "system", "content": PROMPT}, *history, {"role": "user", "content": message}]
    while True:
        completion = OpenAI().chat.completions.create(model="gpt-5-mini", messages=messages, tools=SCHEMAS)
        choice = completion.choices[0]
        if choice.message.refusal or choice.finish_reason not in ("stop", "tool_calls"):
            raise RuntimeError(choice.message.refusal or f"The reply was cut short: {choice.finish_reason}")
        if not choice.message.tool_calls:
            return choice.message.content
        messages.append(choice.message)
        for call in choice.message.tool_calls:
            try:
                result = TOOLS[call.function.name](**json.loads(call.function.arguments))
            except KeyError as error:
                result = f"Not found: {error}"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})


if __name__ == "__main__":
    print(turn("Order A1 arrived broken.", history=[]))
