"""Accessibility and language, checked in every state that the widget has."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.browser import axe_violations
from support.shared import ROOT
from widget.host import ANY_ORIGIN, INPUT, SELECTION, TITLES, Widget, tag

_SOURCE = (ROOT / "web_widget/src/strings.ts").read_text(encoding="utf-8")
_STRINGS = re.findall(r'^  (\w+): \["(.*)", "(.*)"\],$', _SOURCE, re.M)
ENGLISH = {name: english for name, english, _ in _STRINGS}
SPANISH = {name: spanish for name, _, spanish in _STRINGS}

# The product's own text is all digits, so that any letter on the screen is the widget's.
LONG = "0123456789" * 9


@pytest.fixture
def tour(host, declare, expired_ticket):
    """Give a generator that walks through every state, and yields the widget that is in it."""
    verdicts = declare(verdicts=["1", "2", LONG], public_rule=LONG)
    verdicts.record(id="day", input={"items": [{"id": "1"}]}, output={"verdicts": {"1": "1"}})
    selection = declare(kind="selection")
    many = {"items": [{"id": str(number), "title": f"{number} {LONG}"} for number in range(12)]}
    picked = selection.seal(many, {"selection": ["0", "1"], "prose": "1"}, viewer="v", show_hidden=True)
    nothing = selection.seal(input=INPUT, output={"selection": list(TITLES)}, viewer="v", show_hidden=True)
    one = {"items": [{"id": "1"}]}
    scale = declare(verdicts=[str(number) for number in range(24)], ordered=True)
    declared = {"1": {"choices": [1, 2]}, "2": {"choices": ["3", LONG], "many": True}, "4": {}, "5": {}}
    values = {"fields": {"1": {"1": 1, "2": ["3"], "4": LONG, "5": [6, LONG]}}}
    tags = [
        tag("1", ticket=verdicts.ticket("day", viewer="v")),
        tag("1", ticket=picked),
        tag(ticket=picked),
        tag(ticket=nothing),
        tag("1", ticket=expired_ticket),
        tag(ticket=scale.seal(one, {"verdicts": {"1": "2"}}, viewer="v")),
        tag(ticket=declare(kind="fields", fields=declared).seal(one, values, viewer="v")),
        tag(ticket=declare(kind="text").seal(one, {"prose": "1"}, viewer="v")),
        tag("0", ticket=picked, ask="always"),
        tag("2", ticket=picked, ask="always"),
    ]

    def walk(text, *, lang="en", holder=""):
        host.show(f"<ul {holder}><li>{'<li>'.join(tags)}</ul>", lang=lang)
        verdict, item, missing, empty, expired = map(host.widget, range(5))
        yield verdict
        verdict.acted("2")
        verdict.says(text["offer"])
        yield verdict
        release = host.hold("answers")
        verdict.click(text["agree"], says=text["wait"])
        yield verdict
        release()
        verdict.says(text["agreed"])
        yield verdict
        nothing_removed = {"json": {"retracted": False, "mine": {"answer": "agreed"}}, "headers": ANY_ORIGIN}
        host.page.route("**/retract", lambda route: route.fulfill(**nothing_removed), times=1)
        verdict.click(text["undo"], says=text["notUndone"])
        yield verdict
        verdict.click(text["undo"], says=text["undone"])
        yield verdict
        host.page.context.set_offline(True)
        verdict.click(LONG, says=text["unconfirmed"])
        yield verdict
        item.click(text["open"], says=text["unavailable"])
        yield item
        host.page.context.set_offline(False)
        verdict.click(text["retry"], says=text["saved"])
        yield verdict
        verdict.field.fill("1")
        verdict.click(text["close"], says=text["unsaved"])
        yield verdict
        verdict.open().click(text["save"], says=text["saved"])
        verdict.acted("1")
        verdict.says(text["offer"])
        yield verdict
        refusal = {"status": 422, "json": {"code": "invalid"}, "headers": ANY_ORIGIN}
        host.page.route("**/answers", lambda route: route.fulfill(**refusal), times=1)
        verdict.click(text["yes"], says=text["failed"])
        yield verdict
        too_late = {"json": {"answer": "deferred", "mine": None, "superseded": True}, "headers": ANY_ORIGIN}
        host.page.route("**/answers", lambda route: route.fulfill(**too_late), times=1)
        verdict.click(text["yes"], says=text["elsewhere"])
        yield verdict
        yield item.open()
        item.click(text["before"])
        yield item
        item.click(text["defer"], says=text["deferred"])
        yield item
        yield missing.open()
        missing.click(f"5 {LONG}", says=text["saved"])
        yield missing
        yield empty.open()
        expired.click(text["open"], says=text["expired"])
        yield expired
        yield from walk_other_kinds(text)

    def walk_other_kinds(text):
        score, fields, prose, shown, hidden = map(host.widget, range(5, 10))
        yield score.open()
        yield fields.open()
        for name in ("4: 0123", "5: 6"):
            fields.card.get_by_role("button", name=name).click()
            yield fields
            fields.click(text["back"])
        fields.click("2: 3")
        fields.click(LONG)
        yield fields
        host.press("Escape")
        fields.says(text["unsavedChanges"])
        yield fields
        fields.open().click("3")
        fields.click(text["saveChanges"], says=text["saved"])
        yield fields
        prose.open().click(text["save"], says=text["describe"])
        yield prose
        prose.field.fill("1")
        prose.click(text["save"], says=text["saved"])
        yield prose
        for widget, did in ((shown, "omit"), (hidden, "include")):
            widget.acted(did)
            widget.says(text["offer"])
            yield widget

    return walk


def spoken(widget: Widget):
    """Return all the text that a screen reader is given, names and descriptions included."""
    lines = [*widget.element.aria_snapshot().splitlines(), widget.trigger.get_attribute("title")]
    return " ".join(re.sub(r"^\s*- '?\w+|\[\w+\]", "", line) for line in lines)


def words(*texts):
    return set(re.findall(r"[^\W\d]+", " ".join(texts)))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_and_every_state_fits_in_320_pixels(host, tour, scheme):
    host.page.emulate_media(color_scheme=scheme)
    host.page.set_viewport_size({"width": 320, "height": 1200})
    for widget in tour(ENGLISH):
        assert axe_violations(host.page) == []
        assert host.page.evaluate("document.documentElement.scrollWidth") == 320
        sides = "(all) => all.flatMap((control) => [control.offsetWidth, control.offsetHeight])"
        assert min(widget.element.locator("button:visible, input").evaluate_all(sides)) >= 24


def test_axe_can_see_into_the_widget(host, ticket):
    host.show(tag("t1"), ticket=ticket, style="main { --demur-muted: #ddd }")
    assert [found for found in axe_violations(host.page) if found.startswith("color-contrast: <button")]


def test_in_spanish_there_is_no_english_even_offline_or_expired(tour):
    heard = [spoken(widget) for widget in tour(SPANISH, lang="es-MX")]
    assert words(*heard) == words(*SPANISH.values())
    assert words(*ENGLISH.values()) & words(*SPANISH.values()) == set()


def test_every_string_can_be_replaced(tour):
    own = {name: f"x_{name}" + " {}" * text.count("{}") for name, text in ENGLISH.items()}
    walk = tour(own, lang="fr", holder=f"data-demur-strings='{json.dumps(own)}'")
    assert words(*map(spoken, walk)) == words(*own.values())


def test_the_manual_replaces_strings_that_exist():
    manual = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
    [example] = re.findall(r"^```json\n(.*?)^```", manual, re.M | re.S)
    assert json.loads(example).keys() < ENGLISH.keys()


def test_it_follows_a_change_of_language_and_marks_its_english(host, ticket):
    widget = host.show(tag("t1", item_title="Factura"), ticket=ticket, lang="est")
    expect(widget.trigger).to_have_accessible_name("Not right? Factura")
    assert widget.trigger.evaluate("(button) => button.matches(':lang(en)')")
    host.page.evaluate("document.documentElement.lang = 'es'")
    expect(widget.trigger).to_have_accessible_name("¿No es correcto? Factura")
    assert widget.trigger.evaluate("(button) => button.matches(':lang(es)')")


def test_wording_that_is_not_json_is_reported_and_ignored(host, ticket):
    with host.page.expect_console_message(lambda message: "demur-button: labels" in message.text):
        widget = host.show(tag("t1", labels="{skip: No}"), ticket=ticket).open()
    assert widget.choices()[:2] == ["upvote", "skip"]


def test_in_forced_colours_choices_keep_their_borders_and_focus_shows(host, brief):
    host.page.emulate_media(forced_colors="active")
    widget = host.show(tag("t2"), ticket=brief.seal(input=INPUT, output=SELECTION, viewer="v")).open()
    choice = widget.button("Shouldn't be here")
    host.press("Tab")
    expect(choice).to_have_css("outline-style", "solid")
    expect(choice).to_have_css("border-top-width", "1px")
    expect(widget.card).to_have_css("border-top-color", "rgb(0, 0, 0)")
    expect(widget.button("Not sure, later")).to_have_css("text-decoration-line", "underline")
