"""Laws 5 and 6 for any JSON at all."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur import Client
from support.api import BRIEF, THREADS

# A lone half of a pair is awkward. Two halves side by side are just one character in JSON.
texts = st.text(st.characters(exclude_categories=["Cs"]) | st.just("\ud83d"), max_size=6)
words = st.sampled_from(
    ["a", "1", "skip", "comment", "verdict", "confidence", "score", "error", "prose", "scores"]
)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | words
    | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words | texts, inner, max_size=3),
    max_leaves=8,
)
plausible = st.lists(st.sampled_from(["a", "1", 1, "z"]), max_size=2) | st.dictionaries(
    st.sampled_from("a1z"),
    words | st.fixed_dictionaries({"verdict": words}, optional={"score": anything}),
    max_size=2,
)
outputs = anything | st.fixed_dictionaries(
    {"verdicts": plausible | anything, "selection": plausible | anything},
    optional={"scores": anything, "prose": anything},
)


@pytest.fixture
def features(database_url):
    with Client(database_url) as client:
        yield client.feature("threads", **THREADS), client.feature("brief", **BRIEF)


@settings(max_examples=120)
@given(context=anything, title=anything, output=outputs)
def test_any_output_is_kept_as_it_came_and_only_a_sound_one_is_ok(features, context, title, output):
    input = {"items": [{"title": title, "id": "a"}, {"id": 1}], "context": context}
    for feature, key in zip(features, ("verdicts", "selection"), strict=True):
        recorded = feature.record(input, output)
        kept = feature.decision(recorded.id)
        assert json.dumps([kept["input"], kept["output"]]) == json.dumps([input, output])
        assert kept["status"] == recorded.status
        if recorded.status == "ok":
            named = [str(id) for id in output[key]]
            assert len(set(named)) == len(named)
            assert set(named) <= {"a", "1"}
            assert feature.answer(recorded.id, "a", "agreed")["answer"] == "agreed"
        else:
            assert recorded.problems
