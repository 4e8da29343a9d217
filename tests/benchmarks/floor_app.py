"""The floor's application: the least that Flask, marshmallow and SQLAlchemy can do to record a decision.

It validates the request and makes one durable insert. `floor.py` creates its database and serves it.
"""

import json

import sqlalchemy as sa
from flask import Flask, request
from marshmallow import Schema, fields, validate


class ItemSchema(Schema):
    """An item of the input."""

    id = fields.String(required=True)
    text = fields.String(required=True)


class VerdictSchema(Schema):
    """The model's verdict on one item."""

    id = fields.String(required=True)
    verdict = fields.String(required=True, validate=validate.OneOf(["comment", "skip"]))


class DecisionSchema(Schema):
    """The body of a request."""

    items = fields.Nested(ItemSchema, many=True, required=True)
    verdicts = fields.Nested(VerdictSchema, many=True, required=True)


app = Flask(__name__)
schema = DecisionSchema()
engine = sa.create_engine("sqlite:///floor.db", connect_args={"timeout": 30})
decisions = sa.Table(
    "decisions", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), sa.Column("body", sa.Text)
)


@sa.event.listens_for(engine, "connect")
def sync_every_commit(connection, _):
    """Make a commit wait for the disk, as Demur's does."""
    connection.execute("PRAGMA synchronous = FULL")


@app.get("/health")
def health():
    """Say that the server is up."""
    return "ok"


@app.post("/decisions")
def record():
    """Validate a decision and store it."""
    decision = schema.load(request.get_json())
    with engine.begin() as connection:
        connection.execute(decisions.insert(), {"body": json.dumps(decision)})
    return {"stored": True}, 201
