"""Invented features and decisions, and plain requests, for tests of the server."""

import io
import json
from typing import NamedTuple

import urllib3
from sqlalchemy import text

from demur.api.context import LOCAL
from demur.domain import clock
from demur.store.connection.database import Database
from demur.store.tables import metadata

THREADS = {
    "verdicts": ["comment", "upvote", "skip"],
    "hidden": ["skip"],
    "rule": "Comment when I can answer.",
}
BRIEF = {"kind": "selection", "rule": "Pick what needs me today."}
FEATURE = "/api/v1/features/threads"


def items(*ids, **fields):
    return {"items": [{"id": id, "title": f"Title of {id}", **fields} for id in ids]}


def decision(id="d", about="", **verdicts):
    """A decision on one item for each keyword. Those with the same items and `about` are twins."""
    verdicts = verdicts or {"t1": "comment", "t2": "skip"}
    judged = {item: verdict for item, verdict in verdicts.items() if verdict is not None}
    return {"id": id, "input": {"context": about, **items(*verdicts)}, "output": {"verdicts": judged}}


def in_force(feature, **options):
    return [line for line in feature.cases(**options) if "withdraws" not in line]


def checks(feature, **options):
    return [check for case in in_force(feature, **options) for check in case["checks"]]


def withdrawals(feature):
    return [line["why"] for line in feature.cases() if "withdraws" in line]


def asked(feature, **options):
    return [(entry["decision"], entry["item"], entry["why"]) for entry in feature.queue(**options)["items"]]


def rows(url, query):
    with Database(url) as database, database.read() as connection:
        return [tuple(row) for row in connection.execute(text(query))]


def dump(url):
    """Every row of every table."""
    with Database(url) as database, database.read() as connection:
        return {
            table.name: [
                tuple(row) for row in connection.execute(table.select().order_by(*table.primary_key))
            ]
            for table in metadata.sorted_tables
        }


class Clock:
    """Moves time for a store that is mounted in this process."""

    def __init__(self, monkeypatch):
        self._ahead, real = 0, clock.now
        monkeypatch.setattr(clock, "now", lambda: real() + self._ahead)

    def advance(self, days):
        self._ahead += int(days * clock.DAY)


class Reply(NamedTuple):
    status: int
    headers: dict
    data: bytes

    @property
    def json(self):
        return json.loads(self.data)


def request(url, method, path, body=None, key=None, headers=None, **options):
    """One request with no retry. A body that is not bytes is sent as JSON."""
    data = body if isinstance(body, bytes | io.IOBase | None) else json.dumps(body).encode()
    headers = {**({"Authorization": f"Bearer {key}"} if key else {}), **(headers or {})}
    with urllib3.PoolManager(retries=False, timeout=120) as pool:
        reply = pool.request(method, url + path, body=data, headers=headers, decode_content=False, **options)
        return Reply(reply.status, reply.headers, reply.data)


def widget(client, route, ticket, **body):
    """A widget's request, to wherever the client's store is."""
    path, body = f"/widget/v1/{route}", {"ticket": ticket, **body}
    if client.url.startswith("http"):
        return request(client.url, "POST", path, body)
    reply = client.wsgi_app().test_client().post(path, data=json.dumps(body))
    return Reply(reply.status_code, reply.headers, reply.data)


def report(feature, id, item, viewer, answer="disagreed", **said):
    """A viewer's answer about a recorded decision."""
    ticket = feature.ticket(id, viewer=viewer, show_hidden=True)
    reply = widget(feature.client, "answers", ticket, item=item, answer=answer, **said)
    assert reply.status == 200, reply.data
    return ticket


def post(feature, route, **body):
    """A request to one of a feature's routes, as the admin ada, on a store in this process."""
    path = f"/api/v1/features/{feature.name}/{route}"
    environ = {LOCAL: ("ada",)}
    reply = feature.client.wsgi_app().test_client().post(path, data=json.dumps(body), environ_base=environ)
    return Reply(reply.status_code, reply.headers, reply.data)


def set_state(feature, id, item, **state):
    """Set all that a reviewer says about an item, and return what then stands."""
    reply = post(feature, "answers/set", decision=id, item=item, **state)
    assert reply.status == 200, reply.data
    return reply.json
