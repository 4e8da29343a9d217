import pytest

from demur_cli.checking.trigger import says


@pytest.mark.parametrize(
    ("phrase", "text", "matches"),
    [
        ("push fails with authentication error", "git push fails with authentication error.", True),
        ("push fails with authentication error", "push fails with non-fast-forward", False),
        ("push fails", "fails push", False),
        ("push fails", "PUSH\n  Fails", True),
        ("art", "a party, and then art", True),
        ("art", "a party of artists", False),
        ("covid", "COVID-19", True),
        ("c++", "written in C++17", True),
        ("a.c", "abc", False),
        ("can't log in", "I can’t log\xa0in", True),
        ("café", "cafe\u0301 society", True),
        ("file", "a ﬁle from a PDF", True),
        ("安全", "信息安全问题", True),
        ("कम", "कमी", False),
        ("🔥", "prod is 🔥", True),
        ("404", "it gives a 404 page", True),
    ],
)
def test_a_phrase_matches_only_whole(phrase, text, matches):
    assert says(phrase, {"id": "t1", "body": text}) == matches


@pytest.mark.parametrize(
    ("phrase", "item"),
    [
        ("step_1", {"step_1": "clone"}),
        ("step_1", {"trace": [{"step_1": "clone"}]}),
        ("t1", {"title": "t1"}),
        ("abc", {"thread_id": "abc", "parentId": "abc"}),
        ("2026", {"seen": "2026-12-24T07:00:00Z"}),
        ("2026-12-24", {"log": "2026-12-24 07:00:00 push failed"}),
        ("Dec", {"sent": "Thu, 24 Dec 2026 07:00:00 GMT", "created_at": "Dec 24"}),
        ("42", {"votes": 42, "views": "42"}),
        ("true", {"read": True}),
        ("base64", {"scan": "data:image/png;base64,AAAA"}),
    ],
)
def test_structure_is_never_text(phrase, item):
    item = {"id": "t1", **item}
    assert not says(phrase, item)


def test_a_phrase_never_spans_two_fields():
    assert not says("push fails", {"id": 1, "a": "push", "b": "fails", "c": ["push", "fails"]})
