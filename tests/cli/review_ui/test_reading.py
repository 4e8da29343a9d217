"""What a reviewer can read on a screen of 80x24: chats, sources, tool calls, files and what was kept."""

import base64
import re
import time
from pathlib import Path

import pytest

from cli.review_ui.scene import asked, leave, pressing, record, record_agent, review_with, reviewing
from support.command import DEMUR
from support.terminal import PATIENCE

QUESTION = "Which plan has single sign-on, and how do I turn it on?"
REPLY = """\
Only the **Business** plan has it:

| Plan | Price | Single sign-on | Notes |
|---|---|---|---|
| Starter | $9 | no | For one person, with support by mail on working days only |
| Business | $49 | yes | See https://plans.example/business/single-sign-on/providers/list |

```sh
acme sso enable --domain <your-domain>
```

Send <order_id> to [support](https://help.example/sso).
"""
PDF = b"%PDF-1.4\n" + b"\xff" * 3_200_000


def data_url(media_type, content):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def record_chats(client, question=QUESTION, reply=REPLY):
    """Record ten chats of 30 turns, so that the list takes all the room that it can."""
    chat = client.feature("chat", kind="text", rule="Answer from the price list.")
    for number in range(10):
        history = [{"role": "system", "content": "You are Acme's assistant. " * 40}]
        for turn in range(1, 16):
            history.append({"role": "user", "content": f"Question {turn} of chat {number}?"})
            history.append({"role": "assistant", "content": f"Answer {turn}."})
        chat.record(
            {"items": [{"id": "1", "message": question}], "context": {"history": history}}, {"prose": reply}
        )
    return chat


def record_sources(client):
    answers = client.feature("answers", kind="text", rule="Cite the sources.")
    sources = [{"title": f"Policy {name}", "text": f"Clause {name} applies. " * 12} for name in "ABCDE"]
    for number in range(10):
        item = {"id": "1", "question": f"How long does refund {number} take?"}
        answers.record({"items": [item], "context": {"sources": sources}}, {"prose": "It takes 30 days [4]."})
    return answers


def record_scan(client, media_type="application/pdf", content=PDF, **more):
    invoices = client.feature("invoices", fields={"vendor": {}, "total": {"type": "number"}}, rule="Read it.")
    item = {"id": "1", "scan": data_url(media_type, content), **more}
    invoices.record({"items": [item]}, {"fields": {"1": {"vendor": "Acme", "total": 41.5}}})
    return invoices


def test_a_chat_opens_at_its_last_turn_and_the_reply(store):
    record_chats(store)
    with reviewing("chat") as terminal:
        assert f"User      {QUESTION}\n Reply     Only the Business plan has it:" in terminal.text
        assert "30 earlier turns and the system prompt" in terminal.text
        assert "Acme's assistant" not in terminal.raw
        terminal.press("h", until="Assistant Answer 15.")
        assert QUESTION in terminal.text
        terminal.press("x", until="By the rule")
        assert "Assistant Answer 15." in terminal.text  # what was opened stays open
        leave(terminal)


def test_every_earlier_turn_can_be_read(store):
    screen = pressing(record_chats(store), "h", *["left"] * 9)
    assert "System    You are Acme's assistant." in screen


def test_a_long_question_cannot_push_the_reply_off_the_screen(store):
    chat = record_chats(store, question="Here is my log. " + "It failed again. " * 400 + "Why?")
    screen = pressing(chat)
    assert "User      Here is my log." in screen
    assert "Reply     Only the Business" in screen
    assert any("again. Why?" in pressing(chat, "h", *" " * pages) for pages in range(8, 12))


def test_a_judge_of_chats_shows_the_turn_that_it_judged_whole(store):
    judge = store.feature("judge", verdicts=["good", "bad"], rule="Be right.")
    messages = [{"role": "user", "content": "Count."}, {"role": "assistant", "content": "1\n2\n3\n4\nfive"}]
    judge.record({"items": [{"id": "1", "messages": messages}]}, {"verdicts": {"1": "good"}})
    assert "five" in pressing(judge)


def test_markdown_is_laid_out_with_nothing_left_out_and_m_shows_its_source(store):
    def steps(press):
        pages = press() + press(" ") + press(" ")
        assert re.search(r"Starter +\$9 +no +For one person", pages)
        assert "|" not in pages
        assert "…" not in "".join(line for line in pages.splitlines() if line.startswith("    " * 2))
        for text in [
            "  acme sso enable --domain <your-domain>",
            "Send <order_id>",
            "https://help.example/sso",
        ]:
            assert text in pages
        assert "| Plan | Price |" in press("left", "left", "m")

    review_with(record_chats(store), steps)


def test_markdown_cannot_steer_the_terminal(store):
    record_chats(store, reply="**Hi** \x1b]0;owned\x07 &#x202e; [a](http://a.example/\x9b2J)")
    with reviewing("chat") as terminal:
        assert r"Hi \x1b]0;owned\x07 \u202e" in terminal.text
        assert not re.search("\x1b]|[\x07\x9b\u202e]", terminal.raw)


def test_sources_are_numbered_and_the_reply_stays_in_view(store):
    record_sources(store)
    with reviewing("answers") as terminal:
        assert re.search(
            r"\n How long does refund \d take\?\n Reply     It takes 30 days \[4\]", terminal.text
        )
        assert "[1] title     Policy A" in terminal.text
        terminal.press(" ", until="[3] title")
        terminal.press(" ", until="[5] title")
        assert "Reply     It takes 30 days [4]." in terminal.text
        terminal.press("x", until="By the rule")
        terminal.press("2", until="It must not say…")
        assert "Reply     It takes 30 days [4]." in terminal.text
        assert "[5] title" in terminal.text


def test_the_end_of_the_input_can_be_reached_under_the_reply(store):
    assert "Id        1 in decision" in pressing(record_sources(store), *" " * 9)


def test_an_agents_turn_shows_the_question_the_reply_and_each_call(store):
    record_agent(store, count=10)
    with reviewing("support") as terminal:
        for text in [
            "Called    find_order, cancel_order, send_mail",
            "User      My lamp arrived broken.",
            "Reply     Done, I have sorted that out for you.",
            "Call 1    find_order(order_id: A1)\n           → status: delivered, total: 20",
            "Call 2    cancel_order(order_id: A1)\n           → Cancelled.",
            "Call 3    send_mail(to: ada@shop.example, copies: 2)\n           → raised OSError: no route",
        ]:
            assert text in terminal.text


def test_what_was_kept_is_on_the_first_screen_and_types_never_are(store):
    triage = store.feature("triage", verdicts=["low", "high"], rule="Outages are high.")
    context = {"ticket": {"subject": "Checkout is down", "plan": "gold"}}
    input = {"items": [{"id": "1", "ticket_id": 7}], "context": context, "types": {"note": "app.Ticket"}}
    triage.record(input, {"verdicts": {"1": "low"}})
    screen = pressing(triage)
    assert "ticket  \n  subject   Checkout is down\n  plan      gold" in screen
    assert "app.Ticket" not in screen + pressing(triage, " ")


def test_the_rule_can_be_read_before_agreeing(threads):
    record(threads)
    assert "something that I can answer" in pressing(threads, "r")
    assert asked(threads) == ["t1", "t2", "t3"]
    assert "Agreed" in pressing(threads, "r", "a", "a")  # the first a only closes the page
    assert asked(threads) == ["t2", "t3"]


@pytest.fixture
def opened(monkeypatch):
    """Install a browser that notes its address, and return a function that waits for that."""
    browser = Path("browser").absolute()
    browser.write_text('#!/bin/sh\nprintf %s "$1" > "$0.draft" && mv "$0.draft" "$0.opened"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setattr("webbrowser._tryorder", None)  # so that it reads BROWSER again

    def wait():
        deadline = time.monotonic() + PATIENCE
        while not Path("browser.opened").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return Path("browser.opened").read_text()

    return wait


def test_a_scan_is_named_beside_its_fields_and_o_opens_a_copy_that_goes_afterwards(store, opened):
    invoices = record_scan(store)
    with reviewing("invoices", program=DEMUR, env={"TMPDIR": str(Path.cwd())}) as terminal:
        assert re.search(r"vendor +Acme\n +total +41.5\n\n scan +\(application/pdf, 3,201 KB", terminal.text)
        assert "base64" not in terminal.raw
        terminal.press("x", until="which field")
        terminal.press("o", until="Opening")
        copy = Path(opened().removeprefix("file://"))
        assert (copy.suffix, copy.read_bytes()) == (".pdf", PDF)
        assert copy.stat().st_mode & 0o777 == 0o600
        leave(terminal)
    assert not copy.exists()
    assert asked(invoices) == ["1"]


@pytest.mark.parametrize(
    "media_type", ["image/png", "application/pdf", "application/x-sh", "a/../../b.desktop"]
)
def test_a_file_that_could_run_is_never_opened_whatever_it_calls_itself(store, opened, media_type):
    screen = pressing(record_scan(store, media_type, b"#!/bin/sh\necho hello\n"), "o")
    assert "Only a PDF, picture or sound is opened" in screen
    assert ".bin" in screen
    assert not Path("browser.opened").exists()


@pytest.mark.parametrize("media_type", ["text/html", "image/svg+xml"])
def test_a_page_is_shown_as_text_and_not_opened(store, opened, media_type):
    assert "<script>go()</script>" in pressing(record_scan(store, media_type, b"<script>go()</script>"), "o")
    assert not Path("browser.opened").exists()


def test_o_asks_which_of_several_things_to_open(store, opened):
    invoices = record_scan(store, "application/octet-stream", b"\x89PNG\r\n\x1a\n", url="https://a.example/7")
    assert re.search(r"1 +scan .*1 KB\)\n +2 +link +https://a.example/7", pressing(invoices, "o"))
    pressing(invoices, "o", "1")
    assert opened().endswith(".png")


@pytest.mark.parametrize(
    ("item", "address"),
    [
        ({"url": "https://a.example/?q=$(id);x"}, "https://a.example/?q=$(id);x"),
        ({"url": "file:///notes.txt", "link": "HTTP://b.example"}, "HTTP://b.example"),
        ({"url": "javascript:alert(1)", "link": "--flag"}, "https://trace.example/1"),
    ],
)
def test_o_opens_only_a_web_address_and_asserts_nothing(threads, opened, item, address):
    input = {"items": [{"id": "t1", **item}]}
    threads.record(input, {"verdicts": {"t1": "comment"}}, meta={"trace": "https://trace.example/1"})
    assert "Opening" in pressing(threads, "o")
    assert opened() == address
    assert asked(threads) == ["t1"]


def test_an_item_without_a_web_address_opens_nothing(threads):
    record(threads, url="file:///notes.txt")
    assert "no file, and no http or https link" in pressing(threads, "o")
