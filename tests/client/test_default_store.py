"""The store that a client without a URL gets, and a client in a worker process."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from demur import Client
from support.api import THREADS, decision, rows

RECORD = f"""
import demur, unittest

def record():
    client = demur.Client()
    client.feature("threads", **{THREADS!r}).record(**{decision()!r})
    print(client.store_id)
"""
TESTS = (
    RECORD
    + """
class Test(unittest.TestCase):
    def test(self):
        record()

if __name__ == "__main__":
    unittest.main()
"""
)


def run(*arguments):
    """Run Python as a user would: without a URL, and not from within this test run."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST", "DEMUR_URL"))}
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, check=True)


def test_under_pytest_it_is_a_temporary_one(monkeypatch):
    monkeypatch.delenv("DEMUR_URL")
    with Client() as client, Client() as other:
        client.feature("threads", **THREADS)
        assert other.feature("threads").describe()
    assert list(Path().iterdir()) == []


@pytest.mark.system
@pytest.mark.parametrize("arguments", [["-m", "unittest"], ["test_app.py"]])
def test_under_unittest_it_is_a_temporary_one_that_goes_with_the_run(arguments):
    Path("test_app.py").write_text(TESTS)
    finished = run("-B", *arguments)
    assert not Path(finished.stdout.strip()).parent.exists()
    assert list(Path().iterdir()) == [Path("test_app.py")]
    assert "new store" not in finished.stderr


@pytest.mark.system
def test_a_program_says_once_where_it_has_made_its_store():
    first, second = (run("-c", RECORD + "record()") for _ in range(2))
    assert str(Path("demur.db").absolute()) in first.stderr
    assert "out of git" in first.stderr
    assert second.stderr == ""


def test_a_feature_that_has_been_used_pickles_and_keeps_its_store(threads, monkeypatch):
    threads.recorded(lambda input: {"error": "timeout"})(decision()["input"])
    pickled = pickle.dumps(threads)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    copy = pickle.loads(pickled)
    with copy.client:
        copy.record(**decision())
    assert rows("sqlite:///../demur.db", "SELECT version FROM decisions") == [(1,), (1,)]
