"""Saying what an export added, and what it held back and why."""

import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from demur.domain.jsontext import JsonObject
from demur_cli.exporting.case_export import Exported
from demur_cli.exporting.targets import Written
from demur_cli.output import count, one_line


@dataclass(frozen=True)
class Report:
    feature: str | None
    path: Path
    exported: Exported
    store: JsonObject | None  # the store's summary of its cases; None when a file was converted
    with_unconfirmed: bool
    written: Written | None = None  # for another tool

    def _stored(self, name: str) -> int:
        return int(self.store[name]) if self.store else 0

    def to_json(self) -> JsonObject:
        exported, written = self.exported, self.written
        return {
            "feature": self.feature,
            "file": str(self.path),
            "added": exported.added.total(),
            "directions": dict(exported.added.most_common()),
            "updated": exported.updated,
            "withdrawn": exported.withdrawn.total(),
            "erased": exported.erased,
            "in_force": exported.in_force,
            "held_back": {
                "unconfirmed": 0 if self.with_unconfirmed else self._stored("unconfirmed"),
                "contested": self._stored("contested"),
                "per_direction": dict(exported.left.most_common()),
                "withdrawn_by_hand": exported.withdrawn_by_hand,
            },
            "no_case": {name: self._stored(name) for name in ("agreed", "deferred", "actions")},
            **({"files": list(map(str, written.files)), "command": written.command} if written else {}),
        }

    def lines(self) -> Iterator[str]:
        exported = self.exported
        if added := exported.added.total():
            yield f"{'Wrote' if self.written else 'Added'} {count(added, 'case')} to {self.path}:"
            yield from _tally(exported.added, "  ")
        else:
            yield f"No new case for {self.path}."
        if exported.updated:
            yield f"Updated {count(exported.updated, 'case')} whose confirmation, fault or note has changed."
        if exported.withdrawn:
            yield f"Withdrew {count(exported.withdrawn.total(), 'case')}:"
            yield from _tally(exported.withdrawn, "  ")
        if exported.erased:
            yield f"Removed the erased text of {count(exported.erased, 'case')}."
        if held := list(self._held_back()):
            yield from ["Held back:", *held]
        if self.with_unconfirmed and (reports := self._stored("unconfirmed")):
            yield f"Taken although unconfirmed: {count(reports, 'report')} by viewers."
        yield from self._ending()

    def _held_back(self) -> Iterator[str]:
        review = f"demur review {self.feature}"
        if not self.with_unconfirmed and (reports := self._stored("unconfirmed")):
            await_ = "awaits" if reports == 1 else "await"
            yield f"  {count(reports, 'report')} by viewers {await_} confirmation: {review}"
            yield "    To take reports as they are, add --unconfirmed."
        if contested := self._stored("contested"):
            yield f"  {count(contested, 'contested item')}, on which people differ: {review} --contested"
        if left := self.exported.left:
            yield f"  {count(left.total(), 'case')} left by --per-direction, still in the store:"
            yield from _tally(left, "    ")
        if by_hand := self.exported.withdrawn_by_hand:
            yield f"  {count(by_hand, 'case')} withdrawn by hand in the file. Delete a withdrawal to undo it."

    def _ending(self) -> Iterator[str]:
        answers = [
            f"{count(number, noun)}{how}"
            for name, noun, how in (
                ("agreed", "item", " agreed with"),
                ("deferred", "item", " deferred"),
                ("actions", "action", ""),
            )
            if (number := self._stored(name))
        ]
        if answers:
            yield f"Not cases: {', '.join(answers)}."
        if self.written:
            yield from (f"Also wrote {file}." for file in self.written.files[1:])
            if self.written.command:
                yield f"Run the gate with: {self.written.command}"
        elif self.exported.in_force:
            yield f"{count(self.exported.in_force, 'case')} in force in the file."
        else:
            yield "No case is in force. Only an explicit disagreement about the rule, or a pin, makes one."

    def next_step(self, store_flags: str) -> str | None:
        if self.written:
            return None
        if not self.exported.in_force:
            return f"demur review {self.feature}{store_flags}"
        check = f"demur check {shlex.quote(str(self.path))} --run MODULE:FUNCTION"
        return check if self.exported.added else None

    def warnings(self) -> Iterator[str]:
        exported = self.exported
        if exported.cut_line:
            fate = (
                f"It was moved to {exported.cut_kept_in}."
                if exported.cut_kept_in
                else "The store has replaced it."
            )
            yield f"Warning: line {exported.cut_line} of {self.path} had been cut short. {fate}"
        if exported.erased:
            yield (
                f"Warning: the erased text is gone from {self.path}, but git history and backups still "
                "hold it, and so may run files and other exports. Remove it there too."
            )


def _tally(counts: Counter[str], indent: str) -> Iterator[str]:
    return (f"{indent}{one_line(name)}: {number:,}" for name, number in counts.most_common())
