"""The line that names an item to a reviewer."""

import pytest

from demur.domain.inputs import title_of


@pytest.mark.parametrize(
    ("fields", "title"),
    [
        ({"text": "Some words", "title": "Own"}, "Own"),
        ({"author": {"name": "A. Writer"}, "text": "Two\n words"}, "Two words"),
        ({"ticket": {"opened": "2026-01-01", "subject": "Login loops"}, "locale": "en"}, "Login loops"),
        ({"locale": "zh", "messages": [{"role": "user", "content": "退款"}]}, "退款"),
        ({"blank": " ", "locale": "en", "tags": ["bug"]}, "en"),
        ({"total": 3}, "the id"),
    ],
)
def test_an_item_is_named_by_its_most_telling_text(fields, title):
    assert title_of({"id": "the id", **fields}) == title
