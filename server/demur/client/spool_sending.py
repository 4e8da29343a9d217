"""Sending what the spool holds."""

import logging

from demur.client.encoding import encode
from demur.client.feature_api import FeatureApi, refusal_code
from demur.domain import jsontext
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import Json

log = logging.getLogger("demur")

ERASED_CODE = "erased"  # the server's refusal of a decision that is older than its subject's erasure


def send_spooled_batch(api: FeatureApi, decision_id: str | None = None) -> int | None:
    """Send the next spooled batch of a feature, or of one decision, and remove it from the spool.

    Return how many decisions the store accepted, or None if nothing was waiting. Two processes may send the
    same batch, which is harmless: the second is a repeat.
    """
    spool = api.connection.spool
    batch = spool.oldest(api.name, decision_id)
    if batch is None:
        return None
    bodies = list(batch.bodies.values())
    accepted = 0
    if batch.table == "waiting":
        accepted = _send_decisions(api, bodies)
    else:
        _send_actions(api, bodies)
    spool.remove(batch)
    return accepted


def _send_decisions(api: FeatureApi, bodies: list[bytes]) -> int:
    accepted = 0
    results = api.post_batch("decisions", bodies, retry=False)
    for body, result in zip(bodies, results, strict=True):
        if refusal_code(result) == NotFoundError.code:
            result = _send_under_latest_version(api, body)
        if refusal_code(result) is None:
            accepted += 1
        elif refusal_code(result) != ERASED_CODE:
            log.error("Demur refused a spooled decision. %s", result["error"]["detail"])
    return accepted


def _send_under_latest_version(api: FeatureApi, body: bytes) -> Json:
    """Send a decision whose own version is gone, because the store was restored from an older backup."""
    decision = {**jsontext.loads(body), "version": None}
    (result,) = api.post_batch("decisions", [encode(decision)], retry=False)
    return result


def _send_actions(api: FeatureApi, bodies: list[bytes]) -> None:
    for result in api.post_batch("actions", bodies, retry=False):
        if refusal_code(result) is None:
            continue
        # An action's decision is missing if it was erased, or was refused and logged as such.
        wrong_fields = [error["field"] for error in result["error"]["errors"]]
        if refusal_code(result) != NotFoundError.code or "item" in wrong_fields:
            log.error("Demur refused a spooled action. %s", result["error"]["detail"])
