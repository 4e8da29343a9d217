"""Starting a comparison: what is paired, what is refused, and what a judge can see."""

import json
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats

from demur.domain.errors import InputError
from demur_cli.compare import pairing
from support.command import demur
from support.comparisons import FOLDER, compared, read_lines, runs, write_lines


def start(*flags, code=0):
    return demur("compare", "start", "old.jsonl", "new.jsonl", "--out", FOLDER, *flags, code=code)


def pairs():
    return read_lines(FOLDER / "pairs.jsonl")


def write_arm(name, outputs):
    lines = [{"fixture": n, "input": f"q{n}", "output": output} for n, output in enumerate(outputs)]
    return write_lines(f"{name}.jsonl", lines)


def test_judges_see_only_the_input_and_two_outputs():
    runs(["n=e"] * 4, domains=["law"] * 4, passed={})
    assert start("--json").json() == {
        "fixtures": 4,
        "pairs": 12,
        "identical": 4,
        "to_judge": 8,
        "warnings": [],
    }
    assert [list(pair) for pair in pairs()] == [["pair", "input", "a", "b"]] * 8
    seed = json.loads((FOLDER / "manifest.json").read_text())["seed"]
    assert not any(word in (FOLDER / "pairs.jsonl").read_text() for word in (seed, "old", "new", "fx"))


def test_neither_side_nor_order_nor_id_follows_the_arm():
    pairing.start(FOLDER, *runs("n" * 2000))
    first = pairs()
    new_on_a = [pair["a"] == "bad" for pair in first]
    # Each bound is about six standard deviations, since the seed is the product's own.
    assert 860 < sum(new_on_a) < 1140
    positions = range(2000)
    questions = [int(pair["input"].removeprefix("question ")) for pair in first]
    odd_ids = [int(pair["pair"][-1], 16) % 2 for pair in first]
    odd_questions = [question % 2 for question in questions]
    for sequence in (positions, odd_ids, odd_questions):
        assert abs(stats.pearsonr(sequence, new_on_a).statistic) < 0.14
    assert abs(stats.pearsonr(positions, questions).statistic) < 0.14
    pairing.start(FOLDER, *runs("n" * 2000))
    assert {pair["pair"] for pair in pairs()}.isdisjoint(pair["pair"] for pair in first)


def test_with_a_control_no_output_comes_up_more_often_than_another():
    old, new, control = (write_arm(name, [f"{name} {n}" for n in range(9)]) for name in ("x", "y", "z"))
    pairing.start(FOLDER, old, new, control=control)
    seen = Counter(pair[side] for pair in pairs() for side in "ab")
    assert len(seen) == 27 and set(seen.values()) == {2}


def test_key_order_is_no_difference_and_no_tell_but_a_type_is_a_difference():
    write_arm("old", [{"x": 1, "y": 2}, {"x": 1, "y": 2}, 1, "1"])
    write_arm("new", [{"y": 2, "x": 1}, {"y": 3, "x": 1}, True, 1])
    start()
    found = {pair["input"]: pair for pair in pairs()}
    assert sorted(found) == ["q1", "q2", "q3"]
    assert list(found["q1"]["a"]) == list(found["q1"]["b"])


def test_a_field_that_names_the_arm_is_pointed_out_and_can_be_left_out():
    for name in ("old", "new"):
        write_arm(name, [{"text": f"reply {n}", "prompt": name} for n in range(6)])
    assert 'The output field "prompt" tells old from new' in start().stderr
    assert "tells old from new" in start("--ignore", "typo").stderr
    assert "tells old from new" not in start("--ignore", "prompt").stderr
    assert pairs() == []


def test_runs_pair_by_fixture_and_sample_not_by_line():
    _, new = runs(["=n", "=="])
    write_lines(new, [line | {"sample": str(line["sample"])} for line in reversed(read_lines(new))])
    start()
    assert [(pair["input"], {pair["a"], pair["b"]}) for pair in pairs()] == [("question 0", {"good", "bad"})]


def test_every_mismatch_is_refused_by_name():
    _, new = runs(["e", "e", "ee", "e", "e"], domains=["law"] * 5)
    _, changed, short, _, moved, sound = read_lines(new)
    lines = [
        changed | {"input": "other"},
        short,
        moved | {"domain": "tax"},
        sound,
        sound | {"fixture": "extra"},
    ]
    write_lines(new, lines)
    message = start(code=2).stderr
    assert 'new.jsonl lacks: "fx0"\n' in message and 'new.jsonl adds: "extra"\n' in message
    assert 'new.jsonl has another input for: "fx1"\n' in message
    assert 'has other samples of: "fx2"' in message and 'has another domain for: "fx3"' in message
    assert "fx4" not in message and not FOLDER.exists()


def test_a_control_must_pair_too():
    old, _ = runs("ee")
    write_lines("old2.jsonl", read_lines(old)[:1])
    assert 'old2.jsonl lacks: "fx1"' in start("--control", "old2.jsonl", code=2).stderr
    assert "measures no noise" in start("--control", "old.jsonl").stderr


def test_judgements_are_never_overwritten():
    compared("ne")
    before = {path: path.read_bytes() for path in FOLDER.iterdir()}
    assert "never overwritten" in start("--margin", "0.5", code=2).stderr
    assert {path: path.read_bytes() for path in FOLDER.iterdir()} == before


@pytest.mark.parametrize("name", ["manifest.json", "pairs.jsonl"])
def test_a_file_that_is_not_ours_is_not_overwritten(name):
    FOLDER.mkdir()
    (FOLDER / name).write_text('{"name": "my app"}')
    with pytest.raises(InputError, match="another"):
        pairing.start(FOLDER, *runs("e"))
    assert [path.read_text() for path in FOLDER.iterdir()] == ['{"name": "my app"}']


@pytest.mark.parametrize("margin", [0, 1, 10, -0.1, float("nan")])
def test_a_margin_is_a_share(margin):
    with pytest.raises(InputError, match="between 0 and 1"):
        pairing.start(FOLDER, *runs("e"), margin=margin)


def test_a_margin_cannot_be_changed_later():
    compared("eeeeee", margin=0.1)
    assert "No such option" in demur("compare", "report", FOLDER, "--margin", "0.9", code=2).stderr
    path = FOLDER / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"margin": 0.9}))
    assert "has been edited" in demur("compare", "report", FOLDER, code=2).stderr


def test_awkward_text_survives_a_narrow_locale():
    text = "¿Añadir? 信息安全 👩‍💻 \u2028 \ud83d \0 \x1b]0;title\x07"
    for name, output in (("old", "good"), ("new", "bad")):
        write_lines(f"{name}.jsonl", [{"fixture": text, "domain": text, "input": text, "output": output}])
    start()
    [pair] = pairs()
    assert pair["input"] == text
    write_lines(
        FOLDER / "judgements.jsonl", [{"pair": pair["pair"], "better": "a", "material": True, "note": text}]
    )
    done = demur(
        "compare", "report", FOLDER, "--html", "page.html", code=1, env={"LC_ALL": "C"}, process=True
    )
    assert "\x1b" not in done.stdout and "\0" not in done.stdout
    assert "信息安全" in Path("page.html").read_text(encoding="utf-8")
