"""Calls about a decision that has not reached the store yet, because it is queued or spooled.

A ticket or an answer needs the decision in the store, so the decision is sent first. An action can wait: it
is kept in the spool, behind its decision.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from demur.client.feature_api import FeatureApi
from demur.client.sender import get_sender
from demur.client.spool import SpoolEntry, SpoolError
from demur.client.spool_sending import send_spooled_batch
from demur.domain.errors import InputError, UnavailableError


def send_first(api: FeatureApi, decision_id: str) -> None:
    """Send a decision and the actions on it now, if they are waiting on this machine."""
    if not _find_spooled(api, [decision_id]):
        return
    # This key may not be allowed to record. The caller's own request then says if the decision is missing.
    with suppress(InputError):
        while send_spooled_batch(api, decision_id) is not None:
            pass


def keep_actions_on_unsent(api: FeatureApi, actions: Sequence[SpoolEntry]) -> set[str]:
    """Spool the actions whose decisions are waiting on this machine, and return those decisions' ids."""
    unsent_ids = _find_spooled(api, {action.decision_id for action in actions})
    if unsent_ids:
        api.connection.spool.add_actions([action for action in actions if action.decision_id in unsent_ids])
        get_sender().send_spool_later(api)
    return unsent_ids


def _find_spooled(api: FeatureApi, decision_ids: Collection[str]) -> set[str]:
    """Return the ids that the spool holds, after waiting for those that are in the sender's queue."""
    if not get_sender().settle_decisions(api, decision_ids):
        raise UnavailableError("The decision has reached neither Demur nor the spool yet. Try again.")
    try:
        return api.connection.spool.find(api.name, decision_ids)
    except SpoolError:  # a broken spool must not stop calls about the decisions that are stored
        return set()
