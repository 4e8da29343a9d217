"""`demur export`, against a real store."""

import csv
import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from demur import Client
from demur.files.case_file import read_cases
from demur_cli.commands import export as export_command
from support.command import DEMUR, demur
from support.logs import declare, json_lines, lines_of
from support.server import Served

PATH = Path("cases.jsonl")


@pytest.fixture
def threads():
    with Client() as client:
        yield declare(client)


def export(*flags, path=PATH, code=0):
    return demur("export", "threads", path, *flags, code=code)


def record(feature, id, verdict="skip", title=None, **fields):
    input = {"items": [{"id": "t", "title": title or f"Thread {id}"}]}
    feature.record(id=id, input=input, output={"verdicts": {"t": verdict}}, **fields)


def disagree(feature, id, verdict="skip", expected="comment", **fields):
    record(feature, id, verdict, **fields)
    feature.answer(id, "t", "disagreed", expected=expected)


def report(feature, id, viewer, note=None):
    """Disagree as a viewer, through the widget's route."""
    body = {"item": "t", "answer": "disagreed", "expected": "comment", "note": note}
    ticket = feature.ticket(id, viewer=viewer, show_hidden=True)
    reply = (
        feature.client.wsgi_app().test_client().post("/widget/v1/answers", json={"ticket": ticket, **body})
    )
    assert reply.status_code == 200


def expectations():
    """List the verdict that each case in force expects."""
    return [case.checks[0]["is"] for case in read_cases(PATH)]


def test_it_says_what_it_added_and_what_it_held_back(threads):
    for id in "ab":
        disagree(threads, id)
    disagree(threads, "c", "comment", "skip")
    for id in ("reported", "contested", "deferred"):
        record(threads, id)
    report(threads, "reported", "u1")
    threads.answer("contested", "t", "disagreed", expected="comment")
    threads.answer("contested", "t", "disagreed", expected="upvote", reviewer="bo")
    threads.answer("contested", "t", reviewer="cy")
    threads.answer("deferred", "t")
    printed = export().stdout
    assert printed.startswith(
        "Added 3 cases to cases.jsonl:\n  skip → comment: 2\n  comment → skip: 1\nHeld back"
    )
    assert "1 report by viewers. Add --unconfirmed, or confirm with: demur review threads" in printed
    assert "1 item on which reviewers differ: demur review threads --contested" in printed
    assert export("--json").json()["no_case"]["deferred"] == 1
    assert expectations() == ["comment", "comment", "skip"]


def test_only_the_corrected_answer_applies(threads):
    disagree(threads, "a")
    export()
    before = PATH.read_bytes()
    threads.answer("a", "t", "disagreed", expected="upvote")
    assert "Withdrew 1 case:\n  answer changed: 1" in export().stdout
    assert (expectations(), PATH.read_bytes()[: len(before)]) == (["upvote"], before)
    threads.answer("a", "t", "agreed")
    export()
    assert expectations() == []


def test_a_case_comes_back_whichever_way_the_store_withdrew_it(threads):
    disagree(threads, "a")
    for end in (
        lambda: threads.retract("a", "t"),
        lambda: threads.answer("a", "t", "agreed", reviewer="bo"),
        lambda: threads.answer("a", "t", "agreed", reviewer="bo", ruling=True),
    ):
        export()
        assert expectations() == ["comment"]
        end()
        export()
        assert expectations() == []
        threads.retract("a", "t", reviewer="bo")
        threads.answer("a", "t", "disagreed", expected="comment")
    export()
    assert expectations() == ["comment"]


def test_a_wrong_database_loses_nothing(threads):
    disagree(threads, "a")
    export()
    before = PATH.read_bytes()
    with Client("sqlite:///other.db") as other:
        declare(other)
    export("--url", "sqlite:///other.db")
    assert PATH.read_bytes() == before


def test_reports_are_exported_only_when_asked_for_and_follow_the_reviewer(threads):
    for id in "ab":
        record(threads, id)
        report(threads, id, "u1")
    assert export("--json").json()["held_back"]["unconfirmed"] == 2
    assert lines_of(PATH) == []
    export("--unconfirmed")
    assert [line["unconfirmed"] for line in lines_of(PATH)] == [True, True]
    threads.answer("a", "t", "disagreed", expected="comment")
    threads.answer("b", "t", "agreed")
    export()
    (case,) = read_cases(PATH)
    assert (case.items["t"]["title"], "unconfirmed" in case.line) == ("Thread a", False)


def test_an_erasure_reaches_the_file_with_a_warning(threads):
    disagree(threads, "a", title="A secret", subject="u1")
    disagree(threads, "b", title="An older secret", subject="u1")
    disagree(threads, "c", subject="u2")
    export()
    export("--format", "csv", path="cases.csv")
    threads.retract("b", "t")
    export()
    threads.client.erase("u1")
    assert "git history and backups still hold it" in export().stderr
    assert export().stderr == ""
    export("--format", "csv", path="cases.csv")
    assert "secret" not in PATH.read_text() + Path("cases.csv").read_text("utf-8")
    assert [line.get("why") for line in lines_of(PATH)[:3]] == ["erased", "erased", None]


@pytest.mark.parametrize("confirmed", [True, False])
def test_an_erased_note_leaves_a_case_that_others_keep(threads, confirmed):
    record(threads, "a")
    report(threads, "a", "u1", "a secret")
    report(threads, "a", "u2")
    if confirmed:
        threads.answer("a", "t", "disagreed", expected="comment")
    export("--unconfirmed")
    assert "secret" in PATH.read_text()
    threads.client.erase("u1")
    export()
    assert "secret" not in PATH.read_text()
    assert expectations() == ["comment"] * confirmed


def test_per_direction_says_what_it_left_and_a_later_export_takes_it(threads):
    for id in "abcde":
        disagree(threads, id)
    disagree(threads, "f", "comment", "skip")
    printed = export("--per-direction", 2).stdout
    assert "Left 3 cases in the store, because of --per-direction:\n  skip → comment: 3" in printed
    assert expectations() == ["comment", "comment", "skip"]
    assert export("--json").json()["added"] == 3


ODD = [
    *('{"a":1}', {"a": 1}, "007", 0, False, "", [], None, 10**30, 1.0, {"z": 1, "a": 2}),
    *("¿Añadir? 信息安全 👩‍💻", "one\u2028line\x85\u2029", "cut \ud83d", "nul \0", "=1+1", " =1+1", "@x"),
]


@pytest.mark.system
@pytest.mark.parametrize("store", ["sqlite", "postgresql over http"])
def test_odd_values_go_from_a_log_to_a_case_unchanged_in_any_locale(threads, store, request):
    rows = [
        {"n": index, "title": value, "model": "skip", "human": "comment"} for index, value in enumerate(ODD)
    ]
    Path("log.jsonl").write_text(json_lines(rows))
    flags = ("--input", "n,title", "--verdict", "model", "--judgement", "human")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with ExitStack() as stack:
        if store != "sqlite":
            with Client(url := request.getfixturevalue("postgres_url")) as client:
                declare(client)
            server = stack.enter_context(Served(url))
            locale |= {"DEMUR_URL": server.url, "DEMUR_KEY": server.key("admin", "root")}
        demur("import", "threads", "log.jsonl", *flags, env=locale, process=True)
        demur("export", "threads", PATH, env=locale, process=True)
    titles = [line["input"]["items"][0]["title"] for line in lines_of(PATH)]
    assert json.dumps(titles) == json.dumps(ODD)


@pytest.mark.system
def test_exports_at_once_write_each_case_once(threads):
    for number in range(10):
        disagree(threads, str(number))
    command = [DEMUR, "export", "threads", PATH, "--json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(json.loads(process.communicate()[0])["added"] for process in processes) == [0, 0, 10]
    assert len(lines_of(PATH)) == len(read_cases(PATH)) == 10


def test_another_format_gets_the_cases_in_force_from_the_store_or_from_a_file(threads):
    disagree(threads, "a", title="=1+1")
    disagree(threads, "b")
    export()
    threads.retract("b", "t")
    export()
    export("--format", "csv", path="store.csv")
    demur("export", "file.csv", "--format", "csv", "--from", PATH, "--url", "sqlite:///none.db")
    assert Path("store.csv").read_bytes() == Path("file.csv").read_bytes()
    assert not Path("none.db").exists()
    with Path("file.csv").open(encoding="utf-8-sig", newline="") as file:
        _, row = csv.reader(file)
    assert "'=1+1" in row


def test_the_function_reaches_the_other_tool_s_adapter(threads):
    for id in "abc":
        disagree(threads, id)
    result = export(
        "--format=inspect", "--run=app:judge", "--per-direction=2", "--json", path="gate.jsonl"
    ).json()
    assert (result["added"], result["held_back"]["per_direction"]) == (2, {"skip → comment": 1})
    assert any("app:judge" in Path(file).read_text("utf-8") for file in result["files"][1:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("threads",), "Name the feature and the file"),
        (("thread", "new.jsonl"), "thread"),
        (("threads", "-"), "Name the feature and the file"),
        (("threads", "new.csv"), "Add --format csv"),
        (("threads", "new.jsonl", "--run", "app:judge"), "Add --format"),
        (("threads", "new.jsonl", "--per-direction", "0"), "--per-direction"),
        (("threads", "demur.db"), "demur.db, line 1"),
        (("threads", PATH, "--format", "inspect"), "is a case file"),
        (("other", "new.csv", "--format", "csv", "--from", PATH), "Use one of: threads"),
        (("new.csv", "--format", "csv", "--from", "lost.jsonl"), "Cannot read lost.jsonl"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(threads, arguments, message):
    disagree(threads, "a")
    export()
    before = PATH.read_bytes()
    assert message in demur("export", *arguments, code=2).stderr
    assert (PATH.read_bytes(), list(Path().glob("new.*"))) == (before, [])


def test_the_next_step_is_advice_and_no_result(threads):
    assert "Next: demur review threads" in export().stderr
    disagree(threads, "1")
    done = export()
    assert "Next: demur check cases.jsonl" in done.stderr and "demur check" not in done.stdout


def test_forgetting_the_format_of_an_earlier_spreadsheet_names_the_flag(threads):
    disagree(threads, "1")
    export("--format", "csv", path="cases.csv")
    assert "Add --format csv" in export(path="cases.csv", code=2).stderr


@pytest.mark.parametrize("format", ["demur", "inspect"])
def test_a_file_that_nears_git_s_limit_gets_a_warning(threads, monkeypatch, format):
    monkeypatch.setattr(export_command, "LARGE_FILE_BYTES", 15_000)
    disagree(threads, "a", title="a" * 10_000)
    assert "Warning" not in export("--format", format).stderr
    disagree(threads, "b", title="b" * 10_000)
    warning = export("--format", format).stderr
    assert "GitHub refuses a file over 100 MiB" in warning
    assert "--per-direction" in warning


def test_an_edited_note_reaches_the_file_once(threads):
    record(threads, "a")
    for note in ("It asks.", "It asks how.", "It asks."):
        threads.answer("a", "t", "disagreed", expected="comment", note=note)
        export()
        export()
        assert [case.note for case in read_cases(PATH)] == [note]
    assert len(lines_of(PATH)) == 3


def titles(path=PATH):
    return [case.title for case in read_cases(path)]


def test_an_export_of_one_domain_leaves_the_cases_of_others_as_they_are(threads):
    for id in ("a1", "a2", "b1", "b2"):
        disagree(threads, id, title=id, domain=id[0])
    export()
    before = PATH.read_bytes()
    for domain in "ab":
        disagree(threads, f"{domain}3", title=f"{domain}3", domain=domain)
        threads.retract(f"{domain}1", "t")
        threads.answer(f"{domain}2", "t", "disagreed", expected="comment", note=f"Note of {domain}")

    done = export("--domain", "a", "--json").json()
    assert (done["added"], done["updated"], done["withdrawn"], done["in_force"]) == (1, 1, 1, 4)
    assert titles() == ["a2", "b1", "b2", "a3"]
    assert PATH.read_bytes().startswith(before)
    assert "Note of b" not in PATH.read_text()

    export("--domain", "b", path="b.jsonl")
    assert titles("b.jsonl") == ["b2", "b3"]
    assert export("--domain", "b", "--format", "csv", "--json", path="b.csv").json()["added"] == 2
    assert "a2" not in [row[4] for row in csv.reader(Path("b.csv").read_text("utf-8").splitlines())]


def test_a_mistyped_domain_is_named(threads):
    disagree(threads, "a", domain="shop")
    warning = 'No case has the domain "shp". There are cases of "shop".'
    assert warning in export("--domain", "shp").stderr
    assert warning in export("--domain", "shp", "--format", "csv", path="cases.csv", code=2).stderr


def test_an_erasure_reaches_every_domain_whichever_is_exported(threads):
    disagree(threads, "a", title="Kept", domain="a")
    disagree(threads, "b", title="A secret", domain="b", subject="u1")
    record(threads, "c", title="Outlives", domain="b")
    report(threads, "c", "u1", "a secret note")
    threads.answer("c", "t", "disagreed", expected="comment")
    export()
    assert PATH.read_text().count("secret") == 2
    threads.client.erase("u1")
    assert export("--domain", "a", "--json").json()["in_force"] == 2
    assert "secret" not in PATH.read_text()
    assert titles() == ["Kept", "Outlives"]


def test_a_case_that_an_erasure_leaves_to_another_domain_leaves_this_domain_s_file(threads):
    for domain in "ab":
        record(threads, domain, title="The same", domain=domain, subject=f"user of {domain}")
        threads.answer(
            domain, "t", "disagreed", expected="comment", note=f"Note of {domain}", reviewer=domain
        )
    export("--domain", "a")
    assert titles() == ["The same"]
    threads.client.erase("user of a")
    assert export("--domain", "a", "--json").json()["in_force"] == 0
    assert "Note of" not in PATH.read_text()


def test_a_case_with_a_credential_is_held_back_unless_it_is_asked_for(threads):
    input = {"items": [{"id": "t", "title": "Two words"}], "context": {"settings": {"api_key": "sk-123"}}}
    threads.record(input, {"verdicts": {"t": "skip"}}, id="old")
    threads.answer("old", "t", "disagreed", expected="comment")
    assert "1 case with a credential in the input, at context.settings.api_key" in export().stderr
    assert "sk-123" not in PATH.read_text()
    assert "--with-credentials" in demur("export", "threads", "t.csv", "--format", "csv", code=2).stderr
    assert not Path("t.csv").exists()
    assert export("--with-credentials", "--json").json()["added"] == 1


def test_it_says_why_an_input_of_ids_alone_is_unsound(threads):
    threads.record({"items": [{"id": "t", "ticket_id": 7}]}, {"verdicts": {"t": "skip"}}, id="bare")
    threads.answer("bare", "t", "disagreed", expected="comment")
    warning = export().stderr
    assert "1 case is unsound" in warning
    assert "demur.keep" in warning
    assert export("--json").json()["unsound"] == 1
