"""The line that names an item to a reviewer."""

import pytest

from demur.domain.inputs import title_of


def chat(*contents):
    roles = ["system", "user", "assistant", "user"]
    return [{"role": role, "content": content} for role, content in zip(roles, contents, strict=False)]


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"text": "Some words", "title": "Own"}, "Own"),
        ({"author": {"name": "A. Writer"}, "text": "Two\n words"}, "Two words"),
        ({"ticket": {"opened": "2026-01-01", "subject": "Login loops"}, "locale": "en"}, "Login loops"),
        ({"locale": "zh", "messages": [{"role": "user", "content": "退款"}]}, "退款"),
        ({"blank": " ", "locale": "en", "tags": ["bug"]}, "en"),
        ({"system": "Be kind.", "question": "Why me?"}, "Why me?"),
        ({"messages": chat("Be kind.", "Hello there", "Yes?", "A refund, please")}, "A refund, please"),
        ({"messages": chat("Be kind.", "A refund, please", "Sure?", "yes")}, "A refund, please"),
        ({"messages": chat("Be kind.", [{"type": "text", "text": "What is this?"}])}, "What is this?"),
        ({"text": "word " * 41}, "word " * 39 + "word…"),
        ({"text": "word " * 40}, "word " * 39 + "word"),
        ({"scan": "A" * 500, "text": "Two words"}, "Two words"),
        ({"total": 3}, "total: 3"),
        ({"scan": "data:image/png;base64," + "A" * 4000}, "scan (image/png, 3 KB)"),
        ({"scan": "data:application/pdf;demur-file=1;bytes=9000;base64,"}, "scan (application/pdf, 9 KB)"),
        ({"nothing": None}, "the id"),
    ],
)
def test_an_item_is_named_by_its_most_telling_text(fields, title):
    assert title_of({"id": "the id", **fields}) == title


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"ticket_id": 7}, "ticket_id: 7 · Login loops"),
        ({"key": "T-7"}, "T-7 · Login loops"),
        ({"tag": "Cats"}, "Cats"),
    ],
)
def test_an_item_that_is_only_an_id_is_named_by_what_was_kept(fields, title):
    item = {"id": "1", **fields}
    input = {
        "items": [item],
        "context": {"ticket": {"subject": "Login loops"}},
        "types": {"a": "not a title"},
    }
    assert title_of(item, input) == title
