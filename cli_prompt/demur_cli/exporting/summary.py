"""What an export is asked for, what it did, and saying what it added and what it held back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from demur.domain import limits
from demur.domain.case import Case
from demur.domain.jsontext import quote
from demur.domain.payloads import CaseSummary
from demur.domain.soundness import find_credentials, why_unsound
from demur_cli.checking.guards import guarded_by
from demur_cli.formatting import count, join_names
from demur_cli.output import one_line

LARGE_FILE_BYTES = 50 * limits.MIB  # GitHub warns from here on
_MAX_REASONS = 3


class Choices(NamedTuple):
    """Which cases an export is asked to take."""

    domains: Sequence[str] = ()
    per_direction: int | None = None
    unconfirmed: bool = False
    with_credentials: bool = False

    def has_domain(self, domain: str | None) -> bool:
        """Return whether the cases of this domain are asked for."""
        return not self.domains or (domain or "") in self.domains


class WrittenFiles(NamedTuple):
    """What an export for another tool wrote."""

    data_file: Path
    adapter_files: Sequence[Path] = ()
    command: str | None = None  # it runs the gate

    @property
    def files(self) -> list[Path]:
        """All the files, with the data file first."""
        return [self.data_file, *self.adapter_files]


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
    held_back: dict[str, int | dict[str, int]]  # what could be a case, by why it is not in the file
    no_case: dict[str, int]  # what the store holds that never makes a case
    unguarded: list[str]  # the verdicts or fields that no pin guards
    unsound: int  # the cases whose input cannot hold all that the model saw
    files: NotRequired[list[str]]
    command: NotRequired[str | None]


@dataclass
class ExportResult:
    """What one export did, to a case file or for another tool."""

    path: Path
    choices: Choices
    added: Counter[str] = field(default_factory=Counter)  # by direction
    left_out: Counter[str] = field(default_factory=Counter)  # by direction, because of --per-direction
    withdrawn: Counter[str] = field(default_factory=Counter)  # by reason
    unsound: Counter[str] = field(default_factory=Counter)  # by what is wrong with the input
    credentials: Counter[str] = field(default_factory=Counter)  # the cases held back, by where they have one
    updated: int = 0
    erased: int = 0  # the cases whose text was removed from the file
    withdrawn_by_hand: int = 0  # the cases that are in force in the store, but withdrawn in the file
    in_force: int = 0
    guarded: set[str] = field(default_factory=set)  # the verdicts or fields that the exported pins guard
    domains: set[str] = field(default_factory=set)  # of all the cases that were on offer
    notices: list[str] = field(default_factory=list)  # of what became of someone's edits to the file
    written: WrittenFiles | None = None  # only for another tool

    def admits(self, case: Case) -> bool:
        """Return whether a case may go into a file that people commit. If not, count it as held back."""
        paths = [] if self.choices.with_credentials else find_credentials(case.input)
        if paths:
            self.credentials[join_names(paths)] += 1
        return not paths

    def note(self, case: Case) -> None:
        """Note what an exported case guards, and whether a replay of it can mean anything."""
        if case.is_pin:
            self.guarded |= guarded_by(case)
        reason = why_unsound(case.input)
        if reason:
            self.unsound[reason] += 1

    def to_json(
        self, format: str, feature: str | None, store: CaseSummary, unguarded: list[str]
    ) -> ExportJson:
        """Build the summary for programs."""
        summary: ExportJson = {
            "format": format,
            "feature": feature,
            "file": str(self.path),
            "added": self.added.total(),
            "directions": dict(self.added.most_common()),
            "updated": self.updated,
            "withdrawn": self.withdrawn.total(),
            "erased": self.erased,
            "in_force": self.in_force,
            "held_back": {
                "unconfirmed": 0 if self.choices.unconfirmed else store["unconfirmed"],
                "contested": store["contested"],
                "per_direction": dict(self.left_out.most_common()),
                "withdrawn_by_hand": self.withdrawn_by_hand,
                "credentials": self.credentials.total(),
            },
            "no_case": {
                "agreed": store["agreed"],
                "deferred": store["deferred"],
                "actions": store["actions"],
            },
            "unguarded": unguarded,
            "unsound": self.unsound.total(),
        }
        if self.written:
            summary["files"] = [str(file) for file in self.written.files]
            summary["command"] = self.written.command
        return summary

    def lines(self, store: CaseSummary, review: str, advice: str | None) -> Iterator[str]:
        """Write the summary for people. `review` is the command that reviews the feature."""
        if self.added:
            verb = "Wrote" if self.written else "Added"
            yield f"{verb} {count(self.added.total(), 'case')} to {self.path}:"
            yield from _tally(self.added, "  ")
        else:
            yield f"No new case for {self.path}."
        if self.updated:
            yield f"Updated {count(self.updated, 'case')} whose note or other details have changed."
        if self.withdrawn:
            yield f"Withdrew {count(self.withdrawn.total(), 'case')}:"
            yield from _tally(self.withdrawn, "  ")
        if self.erased:
            yield f"Removed the erased text of {count(self.erased, 'case')}."
        held_back = list(self._held_back(store, review))
        if held_back:
            yield from ["Held back:", *held_back]
        if store["agreed"]:
            agreed = count(store["agreed"], "item")
            yield f"Reviewers also agreed with {agreed}. An agreed item becomes a case only when you pin it."
        if advice and self.in_force:
            yield advice

        if self.written:
            yield from (f"Also wrote {file}." for file in self.written.adapter_files)
            if self.written.command:
                yield f"Run the gate with: {self.written.command}"
        elif self.in_force:
            yield f"{count(self.in_force, 'case')} in force in the file."
        else:
            yield "No case is in force. Only an explicit disagreement about the rule, or a pin, makes one."

    def _held_back(self, store: CaseSummary, review: str) -> Iterator[str]:
        if store["unconfirmed"] and not self.choices.unconfirmed:
            reports = count(store["unconfirmed"], "report by viewers awaits", "reports by viewers await")
            yield f"  {reports} confirmation: {review}"
            yield "    To take reports as they are, add --unconfirmed."
        if store["contested"]:
            yield f"  {count(store['contested'], 'item')} on which reviewers differ: {review} --contested"
        if self.left_out:
            yield f"  {count(self.left_out.total(), 'case')} left by --per-direction, still in the store:"
            yield from _tally(self.left_out, "    ")
        if self.withdrawn_by_hand:
            cases = count(self.withdrawn_by_hand, "case")
            yield f"  {cases} withdrawn by hand in the file. Delete a withdrawal to undo it."

    def warnings(self) -> Iterator[str]:
        """List what the user may have to act on."""
        unknown = [quote(domain) for domain in self.choices.domains if domain not in self.domains]
        if unknown:
            known = join_names([quote(domain) for domain in sorted(self.domains)]) or "no domain"
            yield f"No case has the domain {join_names(unknown)}. There are cases of {known}."
        if self.credentials:
            yield (
                f"Held back {count(self.credentials.total(), 'case')} with a credential in the input, at "
                f"{join_names(list(self.credentials))}. If it is no secret, add --with-credentials."
            )
        for reason, number in self.unsound.most_common(_MAX_REASONS):
            yield f"{count(number, 'case is', 'cases are')} unsound. {reason}"
        yield from self.notices
        if self.erased:
            yield (
                f"The erased text is gone from {self.path}, but git history and backups still "
                "hold it, and so may run files and other exports. Remove it there too."
            )
        size = self.path.stat().st_size if self.path.is_file() else 0
        if size > LARGE_FILE_BYTES:
            yield (
                f"{self.path} is {size / limits.MIB:,.0f} MiB, and GitHub refuses a file over 100 MiB. "
                "Every case holds its whole input. To take fewer, export to a new file with "
                "--per-direction N."
            )


def _tally(counts: Counter[str], indent: str) -> Iterator[str]:
    for name, number in counts.most_common():
        yield f"{indent}{one_line(name)}: {number:,}"
