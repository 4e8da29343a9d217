"""The template helper."""

from html.parser import HTMLParser

import jinja2
import pytest
from django.template import Context, Engine
from django.utils.safestring import mark_safe
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from demur.domain.inputs import public_title
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur_widget import render_selection
from widget.host import INPUT, SELECTION, TITLES

MARKUP = """<img src=x onerror="alert('1')">&amp; {{ 7 * 7 }}"""


class Parsed(HTMLParser):
    """The tags, the buttons' attributes and the text of some HTML."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.buttons, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "demur-button":
            self.buttons.append(dict(attributes))

    def handle_data(self, data):
        self.text += data


def render_item(title, id="a", **options):
    return render_selection(
        {"items": [{"id": id, "title": title}]}, {"selection": [id]}, ticket="T", **options
    )


def test_it_lists_the_selected_items_in_their_order_and_no_others():
    html = render_selection(INPUT, {"selection": ["t3", "t1"]}, ticket='a"b')
    assert Parsed(html).buttons == [{"item": id, "item-title": TITLES[id]} for id in ("t3", "t1")]
    assert 'data-demur-ticket="a&quot;b"' in html
    assert TITLES["t2"] not in html
    assert "private" not in html


def test_without_a_ticket_the_list_has_no_buttons():
    parsed = Parsed(render_selection(INPUT, {"selection": ["t3"]}, ticket="", missing=True))
    assert (parsed.tags, parsed.text.strip()) == (["div", "ol", "li"], TITLES["t3"])


def test_an_empty_selection_can_still_ask_what_is_missing():
    parsed = Parsed(render_selection(INPUT, {"selection": []}, ticket="T", missing=True))
    assert (parsed.tags, parsed.buttons) == (["div", "demur-button"], [{}])


@pytest.mark.parametrize(
    "render",
    [
        lambda html: jinja2.Template("{{ html }}", autoescape=True).render(html=html),
        lambda html: Engine().from_string("{{ html }}").render(Context({"html": html})),
    ],
    ids=["jinja", "django"],
)
def test_a_template_keeps_the_list_and_escapes_the_title_once(render):
    parsed = Parsed(render(render_item(MARKUP, id=MARKUP)))
    assert parsed.tags == ["div", "ol", "li", "demur-button"]
    assert parsed.text.strip() == MARKUP
    assert parsed.buttons == [{"item": MARKUP, "item-title": MARKUP}]
    assert Parsed(render(render_item("a") + "<b>")).tags == []


@pytest.mark.parametrize(("wrap", "bold"), [(str, False), (Markup, True), (mark_safe, True)])
def test_content_is_escaped_unless_it_is_marked_safe(wrap, bold):
    assert ("b" in Parsed(render_item("a", content=lambda item: wrap("<b>a</b>"))).tags) == bold


@pytest.mark.parametrize("wrap", [Markup, mark_safe])
def test_a_title_that_is_marked_safe_stays_text(wrap):
    assert Parsed(render_item(wrap(MARKUP))).text.strip() == MARKUP


def test_half_an_emoji_does_not_fail_the_page():
    assert "cut \ufffd".encode() in render_item("cut \ud83d").encode()


@given(st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1), st.none() | st.integers())
def test_any_id_and_title_come_back_as_the_server_names_them(text, other):
    for id, title in ((text, text), (text, other), (7, text)):
        expected = {"item": str(id), "item-title": public_title({"id": id, "title": title})}
        assert Parsed(render_item(title, id=id)).buttons == [expected]


_ids = st.sampled_from(["a", "b", 1, "1", "unknown", True, None, 1.0, ["a"]])


@given(
    st.fixed_dictionaries(
        {"selection": st.lists(_ids, max_size=2) | st.sampled_from([None, "a", {"a": 1}])},
        optional={
            "error": st.sampled_from([None, False, "", "timeout"]),
        },
    )
)
def test_it_renders_exactly_what_the_server_calls_ok(output):
    parsed = parse_output(OutputSpec("selection", ("include", "omit")), ["a", "b", "1"], output)
    try:
        html = render_selection({"items": [{"id": "a"}, {"id": "b"}, {"id": 1}]}, output, ticket="T")
    except ValueError:
        assert parsed.status != "ok"
    else:
        assert parsed.status == "ok"
        assert [button["item"] for button in Parsed(html).buttons] == parsed.selection


@pytest.mark.parametrize(
    ("input", "output", "message"),
    [
        (INPUT, {"selection": ["t9"]}, "'t9' twice, or it is not the id of an item"),
        (INPUT, {"selection": ["t1", "t1"]}, "'t1' twice"),
        (INPUT, {"error": "timeout", "selection": []}, "failed call"),
        (INPUT, {"prose": "A quiet day."}, "has no selection"),
        (INPUT, ["t1"], "has no selection"),
        (INPUT["items"], SELECTION, "has no items"),
    ],
)
def test_a_refusal_names_its_cause(input, output, message):
    with pytest.raises(ValueError, match=message):
        render_selection(input, output, ticket="T")
