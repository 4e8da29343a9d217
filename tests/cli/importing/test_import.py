"""`demur import`, against a real store."""

import json
import resource
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pexpect
import pytest

from demur import Client
from support.command import DEMUR, demur
from support.logs import declare, json_lines
from support.server import Served

LOG = """id,title,model,human
1,Retries double my bill,skip,comment
2,My new desk,skip,skip
3,Caching prompts,comment,unsure
4,Evals,,comment
5,Agents,perhaps,skip
6,,skip,comment
7,Tokens,upvote,
"""
LONG = 800  # rows: several batches
TABLE = ("import", "threads", "log.csv", "--id", "id", "--input", "title", "--verdict", "model")
JUDGED = (*TABLE, "--judgement", "human", "--ambiguous", "unsure")


@pytest.fixture
def threads():
    Path("log.csv").write_text(LOG)
    with Client() as client:
        yield declare(client)


def recorded(feature):
    return sum(row["count"] for row in feature.counts()["decisions"])


def expectations(feature):
    return [line["checks"][0]["is"] for line in feature.cases() if "checks" in line]


def long_log(rows):
    text = "".join(f"{number},Thread {number} {'x' * 2000},skip,skip\n" for number in range(rows))
    Path("log.csv").write_text("id,title,model,human\n" + text)


def test_it_says_what_it_did(threads):
    days = [datetime.now(UTC)]
    result = demur(*JUDGED, "--json").json()
    days.append(datetime.now(UTC))
    assert result["statuses"] == {"ok": 4, "failed": 1, "invalid": 1, "prose_only": 0}
    counts = {"rows": 7, "no_input": 1, "disagreements": 1, "agreed": 1, "ambiguous": 1, "unusable_labels": 2}
    assert {name: result[name] for name in counts} == counts
    assert result["expires"] in [f"{day + timedelta(30):%F}" for day in days]
    assert (recorded(threads), expectations(threads)) == (6, ["comment"])


def test_importing_again_changes_nothing_and_a_corrected_label_arrives(threads):
    demur(*JUDGED)
    before = (threads.counts(), list(threads.cases()))
    assert "(0 new, 6 there already)" in demur(*JUDGED).stdout
    assert (threads.counts(), list(threads.cases())) == before
    Path("log.csv").write_text(LOG.replace("bill,skip,comment", "bill,skip,upvote"))
    demur(*JUDGED)
    assert expectations(threads) == ["upvote"]


def test_a_decision_imported_twice_is_asked_about_once(threads):
    for _ in range(2):
        demur("import", "threads", "log.csv", "--input", "title", "--verdict", "model")
    assert len(threads.queue()["items"]) == 4


@pytest.mark.parametrize("answer", [{"answer": "agreed"}, {"answer": "disagreed", "expected": "upvote"}])
def test_a_label_never_replaces_an_answer_from_the_review(threads, answer):
    demur(*TABLE)
    threads.answer("1", "1", source="terminal", **answer)
    result = demur(*JUDGED, "--json").json()
    assert (result["overruled"], result["disagreements"]) == (1, 0)
    assert "comment" not in expectations(threads)


def test_rows_with_one_input_and_two_labels_give_no_case(threads):
    Path("log.csv").write_text("title,model,human\nSame,skip,comment\nSame,skip,upvote\n")
    result = demur(
        "import", "threads", "log.csv", "--input", "title", "--verdict", "model", "--judgement", "human"
    )
    assert "the answers differ" in result.stdout
    assert expectations(threads) == []


def test_a_conflict_is_named_and_its_label_lands_nowhere(threads):
    demur(*TABLE)
    Path("log.csv").write_text("id,title,model,human\n1,Another thread,skip,comment\n8,New,skip,\n")
    result = demur(*JUDGED, code=2)
    assert "log.csv, line 2" in result.stderr
    assert "--id-prefix" in result.stderr
    assert (recorded(threads), expectations(threads)) == (7, [])
    demur(*JUDGED, "--id-prefix", "b-")
    assert threads.decision("b-1")["input"]["items"] == [{"id": "1", "title": "Another thread"}]


def test_behaviour_prompts_a_question_and_makes_no_case(threads):
    Path("log.csv").write_text("id,title,model,did\n1,A,comment,replied\n2,B,comment,ignored\n")
    result = demur(*TABLE, "--behaviour", "did", "--map", "ignored=skip", "--map", "replied=comment")
    assert "2 actions in all, 1 unlike the model's verdict" in result.stdout
    first = threads.queue()["items"][0]
    assert (first["item"], first["why"], expectations(threads)) == ("2", "acted_otherwise", [])


@pytest.mark.parametrize("last", ["9,a,b,skip,skip\n", "9,a,skip,nope\n", "1,other,skip,skip\n"])
def test_an_error_on_the_last_line_stops_the_first_from_being_written(threads, last):
    long_log(600)
    with Path("log.csv").open("a") as file:
        file.write(last)
    assert "line 602" in demur(*JUDGED, code=2).stderr
    assert recorded(threads) == 0


def test_a_decision_past_the_size_limit_is_refused_and_never_cut(threads):
    Path("log.csv").write_text(f"id,title,model\n1,{'x' * 1_500_000},skip\n2,Short,skip\n")
    assert "line 2: The decision is" in demur(*TABLE, code=2, env={"DEMUR_MAX_DECISION_MIB": "1"}).stderr
    assert recorded(threads) == 1


@pytest.mark.system
def test_a_full_temporary_folder_is_named_and_nothing_is_written(threads):
    long_log(4000)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2**20, 2**20))
    done = subprocess.run([DEMUR, *TABLE], preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, recorded(threads)) == (3, 0)
    assert "name another folder in TMPDIR" in done.stderr


def test_a_dry_run_writes_nothing(threads):
    result = demur(*JUDGED, "--dry-run", "--json").json()
    assert (result["decisions"], result["first"]["output"]) == (6, {"verdicts": {"1": "skip"}})
    assert "Retries double my bill" in demur(*JUDGED, "--dry-run").stdout
    assert recorded(threads) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("import", "thread", "log.csv"), "thread"),
        (("import", "threads", "lost.csv"), "lost.csv: No such file"),
        (("import", "threads", "log.csv"), "--input COLUMN"),
        (("import", "threads", "log.csv", "--input", "title"), "--verdict COLUMN"),
        ((*TABLE, "--map", "yes"), "write it as VALUE=VERDICT"),
        ((*TABLE, "--encoding", "klingon"), "klingon is unknown"),
        ((*JUDGED, "--map", "ignored=skip"), "may only have had no time"),
    ],
)
def test_bad_usage_is_explained(threads, arguments, message):
    assert message in demur(*arguments, code=2).stderr


def test_a_column_may_have_a_comma_in_its_name(threads):
    Path("log.csv").write_text('id,title,"body, short",model\n1,A,B,skip\n')
    demur(*TABLE, "--input", r"body\, short")
    assert threads.decision("1")["input"]["items"] == [{"id": "1", "title": "A", "body, short": "B"}]


def test_values_in_messages_cannot_steer_the_terminal(threads):
    Path("log.csv").write_text("id,title,model\n1,A,skip\n2,B,\x1b[2J\x9b\u202e\n")
    assert not {"\x1b", "\x9b", "\u202e"} & set(demur(*TABLE).stdout)


def test_native_decisions_come_from_the_standard_input_with_their_times(threads):
    times = ["2026-03-29T01:30:00Z", "2026-03-29T07:00:00+05:30", "2026-03-29 03:30:00+0200"]
    decision = {"input": {"items": [{"id": 1}]}, "output": {"prose": "Quiet day."}}
    log = json_lines({"id": index, "at": at, **decision} for index, at in enumerate(times))
    assert "3 prose_only" in demur("import", "threads", "-", input=log).stdout
    assert {threads.decision(str(index))["at"] for index in range(3)} == {times[0]}


@pytest.mark.system
def test_a_terminal_shows_progress(threads):
    long_log(600)
    screen, code = pexpect.run(" ".join([DEMUR, *TABLE]), withexitstatus=True, encoding="utf-8", timeout=120)
    assert code == 0
    assert "250/600" in screen
    assert "600/600" in screen


@pytest.mark.system
def test_over_http_labels_need_a_key_that_may_answer(threads):
    with Served() as server:
        record = ("--url", server.url, "--key", server.key("record", "job"))
        assert "needs an admin key" in demur(*JUDGED, *record, code=2).stderr
        assert recorded(threads) == 0
        demur(*TABLE, *record)
        demur(*JUDGED, "--url", server.url, "--key", server.key("admin", "root"))
    assert (recorded(threads), expectations(threads)) == (6, ["comment"])


# The command, which says so after it records each batch, and waits for a line before it sends the answers.
PAUSING_COMMAND = """
import signal, sys
from demur import Feature
from demur_cli.main import main

def record_and_pause(feature, bodies, record=Feature.record_encoded):
    results = record(feature, bodies)
    print("paused", flush=True)
    sys.stdin.readline()
    return results

signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts without it
Feature.record_encoded = record_and_pause
main()
"""


def start_pausing_import():
    long_log(LONG)
    command = [sys.executable, "-c", PAUSING_COMMAND, *JUDGED, "--json"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True)


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.system
def test_an_import_that_was_ended_is_finished_by_running_it_again(threads, end):
    with start_pausing_import() as process:
        assert process.stdout.readline() == "paused\n"
        process.send_signal(end)
        assert "Traceback" not in process.communicate()[1]
    stored = recorded(threads)
    assert 0 < stored < LONG
    result = demur(*JUDGED, "--json").json()
    assert (result["repeats"], recorded(threads), threads.case_summary()["agreed"]) == (stored, LONG, LONG)


@pytest.mark.system
def test_live_traffic_goes_on_beside_a_large_import(threads):
    with Served() as server, Client(server.url, key=server.key("admin", "root")) as client:
        live, seen = declare(client, "live"), []
        with start_pausing_import() as process:
            while (printed := process.stdout.readline()) == "paused\n":
                id = f"d{len(seen)}"
                live.record(id=id, input={"items": [{"id": id}]}, output={"verdicts": {id: "skip"}})
                seen.append(recorded(threads))
                print(file=process.stdin, flush=True)
                live.answer(id, id, "disagreed", expected="comment")  # while the import writes too
            assert json.loads(printed + process.stdout.read())["new"] == LONG
        assert live.case_summary()["in_force"] == len(seen)
    # Live writes were acknowledged at several points of the import, and did not wait for its end.
    assert len(set(seen) - {LONG}) > 2


def test_the_next_step_is_advice_that_reaches_the_same_store():
    Path("log.csv").write_text(LOG)
    with Client("sqlite:///other.db") as client:
        declare(client)
    done = demur(*JUDGED, "--url", "sqlite:///other.db")
    assert "Next: demur export threads cases.jsonl --url sqlite:///other.db" in done.stderr
    assert "Next" not in done.stdout


def test_a_log_that_is_refused_whole_claims_to_have_kept_nothing(threads):
    demur(*TABLE)
    Path("log.csv").write_text("id,title,model\n1,Another run,skip\n")
    done = demur(*TABLE, code=2)
    assert done.stdout == "Imported 0 decisions into threads, from 1 row.\n"
    assert "refused 1 entry." in done.stderr


def test_a_confidence_out_of_a_hundred(threads):
    Path("log.csv").write_text("id,title,model,p\n1,Retries,skip,85\n2,Desk,skip,1\n3,Evals,skip,40%\n")
    flags = (*TABLE, "--confidence", "p")
    assert "--confidence-out-of 100" in demur(*flags, code=2).stderr
    assert "not between 0 and 10." in demur(*flags, "--confidence-out-of", "10", code=2).stderr
    assert "needs a column" in demur(*TABLE, "--confidence-out-of", "100", code=2).stderr
    demur(*flags, "--confidence-out-of", "100")
    confidences = [threads.decision(id)["output"]["verdicts"][id]["confidence"] for id in "123"]
    assert confidences == [0.85, 0.01, 0.4]


@pytest.mark.system
def test_a_raised_decision_limit_lets_a_longer_row_in(threads):
    title = "x" * (70 << 20)
    Path("log.csv").write_text(f"id,title,model\n1,{title},skip\n")
    refusal = demur(*TABLE, code=2, process=True).stderr
    assert "longer than 64 MiB" in refusal and "raise DEMUR_MAX_DECISION_MIB" in refusal
    demur(*TABLE, env={"DEMUR_MAX_DECISION_MIB": "71"}, process=True)
    assert len(threads.decision("1")["input"]["items"][0]["title"]) == len(title)
