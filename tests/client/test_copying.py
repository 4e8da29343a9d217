"""The quick copy of a call's input gives what a trip through JSON gives."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.client.copying import copy_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
VALUES = st.recursive(
    SCALARS,
    lambda values: (
        st.lists(values, max_size=3)
        | st.tuples(values)
        | st.dictionaries(st.text("ab", max_size=2) | st.integers(0, 3), values, max_size=3)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_the_copy_is_the_same_json_or_both_refuse(value):
    try:
        text = json.dumps(value, allow_nan=False)
    except ValueError:
        with pytest.raises(InputError, match="NaN or infinite"):
            copy_json(value, "input")
    else:
        assert repr(copy_json(value, "input")) == repr(json.loads(text))


def test_the_copy_shares_no_container_and_a_loop_is_refused():
    value = {"items": [{"tags": ["a"]}]}
    copy = copy_json(value, "input")
    value["items"][0]["tags"].append(value)
    assert copy == {"items": [{"tags": ["a"]}]}
    with pytest.raises(InputError, match=r"input\.items\[0\]\.tags"):
        copy_json(value, "input")
