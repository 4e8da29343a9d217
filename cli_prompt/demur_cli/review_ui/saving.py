"""Turns what the reviewer said into writes for the client's sender, which spools them and retries."""

import hashlib
import time
from pathlib import Path

from demur import Feature
from demur.client.sender import Sender, Write
from demur.client.spool import Spool
from demur.domain import jsontext
from demur.domain.errors import MalformedError, UnavailableError
from demur.domain.jsontext import JsonObject
from demur_cli.formatting import count
from demur_cli.output import print_err
from demur_cli.review_ui.item import ItemState, ReviewItem
from demur_cli.terminal.signals import Terminated

_SILENT_WAIT_SECONDS = 1.0  # How long saving may take before the review says that it is waiting.
_LONGEST_WAIT_SECONDS = 20.0
_ON_SCREEN_WAIT_SECONDS = 5.0
# The route for each call that the reviews of 0.1.0 and 0.2.0 kept in files of their own.
_OLD_ROUTES = {"answer": "answers", "retract": "answers/retract", "pin": "pins", "unpin": "pins/remove"}


class Saver:
    """One reviewer's writes to one feature."""

    def __init__(self, feature: Feature, reviewer: str) -> None:
        self._feature = feature
        self._reviewer = reviewer
        self.sender = Sender(Spool(feature.client.store_id, reviewer))

    def write_for(self, item: ReviewItem, state: ItemState) -> Write:
        """Build the write that gives an item this state, unless the reviewer has said something later."""
        item.said_at += 1  # This keeps the writes about one item in order.
        body: JsonObject = {
            "decision": item.queued["decision"],
            "item": item.id,
            "reviewer": self._reviewer,
            "said_at": item.said_at,
            "why": item.queued["why"],
            "source": "terminal",
            "answer": state.answer_value,
            "reports": {each["id"]: state.settled.get(each["id"], "waiting") for each in item.all_reports},
        }
        if state.answer:
            body.update(note=state.note, ruling=state.answer.ruling)
        if state.answer and state.checks:
            body.update(checks=state.checks, fault=state.answer.fault)
        if item.pin_changed and state.pin:
            body["pin"] = {"shape": state.pin.shape, "checks": list(state.pin.checks) or None}
        elif item.pin_changed:
            body["pin"] = None
        return Write(self._feature, "answers/set", body)

    def send_left_over(self) -> bool:
        """Send what earlier reviews could not save, and return whether there was any."""
        writes = [*self.sender.resume(self._feature), *self._spool_old_files()]
        if not self.sender.flush(_LONGEST_WAIT_SECONDS):
            cause = self.sender.error or "The store does not answer."
            raise UnavailableError(f"Answers from an earlier review are kept, but still unsaved. {cause}")
        # Of the writes about one item, the last says whether its answer stands.
        is_saved = {}
        for write in writes:
            reply, refusal = write.result.result()
            if refusal:
                content = jsontext.dumps(write.fields)
                print_err(f"An earlier review's answer was refused: {refusal['detail']} It was: {content}")
            else:
                is_saved[_item_of(write)] = not reply.get("superseded")
        if saved := sum(is_saved.values()):
            print_err(f"Saved {count(saved, 'answer')} kept from an earlier review.")
        if dropped := len(is_saved) - saved:
            print_err(f"Dropped {count(dropped, 'answer')} from an earlier review: you have answered since.")
        return bool(writes)

    def _spool_old_files(self) -> list[Write]:
        """Move the answers that 0.1.0 or 0.2.0 left unsent into the spool."""
        owner = jsontext.encode([self._feature.client.store_id, self._feature.name, self._reviewer])
        prefix = hashlib.sha256(owner).hexdigest()[:16]
        folder = self.sender.spool.path.parent / "answers"
        moved = []
        for path in sorted(folder.glob(f"{prefix}-*.json")):
            try:
                writes = self._read_old_file(path)
            except (OSError, MalformedError, LookupError, TypeError, ValueError):
                print_err(f"Warning: {path} holds an unsaved answer, but cannot be read. Mend or delete it.")
                continue
            self.sender.keep(writes)
            if all(write.is_spooled for write in writes):
                path.unlink(missing_ok=True)
            moved += writes
        return moved

    def _read_old_file(self, path: Path) -> list[Write]:
        """Read a list of calls from a file named OWNER-NANOSECONDS-PROCESS.json."""
        age = (time.time_ns() - int(path.name.split("-")[1])) // 1_000_000
        writes = []
        for call in jsontext.loads(path.read_bytes()):
            body = {**call, "said_at": self._feature.store_time() - age}
            route = _OLD_ROUTES[body.pop("call")]
            if route.startswith("answers"):
                body["reviewer"] = self._reviewer
            writes.append(Write(self._feature, route, body))
        return writes

    def wait_until_saved(self) -> None:
        """Wait for the answers on their way, since the store's counts and lists depend on them."""
        if not self.sender.flush(_ON_SCREEN_WAIT_SECONDS):
            raise UnavailableError("That needs the store, which has not taken your answers yet. Try again.")

    def finish(self) -> None:
        """Wait for the last writes, and say what has become of any that could not be saved."""
        try:
            if not self.sender.flush(_SILENT_WAIT_SECONDS) and not self.sender.error:
                print_err("Saving… Ctrl-C stops waiting.")
                self.sender.flush(_LONGEST_WAIT_SECONDS)
        except Terminated:
            raise
        except KeyboardInterrupt:
            pass  # Ctrl-C ends only the waiting.
        finally:
            self._print_unsaved()

    def _print_unsaved(self) -> None:
        unsaved = self.sender.unsent()
        if not unsaved:
            return
        cause = self.sender.error or "The store has not answered."
        print_err(f"{count_answers(unsaved)} could not be saved. {cause}")
        only_in_memory = [write for write in unsaved if not write.is_spooled]
        if len(only_in_memory) < len(unsaved):
            print_err(f"Kept in {self.sender.spool.path}, and sent first at your next review.")
        if only_in_memory:
            print_err(f"{self.sender.spool.path} cannot be written, so this is the only copy:")
        for write in only_in_memory:
            print_err(jsontext.dumps(write.fields))


def count_answers(writes: list[Write]) -> str:
    """Count writes as the reviewer would, as in "2 answers". The writes about one item count as one."""
    return count(len(set(map(_item_of, writes))), "answer")


def _item_of(write: Write) -> tuple[str, str]:
    return write.fields["decision"], write.fields["item"]
