"""Drafts: a file is replaced whole or not at all, and no draft outlives the next writer."""

import errno
import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from demur.files import atomic
from demur.files.atomic import draft_folder, draft_prefix, hold_lock, publish, replacing, sweep_drafts_of

PATH = Path("out.txt")
WRITERS = {
    "file": "with replacing(path) as file:\n    file.write(b'theirs'); file.flush(); pause()",
    "folder": """
with draft_folder(Path(), draft_prefix(path)) as folder:
    (folder / "draft").write_text("theirs"); pause(); publish(folder / "draft", path)
""",
}
PRELUDE = """
import sys
from pathlib import Path
from demur.files.atomic import *
path = Path("out.txt")
def pause():
    print("paused", flush=True)
    sys.stdin.readline()
"""


def names():
    return sorted(path.name for path in Path().iterdir())


def write(text):
    with replacing(PATH) as file:
        file.write(text.encode())


@contextmanager
def paused_writer(kind):
    """Start another process, which stops with its draft half done until its stdin is closed."""
    command = [sys.executable, "-c", PRELUDE + WRITERS[kind]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


def test_an_interruption_leaves_the_old_file_and_no_draft():
    write("old")
    with pytest.raises(KeyboardInterrupt), replacing(PATH) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), draft_folder(Path(), draft_prefix(PATH)) as folder:
        (folder / "draft").write_text("new")
        raise KeyboardInterrupt
    assert (PATH.read_text(), names()) == ("old", ["out.txt"])


@pytest.mark.parametrize("kind", WRITERS)
def test_the_next_writer_removes_a_killed_process_s_draft(kind):
    with paused_writer(kind) as process:
        process.kill()
    assert any(name.endswith(".tmp") for name in names())
    write("ours")
    assert names() == ["out.txt"]


@pytest.mark.parametrize("kind", WRITERS)
def test_a_live_process_s_draft_is_left_alone(kind):
    with paused_writer(kind) as process:
        write("ours")
    assert (process.returncode, PATH.read_text(), names()) == (0, "theirs", ["out.txt"])


def test_a_sweep_takes_only_the_drafts_of_its_own_file():
    others = [".other.txt.0123abcd.tmp", ".out.txt.notes.tmp", ".out.txt.swp"]
    for name in [*others, ".out.txt.0123abcd.tmp", ".out.txt.4567abcd.tmp.lock"]:
        Path(name).touch()
    sweep_drafts_of(PATH)
    assert names() == others


def test_a_failed_replace_names_the_user_s_file(monkeypatch):
    def refuse_as_windows_does_over_an_open_file(draft, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(draft), None, str(target))

    write("old")
    monkeypatch.setattr(Path, "replace", refuse_as_windows_does_over_an_open_file)
    with pytest.raises(PermissionError, match=r"Access is denied: 'out\.txt'$"):
        write("new")
    with draft_folder(Path(), draft_prefix(PATH)) as folder:
        (folder / "draft").touch()
        with pytest.raises(PermissionError, match=r"Access is denied: 'out\.txt'$"):
            publish(folder / "draft", PATH)
    assert (PATH.read_text(), names()) == ("old", ["out.txt"])


def test_a_missing_folder_is_not_made_and_the_error_names_the_user_s_file():
    with pytest.raises(FileNotFoundError, match=r"'lost/out\.txt'$"), replacing(Path("lost/out.txt")):
        pass
    assert names() == []


@pytest.mark.parametrize(("supported", "expected"), [(True, ["full"]), (False, ["full", "plain"])])
def test_on_macos_a_sync_asks_the_drive_to_empty_its_cache(monkeypatch, supported, expected):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    with PATH.open("wb") as file:
        atomic.sync(file.fileno())
    assert calls == expected


def test_a_pipe_is_never_replaced():
    os.mkfifo(PATH)
    with pytest.raises(OSError, match=r"a device or a pipe.*out.txt"), replacing(PATH):
        pass
    assert PATH.is_fifo()


def test_a_lock_file_that_cannot_be_made_is_an_error():
    Path("lock").symlink_to("missing/lock")
    with pytest.raises(OSError, match="lock"), hold_lock(Path("lock")):
        pass
