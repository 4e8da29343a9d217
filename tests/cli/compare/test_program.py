"""Judging with a function, through `demur compare judge --with`."""

from pathlib import Path

import pytest

from demur_cli.compare import pairing
from support.command import demur
from support.comparisons import FOLDER, read_lines, read_result, runs, write_lines

# The answer of a judge who reads the outputs and has no bias.
FAIR = "'b' if a == 'bad' else 'a' if b == 'bad' else 'equivalent'"


@pytest.fixture(autouse=True)
def _started(_own_folder):
    pairing.start(FOLDER, *runs("nnooeeee="))


def judge(source, *flags, code=0):
    """Save `source` as the judge's module, and run the command on it."""
    Path("app.py").write_text(source)
    arguments = ("compare", "judge", FOLDER, "--with", "app:judge", "--json", *flags)
    return demur(*arguments, code=code, env={"PYTHONDONTWRITEBYTECODE": "1"})


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_function_is_asked_in_both_orders_and_marked(kind):
    manifest = (FOLDER / "manifest.json").rename("kept-from-the-judges.json")
    done = judge(f"{kind} judge(input, a, b):\n    print(input, a, b, sep='|')\n    return {FAIR}")
    manifest.rename(FOLDER / "manifest.json")
    assert done.json() == {"judged": 8, "deferred": 0, "unjudged": 0, "position_bias": 0}
    assert "question 0|good|bad" in done.stderr and "question 0|bad|good" in done.stderr
    assert {(line["by"], line["judge"]) for line in read_lines(FOLDER / "judgements.jsonl")} == {
        ("program", "app:judge")
    }
    result = read_result(FOLDER)
    assert (result["new_worse"], result["old_worse"], result["equivalent"]) == (2, 2, 5)
    assert any("A program (app:judge) made 8 judgements" in limit for limit in result["limits"])


def test_a_dict_gives_the_weight_and_a_note():
    judge(f"def judge(input, a, b): return dict(better={FAIR}, material=input[-1] == '0', note='wrong')")
    result = read_result(FOLDER)
    assert (result["minor"], [difference["note"] for difference in result["differences"]]) == (3, ["wrong"])


@pytest.mark.parametrize(
    ("answer", "biased"),
    [
        ("' A '", 8),
        ("'a' if b == 'bad' else 'equivalent'", 4),
        (f"dict(better={FAIR}, material=a == 'bad')", 4),
    ],
)
def test_an_answer_that_changes_with_the_order_is_equivalent_and_reported(answer, biased):
    assert judge(f"def judge(input, a, b): return {answer}").json()["position_bias"] == biased
    result = read_result(FOLDER)
    assert (result["equivalent"], result["judges"]["position_bias"]) == (9, biased)
    assert f"{biased} answers changed with the order" in result["claim"]


def test_a_failure_leaves_its_pair_open_and_the_next_run_asks_only_that():
    done = judge("def judge(input, a, b): return 1 / 0 if input[-1] == '0' else 'equivalent'", code=2)
    assert "ZeroDivisionError" in done.stderr and "app.py, line 1" in done.stderr
    assert read_result(FOLDER)["doubts"] == ["unfinished"]
    judge(f"def judge(input, a, b): return {FAIR}")
    result = read_result(FOLDER)
    assert (result["new_worse"], result["old_worse"], result["unjudged"]) == (1, 0, 0)


@pytest.mark.system
@pytest.mark.parametrize("concurrency", [1, 3])
def test_a_call_that_hangs_fails_only_its_pair(concurrency):
    source = "import time\ndef judge(input, a, b):\n    time.sleep(600 * (input[-1] == '0'))\n"
    done = judge(f"{source}    return 'equivalent'", "--timeout", 3, "--concurrency", concurrency, code=2)
    assert "Timed out after 3 s" in done.stderr
    assert done.json() == {"judged": 7, "deferred": 0, "unjudged": 1, "position_bias": 0}


def test_one_pair_at_a_time_can_use_a_connection_opened_on_import():
    source = "import sqlite3\ncache = sqlite3.connect(':memory:')\ndef judge(input, a, b):\n"
    done = judge(f"{source}    return cache.execute('SELECT ?', ['equivalent']).fetchone()[0]")
    assert done.json()["judged"] == 8


def test_a_persons_judgement_is_not_replaced():
    lines = [
        {"pair": pair["pair"], "better": "a", "material": False}
        for pair in read_lines(FOLDER / "pairs.jsonl")
    ]
    write_lines(FOLDER / "judgements.jsonl", lines)
    judge("def judge(input, a, b): return 'equivalent'")
    assert read_lines(FOLDER / "judgements.jsonl") == lines


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def judge(input, a, b): pass", "failed on 5 pairs. The first time, app:judge returned null"),
        ("def judge(input, a, b): return {'better': 'a'}", "material: is null"),
        ("def judge(input, a, b): raise SystemExit(0)", "failed: SystemExit"),
        ("def judge(pair): pass", "Give it these: input, a, b"),
        ("import os\ndef judge(input, a, b): os._exit(0)", "process exited with code 0"),
    ],
)
def test_what_is_not_an_answer_judges_nothing(source, words):
    assert words in judge(source, code=2).stderr
    assert read_result(FOLDER)["unjudged"] == 8


def test_no_call_is_made_after_five_failures_in_a_row():
    done = judge("def judge(input, a, b): print('asked a model')", code=2)
    assert done.stderr.count("asked a model") == 5


def test_pairs_are_asked_at_once_when_that_is_wanted():
    source = "import threading\nall_in = threading.Barrier(4)\ndef judge(input, a, b):\n    all_in.wait(60)\n"
    assert judge(f"{source}    return {FAIR}", "--concurrency", 4).json()["judged"] == 8
    assert read_result(FOLDER)["new_worse"] == 2


def test_what_a_child_process_prints_stays_out_of_the_result():
    done = judge(
        "import os\ndef judge(input, a, b):\n    os.system('echo thinking')\n    return 'equivalent'"
    )
    assert done.json()["judged"] == 8
    assert "thinking" in done.stderr
