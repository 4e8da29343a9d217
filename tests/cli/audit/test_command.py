"""`demur audit` as a command: its output, its exit codes and its memory."""

import tracemalloc

from support.case_lines import day, verdict_case, write_app, write_lines
from support.command import demur
from support.console import blocks, run_console

COMMENT = verdict_case(day("monday\x1b[2J"))
SKIP = verdict_case(day("tuesday"), "t1", "skip", said="comment")


def test_an_unsound_file_exits_1_and_says_what_to_do():
    text = demur("audit", write_lines(COMMENT), code=1).stdout
    assert 'Unsound\n  The cheat "always comment" passes every case (1).' in text
    assert "demur pin threads --agreed 5" in text
    assert "\x1b" not in text


def test_warnings_alone_exit_0():
    result = demur("audit", write_lines(COMMENT, SKIP), "--json").json()
    assert result["sound"]
    assert [finding["code"] for finding in result["findings"]] == ["shapes_missing"]


def test_an_empty_file_is_bad_input():
    assert "no case to replay" in demur("audit", write_lines(), code=2).stderr


def test_it_reads_the_runs_that_check_saves():
    write_app("""
        def old(input): return {"verdicts": {"t1": "skip"}}
        def new(input): return {"verdicts": {"t1": "skip", "t2": "skip"}}
    """)
    file = write_lines(COMMENT, SKIP)
    for name in ("old", "new"):
        demur("check", file, "--run", f"app:{name}", "--save", name, code=1)
    text = demur("audit", file, "old", "new").stdout
    assert "Every run fails 1 case in the same way." in text
    assert COMMENT["id"] in text
    assert SKIP["id"] not in text


def test_the_example_in_the_manual(monkeypatch):
    monkeypatch.delenv("DEMUR_URL")
    write_lines(SKIP, verdict_case(day("friday"), "t1", "skip", said="comment"))
    run_console(*blocks("audit.md", "console"))


def test_many_cases_on_one_input_take_little_more_memory_than_a_few():
    input = day("monday", 300)

    def peak_bytes(cases):
        path = write_lines(*(verdict_case(input, f"t{number}") for number in range(1, cases + 1)))
        tracemalloc.start()
        try:
            demur("audit", path, "--json", code=1)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        return peak

    peak_bytes(1)  # This loads the command's modules.
    assert peak_bytes(30) < 2 * peak_bytes(3)
