"""The examples in docs/embedding.md, each run through a disagreement, a reload, a change and an undo."""

import json
import os
import re
import subprocess
import sys
import types
from contextlib import contextmanager

import pytest
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.test import override_settings
from django.urls import path
from flask import Flask
from playwright.sync_api import expect
from werkzeug.exceptions import ServiceUnavailable

from support.browser import node_module, site
from support.shared import ROOT
from widget.host import INPUT, SELECTION, TITLES, answers, reports, tag

MANUAL = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")

REACT_APP = """
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { Thread } from "./thread.jsx";

function App() {
  const [renders, setRenders] = useState(0);
  const [ticket, setTicket] = useState(OLD);
  window.rerender = () => setRenders(renders + 1);
  window.setTicket = setTicket;
  const threads = [{ id: "t1", title: `Render ${renders}` }, { id: "t2", title: "Second" }];
  const props = { ticket, fetchTicket: async () => FRESH, onSkip: window.rerender };
  return <ul>{threads.map((thread) => <Thread key={thread.id} thread={thread} {...props} />)}</ul>;
}
createRoot(document.querySelector("#app")).render(<StrictMode><App /></StrictMode>);
"""


@pytest.fixture
def example(server):
    """Give a function that returns a code block from under one of the manual's headings."""

    def read(heading, language, index=0):
        section = MANUAL[MANUAL.index(f"# {heading}\n") :]
        code = re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S)[index]
        return code.replace("https://demur.example", server.url)

    return read


@pytest.fixture(scope="module")
def record_key(server):
    return server.key("record", "product")


@pytest.fixture
def run(server, record_key, monkeypatch):
    """Give a function that runs an example as a module of a product that holds only a `record` key."""
    monkeypatch.setenv("DEMUR_URL", server.url)
    monkeypatch.setenv("DEMUR_KEY", record_key)
    product = types.SimpleNamespace(
        choose=lambda input: SELECTION, current_user=lambda: "user-42", todays_items=lambda: INPUT["items"]
    )
    product.complete = lambda messages: "Done."
    monkeypatch.setitem(sys.modules, "product", product)
    module = types.ModuleType("example")

    def run(code):
        exec(code.replace('"brief"', '"morning"'), vars(module))  # other tests on this server use that name
        return module

    yield run
    if hasattr(module, "brief"):
        module.brief.client.close()


def only_report(feature):
    """Return the store's one report. The queue repeats it on each decision that has the same input."""
    assert answers(feature) == ["disagreed"]
    return reports(feature)[0]


def change_and_undo_after_reloads(host, feature, open_answer):
    """Check that the page's one report survives a reload, and can then be changed and undone.

    `open_answer()` opens the screen that shows the report, and returns its widget.
    """
    item, expected, _ = only_report(feature)
    host.page.reload()
    widget = open_answer()
    expect(widget.card).to_have_accessible_name(re.compile("^You said: "))
    expect(widget.trigger).to_contain_text("✓")
    widget.field.fill("On second thoughts.")
    widget.click("Save note", says="Saved. Thanks.")
    assert only_report(feature) == (item, expected, ["On second thoughts."])

    host.page.reload()
    expect(open_answer().field).to_have_value("On second thoughts.")
    widget.click("Undo", says="Undone.")
    assert reports(feature) == []

    # The viewer now says the opposite. They must not end up contesting themselves.
    widget.click("It was right, I just chose otherwise", says="Thanks.")
    assert reports(feature) == []
    widget.click("Undo", says="Undone.")
    host.page.reload()
    expect(widget.open().trigger).not_to_contain_text("✓")
    assert answers(feature) == []


def test_flask_under_the_policy_that_the_manual_gives(host, admin, example, run):
    app = run(example("Flask", "python")).app
    lines = example("Content Security Policy", "csp").replace("\n", " ")

    @app.after_request
    def strict(reply):
        policy = f"default-src 'none'; {lines} require-trusted-types-for 'script'"
        reply.headers["Content-Security-Policy"] = policy
        return reply

    with site(app) as origin:
        host.page.goto(origin)
        missing = host.widget(3)
        missing.open().click(TITLES["t4"], says="Saved. Thanks.")
        assert only_report(admin.feature("morning")) == ("t4", "include", [])

        def open_answer():
            missing.open().click(f"✓ {TITLES['t4']}")
            return missing

        change_and_undo_after_reloads(host, admin.feature("morning"), open_answer)


def test_flask_with_demur_mounted_in_it(host, server, example, run, monkeypatch):
    monkeypatch.delenv("DEMUR_URL")
    monkeypatch.delenv("DEMUR_KEY")
    product = run(example("Flask", "python").replace(server.url, "/demur") + example("Flask", "python", 1))
    with site(product.app) as origin:
        host.page.goto(origin)
        host.widget().open().click("Shouldn't be here", says="Saved. Thanks.")
        assert host.page.evaluate("fetch('/demur/api/v1/features').then((reply) => reply.status)") == 401
        assert reports(product.brief) == [("t1", "omit", [])]
        change_and_undo_after_reloads(host, product.brief, host.widget().open)


def signed_in(get_response):
    def middleware(request):
        request.user = types.SimpleNamespace(pk=42)
        return get_response(request)

    return middleware


@contextmanager
def django_site(example, run, folder):
    (folder / "morning.html").write_text(example("Django", "django"))
    views = run(example("Django", "python"))
    views.urlpatterns = [path("", views.morning)]
    if not settings.configured:
        settings.configure(LOGGING_CONFIG=None)
    with (
        override_settings(
            ALLOWED_HOSTS=["127.0.0.1"],
            MIDDLEWARE=[f"{__name__}.signed_in"],
            ROOT_URLCONF=views,
            TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": [folder]}],
        ),
        site(get_wsgi_application()) as origin,
    ):
        yield origin


def flask_site(example, run, folder):
    return site(run(example("Flask", "python")).app)


@pytest.mark.parametrize("serve", [flask_site, django_site])
def test_while_demur_is_down_a_page_shows_without_buttons(host, example, run, serve, tmp_path, monkeypatch):
    with site(ServiceUnavailable()) as outage:
        monkeypatch.setenv("DEMUR_URL", outage)
        with serve(example, run, tmp_path) as origin:
            assert host.page.goto(origin).status == 200
    expect(host.page.get_by_role("listitem")).to_contain_text([TITLES[id] for id in SELECTION["selection"]])
    expect(host.page.locator("demur-button")).to_have_count(0)


def test_two_turns_of_a_chat_with_the_same_words_have_an_answer_each(host, admin, example, run):
    chat = run(example("A chat", "python"))
    offers = [[{"role": "assistant", "content": f"Shall I {what} it?"}] for what in ("cancel", "refund")]
    tickets = [chat.turn("Yes, please.", history, "user-42")[1] for history in offers]
    host.show("".join(tag(ticket=ticket) for ticket in tickets))
    for index, note in enumerate(["Not cancelled.", "Not refunded."]):
        host.widget(index).open().field.fill(note)
        host.widget(index).click("Save note", says="Saved. Thanks.")
    notes = sorted(notes for _, _, notes in reports(admin.feature("support")))
    assert notes == [["Not cancelled."], ["Not refunded."]]


def test_django(host, admin, example, run, tmp_path):
    with django_site(example, run, tmp_path) as origin:
        host.page.goto(origin)
        expect(host.page.get_by_role("heading")).to_have_text([TITLES[id] for id in SELECTION["selection"]])
        host.widget(1).open().click("Shouldn't be here", says="Saved. Thanks.")
        assert only_report(admin.feature("morning")) == ("t2", "omit", [])
        change_and_undo_after_reloads(host, admin.feature("morning"), host.widget(1).open)


def test_react_keeps_the_question_through_a_render_and_renews_its_ticket(
    host, threads, ticket, expired_ticket, example, tmp_path
):
    (tmp_path / "thread.jsx").write_text(example("React", "jsx"))
    (tmp_path / "app.jsx").write_text(REACT_APP)
    tickets = {"OLD": expired_ticket, "FRESH": ticket}
    defines = [f"--define:{name}={json.dumps(value)}" for name, value in tickets.items()]
    bundle = subprocess.check_output(
        [node_module(".bin/esbuild"), "app.jsx", "--bundle", "--jsx=automatic", *defines],
        env={**os.environ, "NODE_PATH": str(node_module("react").parent)},
        encoding="utf-8",
    )
    widget = host.show('<div id="app"></div>', script=bundle)
    host.page.get_by_role("button", name="Skip").first.click()
    widget.shows("By the rule, should this have been Not for me?")
    widget.click("Yes", says="Saved. Thanks.")
    widget.field.fill("Only a ")
    host.page.evaluate("rerender()")
    expect(host.page.get_by_text("Render 2")).to_be_visible()
    host.page.keyboard.type("rant.\n")
    widget.says("Saved. Thanks.")
    assert reports(threads) == [("t1", "skip", ["Only a rant."])]

    host.page.evaluate("(ticket) => setTicket(ticket)", threads.ticket("day", viewer="someone-else"))
    widget.is_closed()
    widget.open().shows("What should this have been?")

    change_and_undo_after_reloads(host, threads, widget.open)


def test_plain_http(host, server, admin, record_key, example):
    env = {"PATH": os.environ["PATH"], "DEMUR_URL": server.url, "DEMUR_KEY": record_key}
    app = Flask(__name__)

    @app.get("/")
    def page():
        replies = subprocess.check_output(["sh", "-ec", example("Plain HTTP", "sh")], env=env, text=True)
        ticket = json.loads(replies[replies.index('{"ticket"') :])["ticket"]
        return example("Embedding the widget", "html").replace("TICKET", ticket)

    with site(app) as origin:
        host.page.goto(origin)
        item, missing = host.widget(0), host.widget(1)
        item.open().click("skip", says="Saved. Thanks.")
        missing.open().click("Hiring")
        missing.click("upvote", says="Saved. Thanks.")
        threads = admin.feature("threads")
        assert sorted(reports(threads)) == [("t1", "skip", []), ("t2", "upvote", [])]
        missing.click("Undo", says="Undone.")
        change_and_undo_after_reloads(host, threads, item.open)


def test_a_link_in_the_prose_to_an_unselected_item_is_a_problem(brief):
    prose = 'See [this](item:t1), [that](item:t4) and <a href="item:t9">the other</a>.'
    decision = brief.record(input=INPUT, output={**SELECTION, "prose": prose})
    assert decision.status == "ok"
    assert [re.search(r't\d(?=")', problem)[0] for problem in decision.problems] == ["t4", "t9"]
