"""Bad and oversized requests, against a server whose memory and processor time are capped."""

import io
import json
import resource
import zlib

import pytest

from demur import Client, tickets
from demur.domain import limits
from support.api import FEATURE, THREADS, decision, items, request
from support.server import Served

pytestmark = pytest.mark.system  # these start servers

SECRET = "an invented secret that is long enough to be accepted"


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (600 * limits.MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    url = f"sqlite:///{tmp_path_factory.mktemp('capped') / 'demur.db'}"
    with Served(url, env={"DEMUR_SECRET": SECRET}, preexec_fn=cap) as served:
        with Client(served.url, served.key()) as client:
            client.feature("threads", **THREADS).record(**decision())
        yield served
        assert " ERROR " not in served.log


def with_context(text):
    return b'{"input": {"items": [], "context": %s}, "output": {}}' % text


REFUSED = {
    "not JSON": ("decisions", b"{'input': 1}", 400, "column 2"),
    "not UTF-8": ("decisions", with_context(b'"\xe9"'), 400, "UTF-8"),
    "no body": ("decisions", b"", 422, "input: is required. output: is required."),
    "a list": ("decisions", b"[]", 422, "Give a JSON object"),
    "NaN": ("decisions", with_context(b'{"a": [NaN]}'), 422, "input.context.a[0]"),
    "overflow": ("decisions", with_context(b"1e999"), 422, "input.context"),
    "digits": ("decisions", with_context(b"9" * 5_000), 400, "too many digits"),
    "nesting": ("decisions", with_context(b"[" * 101 + b"]" * 101), 422, "100 levels"),
    "deep nesting": ("decisions", with_context(b"[" * 10**6 + b"]" * 10**6), 400, "100 levels"),
    "body": ("decisions", with_context(b'"%s"' % (b"x" * 33 * limits.MIB)), 413, "33,554,432 bytes"),
    "small body": ("answers", b" " * (limits.MIB + 1), 413, "1,048,576 bytes"),
    "items": ("decisions", {"input": items(*range(20_001)), "output": {}}, 413, "20,000 items"),
    "batch": ("decisions/batch", {"decisions": [0] * 1_001}, 413, "a batch takes 1,000"),
    "batch of nothings": (
        "decisions/batch",
        b'{"decisions": [%s{}]}' % (b"{}," * 5_500_000),
        413,
        "lists and",
    ),
    "id": ("decisions", decision("é" * 513), 422, "1,024 bytes"),
    "note": ("answers", {"decision": "d", "item": "t1", "note": "x" * 4_001}, 422, "4,000"),
    "a spelled flag": ("answers", {"decision": "d", "item": "t1", "ruling": "no"}, 422, "true or false"),
    "lifetime": ("tickets", {"decision": "d", "viewer": "v", "expires_in": 10**9}, 422, "7,776,000"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_is_a_problem_that_names_the_cause(capped, name):
    route, body, status, words = REFUSED[name]
    reply = request(capped.url, "POST", f"{FEATURE}/{route}", body, capped.key())
    assert (reply.status, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert words in reply.json["detail"]


def test_every_bad_field_is_named(capped):
    body = {"decision": 1.5, "answer": "ignored", "fault": 3, "colour": "red"}
    errors = request(capped.url, "POST", f"{FEATURE}/answers", body, capped.key()).json["errors"]
    assert {error["field"] for error in errors} == {"decision", "item", "answer", "fault", "colour"}


def test_a_bad_path_or_query_is_a_problem_too(capped):
    expected = {
        "/nowhere": 404,
        "/api/v1/features/a%00b": 422,
        "/api/v1/features/%ff": 422,
        f"{FEATURE}/queue?limt=3": 422,
        f"{FEATURE}/queue?limit=1&limit=2": 422,
        f"{FEATURE}/decision?id=%00": 422,
        f"{FEATURE}/answers": 405,
    }
    for path, status in expected.items():
        assert request(capped.url, "GET", path, key=capped.key()).json["status"] == status, path


def test_a_chunked_body_is_read_and_bounded(capped):
    def send(data):
        return request(
            capped.url, "POST", f"{FEATURE}/decisions", io.BytesIO(data), capped.key(), chunked=True
        )

    assert send(json.dumps(decision("chunked", "x" * 100_000)).encode()).status == 201
    assert send(b" " * 33 * limits.MIB).status == 413


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_at_the_limit_is_read_and_one_byte_more_is_refused_not_cut(capped, chunked):
    def send(size):
        body = io.BytesIO(b'{"decision": "d", "item": "t1"}'.ljust(size))
        headers = {} if chunked else {"Content-Length": str(size)}
        return request(capped.url, "POST", f"{FEATURE}/answers", body, capped.key(), headers, chunked=chunked)

    assert send(limits.BODY_BYTES).status == 200
    assert "larger than 1,048,576 bytes" in send(limits.BODY_BYTES + 1).json["detail"]


@pytest.mark.parametrize("environ", [{}, {"wsgi.input_terminated": True}])
def test_a_body_that_ends_early_is_refused(environ):
    with Client() as client:
        overrides = {"CONTENT_LENGTH": "100", **environ}
        reply = (
            client.wsgi_app().test_client().post("/widget/v1/view", data="{}", environ_overrides=overrides)
        )
    assert (reply.status_code, "ended before its Content-Length" in reply.json["detail"]) == (400, True)


def test_the_largest_decision_works_from_end_to_end(capped):
    ids = range(limits.ITEMS)
    with Client(capped.url, capped.key()) as client:
        threads = client.feature("threads")
        threads.record(items(*ids, body="x" * 120), {"verdicts": dict.fromkeys(ids, "skip")}, id="largest")
        assert len(threads.queue(limit=1_000)["items"]) == 1_000
        threads.answer("largest", ids[-1], "disagreed", expected="comment")
        assert [len(case["input"]["items"]) for case in threads.cases()] == [limits.ITEMS]


def test_a_ticket_cannot_be_larger_or_expand_further_than_stated(capped, monkeypatch):
    # Only a holder of the secret could make this one, such as a product on a release with other limits.
    monkeypatch.setattr(tickets.zlib, "compress", lambda *_, real=zlib.compress: real(b" " * 90_000_000))
    expanding = tickets.seal(tickets.TicketClaims("threads", "v", False, 0, 2**62), SECRET)
    for ticket, words in {
        expanding: "expands past",
        "d1." + "A" * 200_000: "longer",
        "A" * 10**6: "larger",
    }.items():
        reply = request(capped.url, "POST", "/widget/v1/view", {"ticket": ticket})
        assert (reply.status, words in reply.json["detail"]) == (413, True)


def test_the_size_limit_can_be_raised(monkeypatch):
    monkeypatch.setenv("DEMUR_MAX_DECISION_MIB", "18")
    with Client() as client:
        assert client.feature("threads", **THREADS).record(**decision(about="x" * 17_000_000)).status == "ok"
