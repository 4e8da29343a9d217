"""Reading a comparison's folder, which other tools and people write to."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.domain.errors import InputError
from demur_cli.compare import judgements
from support.command import demur
from support.comparisons import FOLDER, compared, read_lines, read_result, write_lines

JUDGEMENTS, MANIFEST, PAIRS = (FOLDER / name for name in ("judgements.jsonl", "manifest.json", "pairs.jsonl"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["a", "b", "equivalent", "deferred", ""]),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text(max_size=2), values, max_size=2),
    max_leaves=3,
)


@pytest.fixture
def line():
    """Make a judged comparison of one pair, and return the line of its judgement."""
    compared("n")
    return read_lines(JUDGEMENTS)[0]


def test_the_last_line_about_a_pair_decides(line):
    write_lines(JUDGEMENTS, [line, {"pair": line["pair"], "better": "equivalent", "unknown": 1}])
    result = read_result(FOLDER)
    assert (result["pairs"], result["equivalent"], result["new_worse"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("by", "counted"), [("Program ", "program"), ("person", "person"), ("bot", "unstated")]
)
def test_the_report_says_who_judged(line, by, counted):
    write_lines(JUDGEMENTS, [line | {"by": by}])
    assert read_result(FOLDER)["judges"][counted] == 1


def test_equivalent_is_never_material(line):
    write_lines(JUDGEMENTS, [line | {"better": "equivalent"}])
    assert read_result(FOLDER)["differences"] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"better": "new"}, 'better: is "new"'),
        ({"material": "false"}, 'material: is "false"'),
        ({"material": None}, "material: is null"),
        ({"pair": "p_0"}, '"p_0" is not in pairs.jsonl'),
    ],
)
def test_a_bad_judgement_is_refused_with_its_line(line, change, words):
    write_lines(JUDGEMENTS, [line, line | change])
    with pytest.raises(InputError, match=f"judgements.jsonl, line 2: .*{words}"):
        read_result(FOLDER)


@pytest.mark.system
@given(st.dictionaries(st.sampled_from(["pair", "better", "material", "note", "by", "judge"]), VALUES))
def test_any_judgement_is_counted_once_or_refused(line, change):
    write_lines(JUDGEMENTS, [line | change])
    with suppress(InputError):
        result = read_result(FOLDER)
        assert (
            sum(result[name] for name in ("equivalent", "minor", "deferred", "new_worse", "old_worse")) == 1
        )


@given(st.sampled_from(["format", "seed", "runs", "ignored", "fixtures", "sha256"]), VALUES)
def test_any_change_to_the_manifest_is_refused(line, field, value):
    original = MANIFEST.read_text()
    changed = json.dumps(json.loads(original) | {field: value})
    MANIFEST.write_text(changed)
    try:
        if changed != original.strip():
            with pytest.raises(InputError, match=r"manifest\.json"):
                read_result(FOLDER)
    finally:
        MANIFEST.write_text(original)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_saved_again_read_the_same(line, encoding):
    before = read_result(FOLDER)
    MANIFEST.write_text(json.dumps(json.loads(MANIFEST.read_text()), indent=2, sort_keys=True))
    for path in (JUDGEMENTS, MANIFEST, PAIRS):
        path.write_text(path.read_text() + "\n", encoding=encoding, newline="\r\n")
    assert read_result(FOLDER) == before


def test_a_judgement_is_added_after_a_line_left_open(line):
    JUDGEMENTS.write_text(json.dumps(line))
    judgements.append(FOLDER, line["pair"], judgements.Judgement("equivalent"))
    assert [found["better"] for found in read_lines(JUDGEMENTS)] == [line["better"], "equivalent"]


def test_nothing_is_added_to_a_file_that_it_would_garble(line):
    JUDGEMENTS.write_text(json.dumps(line), encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        judgements.append(FOLDER, line["pair"], None)
    assert read_result(FOLDER)["new_worse"] == 1


def test_missing_and_mismatched_files_name_the_fix(line):
    PAIRS.write_text("")
    assert "names pairs that pairs.jsonl lacks" in demur("compare", "report", FOLDER, code=2).stderr
    for step in ("judge", "report"):
        assert "demur compare start" in demur("compare", step, "nowhere", code=2).stderr


def test_a_page_never_replaces_another_kind_of_file(line):
    assert "is not a page" in demur("compare", "report", FOLDER, "--html", JUDGEMENTS, code=2).stderr
    assert "no folder" in demur("compare", "report", FOLDER, "--html", "a/b.html", code=2).stderr
    assert read_lines(JUDGEMENTS) == [line]


@pytest.mark.parametrize(
    "pair", ["text", {"pair": "p"}, {"pair": "p", "input": float("nan"), "a": 1, "b": 2}]
)
def test_a_line_that_is_not_a_pair_is_refused(line, pair):
    write_lines(PAIRS, [pair])
    with pytest.raises(InputError, match=r"pairs\.jsonl, line 1: This is not a pair"):
        judgements.read_pairs(FOLDER)
