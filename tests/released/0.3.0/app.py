"""The invented product whose decisions release 0.3.0 stored. A replay needs its classes."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

import demur

ORDERS = {}  # empty, so that a replay fails if it reads the world


@dataclass
class Thread:
    id: str
    title: str
    posted: date


@dataclass
class Invoice:
    total: Decimal
    summary: str


@demur.watch("threads", rule="Answer questions.", items="threads", hidden=["skip"])
def judge(threads: list[Thread], api_key: str = "") -> list[Literal["comment", "skip"]]:
    return ["comment" if thread.posted.year == 2026 and "?" in thread.title else "skip" for thread in threads]


@demur.watch("invoices", rule="Read the total.", files=["scan"], text=["summary"])
def read_invoice(scan: bytes) -> Invoice:
    return Invoice(Decimal(len(scan)), "One line.")


@demur.tool
def cancel(order_id: str) -> date:
    return ORDERS[order_id]


@demur.watch("support", rule="Ask before you cancel.", tools=[cancel])
def turn(message: str, order_id: str) -> str:
    due = demur.keep("due", lambda: ORDERS[order_id])
    return f"It was due on {due:%d %B}, and is cancelled from {cancel(order_id):%d %B}."
