"""A program written against release 0.1.0 keeps working, and the spool that it left is still sent."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from demur import Client
from demur.client import FeatureOptions
from demur.client.feature import AnswerDetails, QueueOptions
from demur_cli.review_ui.run import ReviewQuery
from support.api import THREADS
from support.shared import ROOT, missing

RELEASE = "ef2e954"
RELEASED_SPOOL = Path(__file__).parent / "0.1.0" / "spool-5b4fc19edc7639f5.db"
SOURCE_FOLDERS = ("server", "cli_prompt", "web_widget")
# The callables whose keyword arguments are listed in a type.
TYPED_OPTIONS = {
    "demur.Client.feature": FeatureOptions,
    "demur.Feature.answer": AnswerDetails,
    "demur.Feature.queue": QueueOptions,
    "demur_cli.review": ReviewQuery,
}

# An invented product. It uses every method of the release's client.
PROGRAM = """
import asyncio, demur

client = demur.Client()
threads = client.feature("threads", verdicts=["comment", "skip"], hidden=["skip"], rule="Comment if able.")
input = {"items": [{"id": "t1", "title": "Retries"}, {"id": "t2", "title": "Thanks"}]}
output = {"verdicts": {"t1": "comment", "t2": "skip"}}

decision = threads.record(input, output, id="d", subject="user-42")
assert (decision.status, decision.problems, decision.stored, decision.repeat) == ("ok", [], True, False)
assert threads.record(input, output, id="d").repeat
assert threads.acted("d", "t1", did="skip") is True
assert threads.acted_many([{"decision": "d", "item": "t2", "did": "skip"}]) == [{"differs": False}]
assert threads.ticket("d", viewer="v") and threads.seal(input, output, viewer="v")
assert [feature["name"] for feature in client.features()] == [threads.describe()["name"]]
assert threads.decision("d")["input"] == input

question = threads.queue(10)["items"][0]
assert (question["item"], question["why"], question["did"]) == ("t1", "acted_otherwise", "skip")
case_id = threads.answer("d", "t1", "disagreed", expected="skip", note="Old news.")["case"]
(case,) = threads.cases()
assert (case["id"], case["checks"]) == (case_id, [{"op": "verdict", "item": "t1", "is": "skip"}])
assert threads.answer_many([{"decision": "d", "item": "t2", "answer": "agreed"}])[0]["answer"] == "agreed"
assert len(threads.pin("d", "t2", shape="thanks")) == threads.unpin("d") == 1
assert threads.case_summary()["in_force"] == 1
assert {item["item"]: item["expected"] for item in threads.judged()} == {"t1": "skip", "t2": "skip"}
assert threads.retract("d", "t2") is True

results = threads.record_many([{"input": input, "output": "nonsense"}, {"input": {}, "output": output}])
assert (results[0]["status"], results[1]["error"]["code"]) == ("invalid", "invalid")
try:
    threads.record(input, {"verdicts": {}}, id="d")
except demur.ConflictError as error:
    assert error.errors[0].field == "id"
else:
    raise AssertionError("a conflict was accepted")

async def judge(input):
    return output

assert threads.recorded(lambda input: output)(input) is output
assert asyncio.run(threads.recorded(judge).record(input)).status == "ok"
threads.flush()
assert sum(row["count"] for row in threads.counts()["decisions"]) == 4
assert threads.prune() == 0
assert client.erase("user-42")["decisions"] == 1
client.close()
print(demur.__file__)
"""

# Prints each public name with the parameters that it takes: [name, kind, whether it is required].
DESCRIBE_INTERFACE = """
import importlib, inspect, json

def parameters(value):
    if not callable(value) or (inspect.isclass(value) and not inspect.isfunction(value.__init__)):
        return []
    signature = inspect.signature(value)
    return [[p.name, p.kind.name, p.default is p.empty] for p in signature.parameters.values()]

interface = {}
for module in map(importlib.import_module, ["demur", "demur.testing", "demur_cli", "demur_widget"]):
    for name in module.__all__:
        value = getattr(module, name)
        interface[f"{module.__name__}.{name}"] = parameters(value)
        for member in dir(value) if inspect.isclass(value) else []:
            if not member.startswith("_") and not hasattr(Exception, member):
                interface[f"{module.__name__}.{name}.{member}"] = parameters(getattr(value, member))
print(json.dumps(interface))
"""


@pytest.fixture(scope="module")
def released_source(tmp_path_factory):
    """The PYTHONPATH of the release's source, taken from the repository's history."""
    if not shutil.which("git"):
        missing("git")
    archive = subprocess.run(["git", "archive", RELEASE, *SOURCE_FOLDERS], cwd=ROOT, capture_output=True)
    if archive.returncode:
        missing(f"the commit {RELEASE} in the repository's history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")
    return os.pathsep.join(str(folder / name) for name in SOURCE_FOLDERS)


def run_python(script, **env):
    command = [sys.executable, "-c", script]
    finished = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_the_released_client_works_against_todays_server(released_source, served):
    printed = run_python(PROGRAM, PYTHONPATH=released_source, DEMUR_URL=served.url, DEMUR_KEY=served.key())
    assert printed.startswith(released_source.split(os.pathsep)[0])


@pytest.mark.system
def test_the_same_program_works_with_todays_client():
    run_python(PROGRAM)


@pytest.mark.system
def test_every_released_name_takes_the_calls_that_it_took(released_source):
    released = json.loads(run_python(DESCRIBE_INTERFACE, PYTHONPATH=released_source))
    today = json.loads(run_python(DESCRIBE_INTERFACE))
    assert {"demur.Feature.seal", "demur_cli.review"} <= released.keys() <= today.keys()
    for name, old_parameters in released.items():
        new_parameters = today[name]
        old_positions = positional_names(old_parameters)
        assert positional_names(new_parameters)[: len(old_positions)] == old_positions, name
        keywords = keyword_names(new_parameters)
        if name in TYPED_OPTIONS:
            keywords |= TYPED_OPTIONS[name].__annotations__.keys()
        assert keyword_names(old_parameters) <= keywords, name
        assert required_names(new_parameters) <= required_names(old_parameters), name


def positional_names(parameters):
    return [name for name, kind, _ in parameters if "POSITIONAL" in kind]


def keyword_names(parameters):
    return {"**" if kind == "VAR_KEYWORD" else name for name, kind, _ in parameters if "KEYWORD" in kind}


def required_names(parameters):
    return {name for name, kind, is_required in parameters if is_required and not kind.startswith("VAR")}


def test_the_spool_of_a_store_has_the_name_that_the_release_gave_it():
    assert Client("sqlite:////tmp/invented-shop/demur.db").spool.path.name == RELEASED_SPOOL.name


@pytest.fixture
def threads():
    """The feature of a new store, with the release's spool waiting for it."""
    with Client() as client:
        client.spool.path.parent.mkdir()
        shutil.copy(RELEASED_SPOOL, client.spool.path)
        yield client.feature("threads", **THREADS)


def test_the_releases_spool_is_sent_whole(threads):
    assert threads.flush() == 3
    monday = threads.decision("mon")
    assert json.dumps(monday["input"], ensure_ascii=False) == (
        '{"items": [{"id": "t1", "title": "¿Por qué se duplica mi factura?"}], '
        '"context": {"z": 1.0, "a": null}}'
    )
    assert (monday["subject"], monday["domain"], monday["meta"]) == ("user-7", "billing", {"trace": "abc"})
    assert (monday["at"], monday["output"]) == ("2026-01-05T07:00:00Z", {"verdicts": {"t1": "comment"}})
    assert [threads.decision(id)["status"] for id in (2, "wed")] == ["ok", "failed"]


def test_the_releases_spool_is_reached_by_actions_and_erasures(threads):
    assert threads.acted("mon", "t1", did="skip") is True
    threads.client.erase(42)
    assert b"My address" not in threads.client.spool.path.read_bytes()
    assert threads.flush() == 1
