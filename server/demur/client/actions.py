"""Sending actions: what people did with a decision's items.

An action on a decision that is still waiting on this machine is spooled behind it first. The store then gets
a moment to take both, so that the caller learns whether the action differs. If it does not, nothing is lost.
"""

import time
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from demur import deadline
from demur.client import sender
from demur.client.batching import in_batches
from demur.client.encoding import encode
from demur.client.feature_api import FeatureApi
from demur.client.replies import NOT_DEMUR
from demur.client.spool import SpoolEntry
from demur.client.unsent import keep_actions_on_unsent, send_first
from demur.converting import with_text_at
from demur.domain.errors import DemurError, ForbiddenError, InputError, UnauthorizedError, UnavailableError
from demur.domain.payloads import ActionResult, Refusal

_MIN_REQUEST_SECONDS = 0.001


def freeze_action(api: FeatureApi, action: Mapping[str, Any]) -> SpoolEntry:
    """Encode an action, in the form that the spool can keep."""
    decision_id = ""  # for an entry that is not even a mapping, which the server will refuse
    if isinstance(action, Mapping):
        action = with_text_at("did", action)
        decision_id = str(action.get("decision"))
    return SpoolEntry(api.name, decision_id, encode(action))


def send_action(api: FeatureApi, action: SpoolEntry, timeout: float | None) -> bool:
    """Send an action, and return whether it differs from the model. One that is only kept does not."""
    ends = time.monotonic() + api.connection.time_limit(timeout)
    with deadline.until(ends):
        is_kept = bool(keep_actions_on_unsent(api, [action]))
    try:
        return api.connection.call(partial(_post, api, action, is_kept), _request_seconds(ends, is_kept))
    except DemurError as error:
        if is_kept and _can_be_mended(error):
            return False
        raise


async def asend_action(api: FeatureApi, action: SpoolEntry, timeout: float | None) -> bool:
    """Do what `send_action` does, without blocking the event loop."""
    connection = api.connection
    ends = time.monotonic() + connection.time_limit(timeout)
    is_kept = bool(await connection.acall_locally(partial(keep_actions_on_unsent, api, [action]), timeout))
    try:
        return await connection.acall(partial(_post, api, action, is_kept), _request_seconds(ends, is_kept))
    except DemurError as error:
        if is_kept and _can_be_mended(error):
            return False
        raise


def send_actions(api: FeatureApi, actions: Iterable[Mapping[str, Any]]) -> list[ActionResult | Refusal]:
    """Send any number of actions in batches, and return one result for each, in order."""
    results: list[ActionResult | Refusal] = []
    for batch in in_batches((_freeze_or_refuse(api, action) for action in actions), _action_size):
        frozen = [action for action in batch if isinstance(action, SpoolEntry)]
        replies = iter(_send_batch(api, frozen))
        for action in batch:
            results.append(next(replies) if isinstance(action, SpoolEntry) else action)
    return results


def _send_batch(api: FeatureApi, actions: list[SpoolEntry]) -> list[ActionResult | Refusal]:
    unsent_ids = keep_actions_on_unsent(api, actions)
    try:
        for decision_id in unsent_ids:
            api.connection.call(partial(send_first, api, decision_id))
        return api.post_batch_in_time("actions", [action.body for action in actions])
    except DemurError as error:
        all_are_kept = all(action.decision_id in unsent_ids for action in actions)
        if all_are_kept and _can_be_mended(error):
            return [{"differs": False} for _ in actions]
        raise


def _post(api: FeatureApi, action: SpoolEntry, is_kept: bool) -> bool:
    if is_kept:
        send_first(api, action.decision_id)
    return bool(api.post("/actions", action.body, retry=not is_kept)["differs"])


def _request_seconds(ends: float, is_kept: bool) -> float:
    """Return how long to wait for the store. An action that is safe in the spool is not worth a long wait."""
    seconds = max(ends - time.monotonic(), _MIN_REQUEST_SECONDS)
    if is_kept:
        return min(seconds, sender.WAIT_SECONDS)
    return seconds


def _can_be_mended(error: DemurError) -> bool:
    """Return whether an error comes from the store, the key or the URL, and not from the action itself."""
    return isinstance(error, UnavailableError | UnauthorizedError | ForbiddenError) or error.code == NOT_DEMUR


def _freeze_or_refuse(api: FeatureApi, action: Mapping[str, Any]) -> SpoolEntry | Refusal:
    try:
        return freeze_action(api, action)
    except InputError as error:
        return {"error": error.problem()}


def _action_size(action: SpoolEntry | Refusal) -> int:
    if isinstance(action, SpoolEntry):
        return len(action.body)
    return 0
