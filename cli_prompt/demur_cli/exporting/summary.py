"""Saying what an export added, and what it held back and why."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NotRequired, TypedDict

from demur.domain import limits
from demur.domain.jsontext import quote
from demur.domain.payloads import CaseSummary
from demur_cli.advice import shell_quote
from demur_cli.checking.guards import Unguarded
from demur_cli.exporting.result import ExportResult
from demur_cli.exporting.targets import WrittenFiles
from demur_cli.formatting import count, join_names
from demur_cli.output import one_line

# GitHub warns about a file of the first size, and refuses a push with one of the second.
LARGE_FILE_BYTES = 50 * limits.MIB
_GITHUB_LIMIT_MIB = 100

# What is reported about the store when a file is converted without one.
NO_STORE = CaseSummary(in_force=0, unconfirmed=0, contested=0, deferred=0, agreed=0, actions=0)


class HeldBackJson(TypedDict):
    """What could be a case, but is not in the file."""

    unconfirmed: int
    contested: int
    per_direction: dict[str, int]
    withdrawn_by_hand: int


class NoCaseJson(TypedDict):
    """What the store holds that never makes a case."""

    agreed: int
    deferred: int
    actions: int


class ExportJson(TypedDict):
    """What `demur export --json` prints. Only an export for another tool has the last two fields."""

    format: str
    feature: str | None
    file: str
    added: int
    directions: dict[str, int]
    updated: int
    withdrawn: int
    erased: int
    in_force: int
    held_back: HeldBackJson
    no_case: NoCaseJson
    unguarded: list[str]  # the verdicts or fields that no pin guards
    files: NotRequired[list[str]]
    command: NotRequired[str | None]


@dataclass(frozen=True)
class ExportSummary:
    """All that there is to say about one export."""

    format: str
    feature: str | None
    path: Path
    result: ExportResult
    store: CaseSummary
    took_unconfirmed: bool
    written: WrittenFiles | None = None  # only for another tool
    domains: Sequence[str] = ()
    unguarded: Unguarded | None = None
    store_flags: str = ""  # those that a suggested command needs to reach the store

    def to_json(self) -> ExportJson:
        """Build the summary for programs."""
        result = self.result
        summary: ExportJson = {
            "format": self.format,
            "feature": self.feature,
            "file": str(self.path),
            "added": result.added.total(),
            "directions": dict(result.added.most_common()),
            "updated": result.updated,
            "withdrawn": result.withdrawn.total(),
            "erased": result.erased,
            "in_force": result.in_force,
            "held_back": {
                "unconfirmed": self._reports_held_back(),
                "contested": self.store["contested"],
                "per_direction": dict(result.left_out.most_common()),
                "withdrawn_by_hand": result.withdrawn_by_hand,
            },
            "no_case": {
                "agreed": self.store["agreed"],
                "deferred": self.store["deferred"],
                "actions": self.store["actions"],
            },
            "unguarded": self.unguarded.names if self.unguarded else [],
        }
        if self.written:
            summary["files"] = [str(file) for file in self.written.files]
            summary["command"] = self.written.command
        return summary

    def lines(self) -> Iterator[str]:
        """Write the summary for people."""
        yield from self._change_lines()
        held_back = list(self._held_back_lines())
        if held_back:
            yield "Held back:"
            yield from held_back
        if self.took_unconfirmed and self.store["unconfirmed"]:
            yield f"Taken although unconfirmed: {count(self.store['unconfirmed'], 'report')} by viewers."
        yield from self._not_case_lines()
        if self.domains and {**self.store, "in_force": 0} != NO_STORE:
            yield "The reports, items and actions above are counted over all domains."
        if self.unguarded and self.result.in_force:
            yield self.unguarded.advice(self.domains, self.store_flags)
        yield from self._closing_lines()

    def warnings(self) -> Iterator[str]:
        """List what the user may have to act on."""
        result = self.result
        if not result.store_domains.issuperset(self.domains):
            yield f"Warning: {unknown_domains_warning(self.domains, result.store_domains)}"
        if result.cut_line:
            fate = "The store has replaced it."
            if result.cut_moved_to:
                fate = f"It was moved to {result.cut_moved_to}."
            yield f"Warning: line {result.cut_line} of {self.path} had been cut short. {fate}"
        if result.replaced_notes:
            yield (
                f"Warning: the store's note replaces the one in {self.path} for "
                f"{join_names(result.replaced_notes)}. If you wrote that one, copy it from the earlier line "
                "to the new one, and later exports will keep it."
            )
        if result.erased:
            yield (
                f"Warning: the erased text is gone from {self.path}, but git history and backups still "
                "hold it, and so may run files and other exports. Remove it there too."
            )
        size = self.path.stat().st_size
        if size > LARGE_FILE_BYTES:
            yield (
                f"Warning: {self.path} is {size / limits.MIB:,.0f} MiB, and GitHub refuses a file over "
                f"{_GITHUB_LIMIT_MIB} MiB. Every case holds its whole input. To take fewer, restore the file "
                "from git or name a new one, and export with --per-direction N."
            )

    def next_step(self) -> str | None:
        """Suggest the command to run next, if there is one."""
        if self.written:
            return None
        if not self.result.in_force:
            return f"demur review {self.feature}{self.store_flags}"
        if self.result.added:
            return f"demur check {shell_quote(self.path)} --run MODULE:FUNCTION"
        return None

    def _reports_held_back(self) -> int:
        if self.took_unconfirmed:
            return 0
        return self.store["unconfirmed"]

    def _change_lines(self) -> Iterator[str]:
        result = self.result
        if result.added:
            verb = "Wrote" if self.written else "Added"
            yield f"{verb} {count(result.added.total(), 'case')} to {self.path}:"
            yield from _tally(result.added, "  ")
        else:
            yield f"No new case for {self.path}."
        if result.updated:
            yield f"Updated {count(result.updated, 'case')} whose note, standing or verdicts have changed."
        if result.is_widened:
            yield "The file now accepts the verdicts or choices that the feature has gained."
        if result.withdrawn:
            yield f"Withdrew {count(result.withdrawn.total(), 'case')}:"
            yield from _tally(result.withdrawn, "  ")
        if result.erased:
            yield f"Removed the erased text of {count(result.erased, 'case')}."

    def _held_back_lines(self) -> Iterator[str]:
        review = f"demur review {self.feature}"
        reports = self._reports_held_back()
        if reports:
            verb = "awaits" if reports == 1 else "await"
            yield f"  {count(reports, 'report')} by viewers {verb} confirmation: {review}"
            yield "    To take reports as they are, add --unconfirmed."
        if self.store["contested"]:
            items = count(self.store["contested"], "contested item")
            yield f"  {items}, on which people differ: {review} --contested"
        if self.result.left_out:
            cases = count(self.result.left_out.total(), "case")
            yield f"  {cases} left by --per-direction, still in the store:"
            yield from _tally(self.result.left_out, "    ")
        if self.result.withdrawn_by_hand:
            cases = count(self.result.withdrawn_by_hand, "case")
            yield f"  {cases} withdrawn by hand in the file. Delete a withdrawal to undo it."

    def _not_case_lines(self) -> Iterator[str]:
        parts = []
        if self.store["agreed"]:
            agreed = f"{count(self.store['agreed'], 'item')} agreed with"
            if self.result.has_pins:
                agreed += " (except those pinned)"
            parts.append(agreed)
        if self.store["deferred"]:
            parts.append(f"{count(self.store['deferred'], 'item')} deferred")
        if self.store["actions"]:
            parts.append(count(self.store["actions"], "action"))
        if parts:
            yield f"Not cases: {', '.join(parts)}."

    def _closing_lines(self) -> Iterator[str]:
        if self.written:
            for file in self.written.adapter_files:
                yield f"Also wrote {file}."
            if self.written.command:
                yield f"Run the gate with: {self.written.command}"
        elif self.result.in_force:
            yield f"{count(self.result.in_force, 'case')} in force in the file."
        else:
            yield "No case is in force. Only an explicit disagreement about the rule, or a pin, makes one."


def unknown_domains_warning(wanted: Iterable[str], known: Collection[str]) -> str:
    """Say which of the wanted domains have no case, and which domains have one."""
    unknown = join_names([quote(domain) for domain in wanted if domain not in known])
    warning = f"No case has the domain {unknown}."
    if known:
        warning += f" There are cases of {join_names([quote(domain) for domain in sorted(known)])}."
    return warning


def _tally(counts: Counter[str], indent: str) -> Iterator[str]:
    for name, number in counts.most_common():
        yield f"{indent}{one_line(name)}: {number:,}"
