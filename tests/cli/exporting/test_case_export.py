"""Bringing a case file up to date with a stream of lines."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from demur import InputError, UnavailableError
from demur.domain.case import text_digest, withdrawal
from demur.files.case_file import read_cases
from demur_cli.exporting.case_export import export_cases
from demur_cli.exporting.summary import Export
from support.case_lines import text_case
from support.logs import case_line, json_lines, lines_of

PATH = Path("cases.jsonl")
A, B, C = case_line("a secret"), case_line("b"), case_line("c", "comment", "skip")


def export(*lines, path=PATH, **options):
    result = Export(**options)
    export_cases(Path(path), lambda: lines, result)
    return result


def in_force():
    return [case.line for case in read_cases(PATH)]


def files():
    return sorted(path.name for path in Path().iterdir())


def test_it_adds_what_is_new_and_then_touches_nothing():
    export(A)
    before = PATH.read_bytes()
    result = export(A, B, C)
    assert (result.added, result.in_force) == ({"skip → comment": 1, "comment → skip": 1}, 3)
    assert PATH.read_bytes().startswith(before)
    status = PATH.stat()
    assert not export(A, B, C).added
    assert (PATH.stat().st_ino, PATH.stat().st_mtime_ns) == (status.st_ino, status.st_mtime_ns)
    assert (lines_of(PATH), files()) == ([A, B, C], ["cases.jsonl"])


def test_it_withdraws_what_the_store_withdrew_and_never_what_is_absent():
    export(A, B)
    gone = withdrawal(A["id"], "retracted")
    assert export(gone, withdrawal(C["id"], "contested")).withdrawn == {"retracted": 1}
    export(gone)
    assert lines_of(PATH) == [A, B, gone]
    export(A)
    assert in_force() == [B, A]


@pytest.mark.parametrize("why", ["expired", "renamed", "merged"])
def test_a_case_that_the_store_withdrew_can_return(why):
    for line in (A, withdrawal(A["id"], why), A):
        export(line)
    assert in_force() == [A]


def test_a_withdrawal_by_hand_stands():
    PATH.write_text(json_lines([A, withdrawal(A["id"], "the forum has closed")]))
    assert export(A).withdrawn_by_hand == 1
    assert in_force() == []


def test_a_confirmation_or_a_note_arrives_and_a_note_that_only_the_file_has_stays():
    export({**A, "unconfirmed": True}, B, {**C, "note": "by hand"})
    noted = {**B, "note": "why", "note_digest": text_digest("why")}
    assert export(A, noted, C).updated == 2
    assert in_force() == [A, noted, {**C, "note": "by hand"}]


def test_lines_written_by_hand_stay_as_they_are():
    by_hand = {key: A[key] for key in ("verdicts", "input", "checks")}
    before = "\ufeff" + json.dumps(by_hand) + "\r\n\r\n" + json.dumps(B)
    PATH.write_bytes(before.encode())
    export(C)
    assert PATH.read_bytes() == f"{before}\r\n{json.dumps(C, separators=(',', ':'))}\r\n".encode()


def test_a_file_in_utf_16_becomes_utf_8():
    PATH.write_text(json_lines([A]), "utf-16")
    export(B)
    assert lines_of(PATH) == [A, B]


@pytest.mark.parametrize("content", ["# Notes\n", "title,model", '{"name": "app"}', '{"name": "ap', "[1]\n"])
def test_another_kind_of_file_is_left_alone(content):
    PATH.write_text(content)
    with pytest.raises(InputError, match=r"line 1"):
        export(A)
    assert (PATH.read_text(), files()) == (content, ["cases.jsonl"])


def test_it_writes_through_a_link_and_keeps_the_mode():
    export(A, path="new/folder/real.jsonl")
    PATH.symlink_to("new/folder/real.jsonl")
    PATH.chmod(0o640)
    export(B)
    assert (PATH.is_symlink(), PATH.stat().st_mode & 0o777, in_force()) == (True, 0o640, [A, B])


def test_a_folder_is_refused():
    PATH.mkdir()
    with pytest.raises(InputError, match=r"not a file"):
        export(A)


@pytest.mark.parametrize("fields", [{"why": "erased"}, {"why": "retracted", "redacted": True}])
@pytest.mark.parametrize("withdrawn_before", [False, True])
def test_an_erasure_replaces_every_line_of_the_case(fields, withdrawn_before):
    export({**A, "unconfirmed": True}, B)
    export(A, B)
    if withdrawn_before:
        export(withdrawal(A["id"], "retracted"))
    erasure = {"format": 1, "withdraws": A["id"], **fields}
    assert export(C, erasure).erased == 1
    assert "secret" not in PATH.read_text()
    assert lines_of(PATH)[:2] == [withdrawal(A["id"], "erased"), B]
    assert in_force() == [B, C]
    after = PATH.read_bytes()
    assert (export(C, erasure).erased, PATH.read_bytes()) == (0, after)


def test_a_case_that_outlives_an_erasure_loses_only_the_erased_text():
    export({**A, "note": "first viewer"}, B)
    for note, gone in (("second viewer", "first viewer"), (None, "second viewer")):
        now = {**A, "note": note, "redacted": True}
        assert export(now, B).erased == 1
        assert gone not in PATH.read_text()
        assert in_force() == [B, now]
        after = PATH.read_bytes()
        assert (export(now, B).erased, PATH.read_bytes()) == (0, after)


@pytest.mark.parametrize("last", ['{"note": "half of my\n', json.dumps({**B, "checks": [{"op": "newer"}]})])
def test_a_line_that_cannot_be_read_is_named_and_left_as_it_is(last):
    PATH.write_text(json_lines([A]) + last)
    with pytest.raises(InputError, match="line 2"):
        export(C)
    assert PATH.read_text() == json_lines([A]) + last


def test_a_stream_that_breaks_changes_nothing():
    def fetch():
        yield B
        raise UnavailableError("The connection was lost.")

    export(A)
    with pytest.raises(UnavailableError):
        export_cases(PATH, fetch)
    assert (lines_of(PATH), files()) == ([A], ["cases.jsonl"])


def test_an_edit_made_during_the_export_is_not_overwritten():
    def fetch():
        PATH.write_text(json_lines([A, C]))
        yield B

    export(A)
    with pytest.raises(UnavailableError, match=r"changed cases.jsonl during the export"):
        export_cases(PATH, fetch)
    assert lines_of(PATH) == [A, C]


LONG = [case_line(f"{number} " * 2000) for number in range(20)]
PRELUDE = """
import json, os, resource, signal, sys
from pathlib import Path
from demur import UnavailableError
from demur_cli.exporting.case_export import export_cases
lines = json.loads(sys.stdin.readline())
"""


def start(code, lines):
    """Run `code` in another process, where `lines` holds the lines."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-c", PRELUDE + code], **pipes)
    print(json.dumps(lines), file=process.stdin, flush=True)
    return process


@pytest.mark.parametrize("erasing", [False, True])
def test_an_export_killed_while_it_writes_loses_nothing_and_leaves_no_text_behind(erasing):
    export(A, *LONG[:10])
    before = PATH.read_bytes()
    lines, remaining = LONG, [A, *LONG]
    if erasing:
        lines, remaining = [*LONG, withdrawal(A["id"], "erased")], LONG
    # The system kills the process at the write that passes the limit, half-way through the new lines.
    code = f"""
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) * 2},) * 2)
export_cases(Path("cases.jsonl"), lambda: lines)
"""
    with start(code, lines) as process:
        assert process.wait() == -signal.SIGXFSZ
    assert PATH.read_bytes() == before
    assert any(name.endswith(".tmp") for name in files())
    export(*lines)
    assert (in_force(), files()) == (remaining, ["cases.jsonl"])


@pytest.mark.parametrize("room", [0.1, 2])  # too little for the new lines, and too little for the whole file
def test_a_full_disk_loses_nothing(room):
    export(*LONG[:10])
    before = PATH.read_bytes()
    code = f"""
resource.setrlimit(resource.RLIMIT_FSIZE, ({int(len(before) * room)},) * 2)
try:
    export_cases(Path("cases.jsonl"), lambda: lines)
except UnavailableError as error:
    print(error)
"""
    with start(code, LONG) as process:
        assert "Nothing in it was changed. Free some space" in process.stdout.read()
    assert (PATH.read_bytes(), files()) == (before, ["cases.jsonl"])


def test_a_second_export_waits_for_the_first_and_only_then_asks_the_store():
    code = """
def fetch():
    print("fetching", flush=True)
    sys.stdin.readline()
    return lines
export_cases(Path("cases.jsonl"), fetch, on_busy=lambda: print("waiting", flush=True))
"""
    with start(code, [A, B]) as first:
        assert first.stdout.readline() == "fetching\n"
        with start(code, [B, C]) as second:
            assert second.stdout.readline() == "waiting\n"
            first.stdin.close()
            assert second.stdout.readline() == "fetching\n"
            assert lines_of(PATH) == [A, B]
    assert (lines_of(PATH), files()) == ([A, B, C], ["cases.jsonl"])


BILLS = [case_line(f"Why is my bill so high this month, take {number}") for number in range(6)]
CRASH, LOGIN = case_line("The app crashes when it starts"), case_line("无法登录账户")


def test_per_direction_takes_the_most_varied_and_counts_the_rest():
    pins = [case_line(f"pin {number}", "skip", "skip", shape="ordinary") for number in range(4)]
    result = export(*BILLS, CRASH, C, *pins, LOGIN, per_direction=3)
    assert in_force() == [BILLS[0], CRASH, C, *pins, LOGIN]
    assert (result.left_out, result.in_force) == ({"skip → comment": 5}, 8)


def test_per_direction_avoids_what_the_file_has_and_prefers_another_domain():
    export(BILLS[0])
    export(*BILLS, CRASH, per_direction=1)
    assert in_force() == [BILLS[0], CRASH]
    elsewhere = case_line("Why is my bill so high", domain="shop")
    export(*BILLS, LOGIN, elsewhere, per_direction=1)
    assert in_force()[-1] == elsewhere


def test_per_direction_varies_texts_whose_items_are_alike():
    def reply(context, phrase, prose):
        line = text_case({"context": context, "items": [{"id": "1"}]}, {"op": "must", "any": [phrase]})
        return {**line, "recorded": {"prose": prose}}

    refunds = [reply(number, "5 days", "Refunds take a month.") for number in range(3)]
    password = reply(3, "reset link", "Call us for your password.")
    assert export(*refunds, password, per_direction=2).left_out == {"must say": 2}
    assert in_force() == [refunds[0], password]


def test_a_cut_last_line_is_written_again_or_moved_aside():
    export(A, B)
    whole = PATH.read_bytes()
    PATH.write_bytes(whole[:-30])
    export(A, B)
    assert PATH.read_bytes() == whole
    assert not Path("cases.jsonl.cut").exists()

    PATH.write_bytes(whole + b'{"input": {"items": [{"id": "by hand')
    export(A, B)
    assert PATH.read_bytes() == whole
    assert Path("cases.jsonl.cut").read_text() == '{"input": {"items": [{"id": "by hand\n'
