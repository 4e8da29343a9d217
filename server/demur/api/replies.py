"""The shapes of replies, as JSON Schema for the OpenAPI document."""

from demur.domain.answers import ANSWERS
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import KINDS
from demur.domain.outputs import STATUSES

_TEXT, _WHOLE, _NUMBER, _FLAG, _OBJECT = (
    {"type": t} for t in ("string", "integer", "number", "boolean", "object")
)


def _of(**properties: JsonObject) -> JsonObject:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _either(*schemas: JsonObject) -> JsonObject:
    return {"anyOf": list(schemas)}


def _maybe(schema: JsonObject) -> JsonObject:
    return _either(schema, {"type": "null"})


def _list(schema: JsonObject) -> JsonObject:
    return {"type": "array", "items": schema}


def _enum(words: tuple[str, ...]) -> JsonObject:
    return {"type": "string", "enum": list(words)}


_TEXTS, _ANY_TEXT = _list(_TEXT), _maybe(_TEXT)
_VERDICTS = {"kind": _enum(tuple(KINDS)), "verdicts": _TEXTS, "hidden": _TEXTS}
_SAID = {"answer": _enum(ANSWERS), "expected": _ANY_TEXT, "before": _ANY_TEXT, "note": _ANY_TEXT}
_GIVEN = _of(reviewer=_TEXT, **_SAID, fault=_ANY_TEXT, ruling=_FLAG, why=_TEXT)
_READ = {"status": _enum(STATUSES), "problems": _TEXTS}
_DAY = {"day": _TEXT, "domain": _ANY_TEXT, "version": _WHOLE, "count": _WHOLE}

PROBLEM = _of(
    type=_TEXT,
    title=_TEXT,
    status=_WHOLE,
    code=_TEXT,
    detail=_TEXT,
    errors=_list(_of(field=_TEXT, message=_TEXT)),
)
HEALTH = _of(status=_TEXT)
FEATURE = _of(
    name=_TEXT, version=_WHOLE, **_VERDICTS, rule=_TEXT, public_rule=_ANY_TEXT, keep_days=_maybe(_WHOLE)
)
FEATURES = _of(features=_list(FEATURE))
RECORDED = _of(id=_TEXT, **_READ, repeat=_FLAG)
DECISION = _of(
    id=_TEXT,
    **_READ,
    version=_WHOLE,
    domain=_ANY_TEXT,
    subject=_ANY_TEXT,
    model=_ANY_TEXT,
    attempts=_WHOLE,
    at=_TEXT,
    arrived=_TEXT,
    meta=_OBJECT,
    input=_OBJECT,
    output={},
)
ACTED = _of(differs=_FLAG)
ANSWERED = _of(answer=_enum(ANSWERS), case=_ANY_TEXT, contested=_FLAG)
RETRACTED = _of(retracted=_FLAG)
PINNED = _of(cases=_TEXTS)
UNPINNED = _of(removed=_WHOLE)
PRUNED = _of(deleted=_WHOLE)
ERASED = _of(decisions=_WHOLE, answers=_WHOLE, cases=_WHOLE)
TICKET = _of(ticket=_TEXT)
SUMMARY = _of(
    **dict.fromkeys(("in_force", "unconfirmed", "contested", "deferred", "agreed", "actions"), _WHOLE)
)
QUEUE = _of(
    reviewer=_TEXT,
    items=_list(
        _of(
            decision=_TEXT,
            item=_TEXT,
            verdict=_ANY_TEXT,
            why=_TEXT,
            title=_TEXT,
            fields=_OBJECT,
            confidence=_maybe(_NUMBER),
            score=_maybe(_NUMBER),
            reason=_ANY_TEXT,
            did=_ANY_TEXT,
            reports=_list(_of(expected=_ANY_TEXT, before=_ANY_TEXT, count=_WHOLE, notes=_TEXTS)),
            mine=_maybe(_GIVEN),
            others=_list(_GIVEN),
            pin=_ANY_TEXT,
        )
    ),
    decisions={
        "type": "object",
        "additionalProperties": _of(
            domain=_ANY_TEXT,
            at=_TEXT,
            context={},
            version=_WHOLE,
            **_VERDICTS,
            rule=_TEXT,
            selection=_list(_of(item=_TEXT, title=_TEXT)),
        ),
    },
    unreviewable=_of(
        failed=_WHOLE, invalid=_WHOLE, prose_only=_WHOLE, latest=_list(_of(decision=_TEXT, **_READ))
    ),
)
COUNTS = _of(
    decisions=_list(_of(**_DAY, status=_enum(STATUSES), recovered=_FLAG, items=_WHOLE, hidden=_WHOLE)),
    answers=_list(_of(**_DAY, by=_TEXT, why=_TEXT, answer=_enum(ANSWERS))),
    items=_list(
        _of(
            **_DAY,
            verdict=_ANY_TEXT,
            expected=_ANY_TEXT,
            outcome=_TEXT,
            hidden=_FLAG,
            missed=_FLAG,
            spot_check=_FLAG,
        )
    ),
)
VIEW = _of(
    **_VERDICTS,
    public_rule=_ANY_TEXT,
    show_hidden=_FLAG,
    items=_list(_of(item=_TEXT, title=_TEXT, verdict=_ANY_TEXT, hidden=_FLAG, mine=_maybe(_of(**_SAID)))),
)
VIEWER_ANSWERED = _of(answer=_enum(ANSWERS))


def batch_of(result: JsonObject) -> JsonObject:
    return _of(results=_list(_either(result, _of(error=PROBLEM))))
