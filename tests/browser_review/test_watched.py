"""Functions as people write them, recorded with `demur.watch`, and then reviewed."""

from dataclasses import dataclass
from datetime import date

from playwright.sync_api import expect

import demur
from support.api import checks


def test_an_agents_wrong_argument_is_corrected_beside_what_it_read(tab):
    @demur.tool
    def refund(order_id: str, amount: float) -> str:
        return "Refunded."

    @demur.watch(
        "agent", rule="Refund what was paid.", context=["history"], tools=[refund], client=tab.client
    )
    def turn(message: str, history: list[dict]) -> str:
        demur.keep(
            "sources", lambda: [{"title": "Order A1", "text": "It was paid by card, for 40 euros. " * 3}]
        )
        refund("A1", 400.0)
        return "I have **refunded** it."

    turn("Refund my order.", [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}])
    tab.open(turn.feature)
    for words in ("Refund my order.", "I have refunded it.", "amount: 400", "Order A1", "2 earlier turns"):
        tab.shows(words)
    tab.press("e", "1")
    tab.page.get_by_label("amount").fill("40")
    tab.reload()
    tab.screenshot("watched-agent")
    tab.press("x", "s")
    tab.says("Kept as a case")
    stored = {check["op"]: check["with"] for check in checks(turn.feature)}
    assert stored == {"called": {"amount": 40}, "not_called": {"amount": 400}}


@dataclass
class Line:
    sku: str
    count: int


@dataclass
class Invoice:
    due: date
    lines: list[Line]


def test_a_dataclasss_rows_are_edited_and_outlast_a_change_of_language(tab):
    @demur.watch("invoices", rule="Copy what it says.", client=tab.client)
    def extract(text: str) -> Invoice:
        return Invoice(date(2026, 1, 2), [Line("A-1", 2)])

    extract("Due 2 January: two of A-1, and one of 007.")
    tab.open(extract.feature)
    tab.press("x", "2")
    tab.page.get_by_role("button", name="Add a row").press("Enter")
    tab.page.get_by_label("sku").last.fill("007")
    tab.page.get_by_label("count").last.fill("1")
    tab.click("Español")
    tab.shows("Tus cambios, sin guardar")
    expect(tab.page).to_have_title("Revisión · Demur")
    tab.press("x", "s")
    tab.says("Guardado como caso")
    (check,) = checks(extract.feature)
    assert check["is"] == [{"sku": "A-1", "count": 2}, {"sku": "007", "count": 1}]
