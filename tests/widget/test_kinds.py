"""Scales, fields, text and a selection's prose, and a button that has no `item`."""

from typing import Literal

import pytest
from playwright.sync_api import expect

from demur import recording, watch
from support.api import widget as widget_request
from widget.host import INPUT, SELECTION, answers, tag

ONE_ITEM = {"items": [{"id": "1", "text": "private text"}]}
FIELDS = {
    "team": {"choices": ["billing", "login"]},
    "tags": {"choices": ["refund", "urgent", "spam"], "many": True},
    "paid": {"type": "boolean"},
    "total": {},
}
VALUES = {"team": "billing", "tags": ["refund"], "paid": False, "total": 41.5}
KINDS = {
    "scale": ({"verdicts": list("12345"), "ordered": True}, {"verdicts": {"1": "3"}}),
    "fields": ({"kind": "fields", "fields": FIELDS}, {"fields": {"1": VALUES}}),
    "tags": ({"kind": "fields", "fields": {"tags": FIELDS["tags"]}}, {"fields": {"1": {"tags": ["refund"]}}}),
    "text": ({"kind": "text"}, {"prose": "Refunds take ten days."}),
}
RICH = {
    "team": (FIELDS["team"], "billing"),
    "score": ({"choices": [1, 2, 3, 4], "ordered": True}, 3),
    "steps": ({}, ["ask", "check", "pay"]),
    "reply": ({"type": "text"}, "Ten days."),
}
INVOICE = {
    "total": ({}, 41.5),
    "count": ({"type": "integer"}, 2),
    "price": ({"type": "decimal"}, "9.90"),
    "due": ({}, "2026-01-02"),
    "payee": ({}, "Acme"),
}
OTHER = "Something else…"
SAVED = "Saved. Thanks."
NEEDS_NOTE = "Say what is wrong"


def with_fields(fields):
    """Split names, each with its declaration and its value, into a feature's declaration and an output."""
    declared = {name: declaration for name, (declaration, _) in fields.items()}
    return {"fields": declared}, {"fields": {"1": {name: value for name, (_, value) in fields.items()}}}


@pytest.fixture
def ask(host, declare):
    """Give a function that opens a button without `item` on a decision of one kind, as (feature, widget)."""

    def ask(kind, **attributes):
        declaration, output = {**KINDS, "rich": with_fields(RICH), "invoice": with_fields(INVOICE)}[kind]
        feature = declare(**declaration)
        feature.record(id="call", input=ONE_ITEM, output=output)
        ticket = feature.ticket("call", viewer="user-42")
        return feature, host.show(tag(**attributes), ticket=ticket).open()

    return ask


def reported(feature):
    """Return the one report as (its checks as tuples, its notes), or None if there is none."""
    groups = [group for item in feature.queue()["items"] for group in item["reports"]]
    if not groups:
        return None
    (group,) = groups
    checks = {tuple(value for key, value in check.items() if key != "item") for check in group["checks"]}
    return checks, group["notes"]


def disagree(widget, kind):
    """Send a disagreement, as briefly as the kind allows."""
    if kind == "text":
        widget.field.fill("It is five days.")
    steps = {
        "scale": ["at most 2"],
        "fields": ["team: billing", "login"],
        "tags": ["urgent", "Save"],
        "text": ["Save note"],
    }
    for name in steps[kind]:
        widget.click(name)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("scale", "at most 2"),
        ("fields", "team: login"),
        ("tags", "tags: add urgent"),
        ("text", "Something is wrong"),
    ],
)
def test_an_answer_survives_a_reload_and_takes_a_note_and_an_undo(host, ask, kind, said):
    feature, widget = ask(kind)
    disagree(widget, kind)
    widget.shows(f"You said: {said}")
    checks, _ = reported(feature)

    host.page.reload()
    widget.open().shows(f"You said: {said}")
    expect(widget.trigger).to_have_text("✓ Not right?")
    widget.field.fill("On second thoughts.")
    widget.click("Save note", says=SAVED)
    assert reported(feature) == (checks, ["On second thoughts."])
    widget.click("Undo", says="Undone.")
    assert answers(feature) == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_last_click_wins(host, ask, kind):
    feature, widget = ask(kind)
    release = host.hold("answers")
    disagree(widget, kind)
    if kind == "fields":
        widget.click("Back")
    widget.card.get_by_role("button", name="It was right").click()
    release()
    widget.says("Thanks.")
    assert answers(feature) == ["agreed"]


@pytest.mark.parametrize(
    ("choice", "check"), [("at most 2", ("at_most", "2")), ("at least 4", ("at_least", "4"))]
)
def test_a_click_on_a_scale_is_a_bound(ask, choice, check):
    feature, widget = ask("scale")
    assert widget.choices()[:-2] == ["at most 1", "at most 2", "at least 4", "at least 5"]
    widget.click(choice, says=SAVED)
    assert reported(feature) == ({check}, [])


@pytest.mark.parametrize("did", ["2", 2])
def test_a_correction_on_a_scale_is_offered_as_a_bound(host, ask, did):
    feature, widget = ask("scale")
    host.press("Escape")
    widget.acted(did)
    widget.shows("By the rule, should this have been at most 2?")
    widget.click("Yes", says=SAVED)
    assert reported(feature) == ({("at_most", "2")}, [])


def test_corrections_of_several_fields_add_up_and_assert_only_what_was_touched(host, ask):
    feature, widget = ask("fields")
    assert widget.choices()[:4] == ["team: billing", "tags: refund", "paid: false", "total: 41.5"]
    for name in ("tags: refund", "refund", "urgent", "spam", "spam"):
        widget.click(name)
    expect(widget.card.get_by_role("button", pressed=True)).to_have_text(["urgent"])
    assert answers(feature) == []
    widget.click("Save", says=SAVED)
    tags = {("has_not", "tags", "refund"), ("has", "tags", "urgent")}
    assert reported(feature) == (tags, [])

    host.page.reload()
    widget.open()
    for name in ("Something else…", "paid: false", "true"):
        widget.click(name)
    widget.says(SAVED)
    for name in ("Something else…", "total: 41.5"):
        widget.click(name)
    host.page.keyboard.type("14.5\n")
    widget.says(SAVED)
    total = ("field", "total", 14.5)
    assert reported(feature) == ({*tags, ("field", "paid", True), total}, [])

    for name in ("Something else…", "tags: refund", "refund", "Save"):
        widget.click(name)
    widget.says(SAVED)
    assert reported(feature) == ({("has", "tags", "urgent"), ("field", "paid", True), total}, [])


def test_toggles_are_not_sent_by_closing_or_when_nothing_has_changed(host, ask):
    feature, widget = ask("tags", labels={"urgent": "Hurry"})
    widget.click("Save", says=NEEDS_NOTE)
    widget.click("Hurry", says="")
    host.press("Escape")
    widget.says("That isn't saved.")
    expect(widget.open().button("Hurry")).to_have_attribute("aria-pressed", "true")
    assert (host.sent, answers(feature)) == (["view"], [])


def test_a_choice_a_scale_an_ordered_list_and_prose_are_each_corrected_in_their_own_way(ask):
    feature, widget = ask("rich")
    steps = ["team: billing", "login", OTHER, "score: 3", "at most 2", OTHER, "steps: ask, check, pay"]
    for name in [*steps, "3. pay", "2. pay", "Save", OTHER, "reply: Ten days."]:
        widget.click(name)
    widget.field.fill("It is five.")
    widget.click("Save note")
    widget.shows("You said: score: at most 2; steps: pay, ask, check; team: login")
    expect(widget.field).to_have_value("reply: It is five.")
    (report,) = feature.queue()["items"][0]["reports"]
    assert report["notes"] == ["reply: It is five."]
    assert {check["name"]: (check["op"], check["is"]) for check in report["checks"]} == {
        "team": ("field", "login"),
        "score": ("at_most", 2),
        "steps": ("field", ["pay", "ask", "check"]),
    }


@pytest.mark.parametrize(
    ("field", "typed", "stored"),
    [
        ("total: 41.5", "1450.50", 1450.5),
        ("count: 2", "12", 12),
        ("price: 9.90", "19.90", "19.90"),
        ("due: 2026-01-02", "2026-12-24", "2026-12-24"),
        ("payee: Acme", " Acme Ltd", "Acme Ltd"),
    ],
)
def test_a_typed_value_is_stored_as_a_check(ask, field, typed, stored):
    feature, widget = ask("invoice")
    widget.click(field)
    widget.click("Save")
    assert answers(feature) == []
    widget.element.get_by_label("The right value").fill(typed)
    widget.click("Save", says=SAVED)
    assert reported(feature) == ({("field", field.partition(":")[0], stored)}, [])


def test_putting_a_field_back_to_the_models_value_takes_the_report_back(ask):
    feature, widget = ask("fields")
    for name in ("team: billing", "login", OTHER, "team: billing", "billing"):
        widget.click(name)
    widget.says("Undone.")
    assert answers(feature) == []


def test_a_viewer_of_an_agent_writes_a_note_and_is_sent_no_call(host, declare):
    feature = declare(verdicts=["done", "open"], tools={"refund": ["order"]})
    call = {"tool": "refund", "arguments": {"order": "private order"}}
    input = {**ONE_ITEM, "context": {"tool_results": [{**call, "result": "private result"}]}}
    feature.record(id="call", input=input, output={"verdicts": {"1": "done"}, "calls": [call]})
    with host.page.expect_response("**/views") as lookup, host.page.expect_response("**/view") as view:
        widget = host.show(tag(), ticket=feature.ticket("call", viewer="v"))
        host.page.wait_for_timeout(300)
        widget.open()
    assert "private" not in lookup.value.text() + view.value.text()
    widget.click(OTHER)
    host.page.keyboard.type("I wanted no refund.\n")
    widget.says(SAVED)
    assert reported(feature) == (set(), ["I wanted no refund."])


def test_a_report_about_text_needs_a_note_and_is_no_case(host, ask):
    feature, widget = ask("text")
    widget.field.fill("  ")
    widget.click("Save note", says=NEEDS_NOTE)
    assert host.sent == ["view"]
    disagree(widget, "text")
    widget.says(SAVED)
    widget.field.fill("")
    widget.click("Save note", says=NEEDS_NOTE)
    assert reported(feature) == (set(), ["It is five days."])
    assert list(feature.cases(unconfirmed=True)) == []


def test_typing_on_while_a_first_note_is_sent_loses_nothing(host, ask):
    _, widget = ask("text")
    release = host.hold("answers")
    host.page.keyboard.type("First.\n Second.")
    release()
    widget.shows("You said: Something is wrong")
    expect(widget.field).to_have_value("First. Second.")
    widget.says("")


def test_a_selection_takes_a_note_about_its_prose_only_if_it_has_any(host, brief, sealed):
    with_prose = brief.seal(input=INPUT, output={**SELECTION, "prose": "A quiet day."}, viewer="user-42")
    plain = host.show(tag("t1", ticket=sealed) + tag("t1", ticket=with_prose)).open()
    assert "The text is wrong…" not in plain.choices()
    widget = host.widget(1).open()
    widget.click("The text is wrong…")
    host.page.keyboard.type("It was not quiet.\n")
    widget.says(SAVED)
    assert reported(brief) == (set(), ["It was not quiet."])


def test_without_item_it_knows_before_any_request_what_it_is_about(host, declare, brief):
    feature = declare(verdicts=["show", "hide"], hidden=["hide"])

    def seal(verdict):
        return feature.seal(ONE_ITEM, {"verdicts": {"1": verdict}}, viewer="v", show_hidden=True)

    shared = seal("show")
    tags = [
        tag(ticket=seal("show")),
        tag(ticket=seal("hide")),
        tag(ticket=brief.seal(ONE_ITEM, {"selection": ["1"]}, viewer="v", show_hidden=True)),
        tag(ticket=shared),
        tag("1", ticket=shared),
    ]
    host.show("".join(tags))
    expect(host.page.get_by_role("button")).to_have_text(
        ["Not right?", *["Something missing?"] * 3, "Not right?"]
    )
    assert host.sent == []


def test_what_is_sealed_with_a_shared_secret_needs_no_item(declare, monkeypatch):
    text, verdicts = declare(kind="text"), declare(verdicts=["a", "b"])
    monkeypatch.setenv("DEMUR_SECRET", "s" * 32)
    assert text.seal(ONE_ITEM, {"prose": "Yes."}, viewer="v").startswith("d1.one.")
    assert verdicts.seal(ONE_ITEM, {"verdicts": {"1": "a"}}, viewer="v").startswith("d1.one.")


def test_a_ticket_cannot_be_passed_off_as_one_about_a_single_item(admin, sealed):
    reply = widget_request(admin, "view", sealed.replace("d1.", "d1.one."))
    assert reply.json["code"] == "ticket_invalid"


def test_a_watched_function_needs_only_a_ticket(host, admin):
    @watch("watched-tags", rule="Tag it.", client=admin)
    def tagger(text: str) -> list[Literal["refund", "urgent"]]:
        return ["refund"]

    with recording() as decisions:
        tagger("Pay me back today.")
    widget = host.show(tag(ticket=tagger.feature.ticket(decisions[-1].id, viewer="user-42")))
    expect(widget.trigger).to_have_text("Not right?")
    disagree(widget.open(), "tags")
    widget.says(SAVED)
    assert reported(tagger.feature) == ({("has", "tags", "urgent")}, [])
