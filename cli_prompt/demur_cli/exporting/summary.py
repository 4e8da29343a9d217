"""What an export is asked for, what it did, and saying what it added and what it held back."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from demur.domain import limits
from demur.domain.case import Case
from demur.domain.jsontext import quote
from demur.domain.payloads import CaseSummary
from demur.domain.soundness import find_credentials, why_unsound
from demur_cli.advice import shell_quote
from demur_cli.checking.guards import Unguarded, guarded_by
from demur_cli.formatting import count, join_names
from demur_cli.output import one_line

# GitHub warns about a file of the first size, and refuses a push with one of the second.
LARGE_FILE_BYTES = 50 * limits.MIB
_GITHUB_LIMIT_MIB = 100
_MAX_REASONS = 3

# What is reported about the store when a file is converted without one.
NO_STORE = CaseSummary(in_force=0, unconfirmed=0, contested=0, deferred=0, agreed=0, actions=0)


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


@dataclass
class ExportResult:
    """The counts of one export, to a case file or for another tool."""

    added: Counter[str] = field(default_factory=Counter)  # by direction
    left_out: Counter[str] = field(default_factory=Counter)  # by direction, because of --per-direction
    withdrawn: Counter[str] = field(default_factory=Counter)  # by reason
    updated: int = 0
    erased: int = 0  # the cases whose text was removed from the file
    withdrawn_by_hand: int = 0  # the cases that are in force in the store, but withdrawn in the file
    replaced_notes: list[str] = field(default_factory=list)  # the cases that lost a note edited in the file
    in_force: int = 0
    is_widened: bool = False  # a case was appended again, with the feature's newer verdicts or choices
    guarded: set[str] = field(default_factory=set)  # the verdicts or fields that the exported pins guard
    store_domains: set[str] = field(default_factory=set)  # of all the cases that were on offer
    cut_line: int | None = None  # the number of a last line that had been cut short, and was removed
    cut_moved_to: Path | None = None  # where that line was put, if the store did not have it
    with_credentials: int = 0  # the cases that are held back because their input has a credential
    credential_paths: set[str] = field(default_factory=set)  # where those inputs have them
    unsound: Counter[str] = field(default_factory=Counter)  # the exported cases, by why their input is so
    written: WrittenFiles | None = None  # only for another tool

    def admits(self, case: Case, choices: Choices) -> bool:
        """Return whether a case may go into a file that people commit. If not, count it as held back."""
        paths = [] if choices.with_credentials else find_credentials(case.input)
        self.with_credentials += bool(paths)
        self.credential_paths.update(paths)
        return not paths

    def note(self, case: Case) -> None:
        """Note what an exported case guards, and whether a replay of it can mean anything."""
        if case.is_pin:
            self.guarded |= guarded_by(case)
        reason = why_unsound(case.input)
        if reason:
            self.unsound[reason] += 1

    def credentials_notice(self) -> str | None:
        """Say how many cases are held back for a credential, and where they have it."""
        if not self.with_credentials:
            return None
        return one_line(
            f"{count(self.with_credentials, 'case')} with a credential in the input, at "
            f"{join_names(sorted(self.credential_paths))}. If it is no secret, add --with-credentials."
        )


class HeldBackJson(TypedDict):
    """What could be a case, but is not in the file."""

    unconfirmed: int
    contested: int
    per_direction: dict[str, int]
    withdrawn_by_hand: int
    credentials: int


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
    unsound: int  # the cases whose input cannot hold all that the model saw
    files: NotRequired[list[str]]
    command: NotRequired[str | None]


@dataclass(frozen=True)
class ExportSummary:
    """All that there is to say about one export."""

    format: str
    feature: str | None
    path: Path
    result: ExportResult
    choices: Choices
    store: CaseSummary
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
                "credentials": result.with_credentials,
            },
            "no_case": {
                "agreed": self.store["agreed"],
                "deferred": self.store["deferred"],
                "actions": self.store["actions"],
            },
            "unguarded": self.unguarded.names if self.unguarded else [],
            "unsound": result.unsound.total(),
        }
        if result.written:
            summary["files"] = [str(file) for file in result.written.files]
            summary["command"] = result.written.command
        return summary

    def lines(self) -> Iterator[str]:
        """Write the summary for people."""
        yield from self._change_lines()
        held_back = list(self._held_back_lines())
        if held_back:
            yield "Held back:"
            yield from held_back
        if self.choices.unconfirmed and self.store["unconfirmed"]:
            yield f"This includes {count(self.store['unconfirmed'], 'unconfirmed report')} by viewers."
        if self.store["agreed"]:
            yield (
                f"Reviewers also agreed with {count(self.store['agreed'], 'item')}. "
                "An agreed item becomes a case only when you pin it."
            )
        if self.choices.domains and any(self.store[name] for name in ("unconfirmed", "contested", "agreed")):
            yield "The reports and items above are counted over all domains."
        if self.unguarded and self.result.in_force:
            yield self.unguarded.advice(self.choices.domains, self.store_flags)
        yield from self._closing_lines()

    def warnings(self) -> Iterator[str]:
        """List what the user may have to act on."""
        result = self.result
        if not result.store_domains.issuperset(self.choices.domains):
            yield f"Warning: {unknown_domains_warning(self.choices.domains, result.store_domains)}"
        for reason, number in result.unsound.most_common(_MAX_REASONS):
            yield one_line(f"Warning: {count(number, 'case is', 'cases are')} unsound. {reason}")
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
        if self.result.written:
            return None
        if not self.result.in_force:
            return f"demur review {self.feature}{self.store_flags}"
        if self.result.added:
            return f"demur check {shell_quote(self.path)} --run MODULE:FUNCTION"
        return None

    def _reports_held_back(self) -> int:
        if self.choices.unconfirmed:
            return 0
        return self.store["unconfirmed"]

    def _change_lines(self) -> Iterator[str]:
        result = self.result
        if result.added:
            verb = "Wrote" if self.result.written else "Added"
            yield f"{verb} {count(result.added.total(), 'case')} to {self.path}:"
            yield from _tally(result.added, "  ")
        else:
            yield f"No new case for {self.path}."
        if result.updated:
            yield f"Updated {count(result.updated, 'case')} whose note or other details have changed."
        if result.is_widened:
            yield "The file now accepts the verdicts or choices that the feature has gained."
        if result.withdrawn:
            yield f"Withdrew {count(result.withdrawn.total(), 'case')}:"
            yield from _tally(result.withdrawn, "  ")
        if result.erased:
            yield f"Removed the erased text of {count(result.erased, 'case')}."

    def _held_back_lines(self) -> Iterator[str]:
        review = f"demur review {self.feature}{self.store_flags}"
        reports = self._reports_held_back()
        if reports:
            verb = "awaits" if reports == 1 else "await"
            yield f"  {count(reports, 'report')} by viewers {verb} confirmation: {review}"
            yield "    To take reports as they are, add --unconfirmed."
        if self.store["contested"]:
            items = count(self.store["contested"], "item")
            yield f"  {items} on which reviewers differ: {review} --contested"
        if self.result.with_credentials:
            yield f"  {self.result.credentials_notice()}"
        if self.result.left_out:
            cases = count(self.result.left_out.total(), "case")
            yield f"  {cases} left by --per-direction, still in the store:"
            yield from _tally(self.result.left_out, "    ")
        if self.result.withdrawn_by_hand:
            cases = count(self.result.withdrawn_by_hand, "case")
            yield f"  {cases} withdrawn by hand in the file. Delete a withdrawal to undo it."

    def _closing_lines(self) -> Iterator[str]:
        if self.result.written:
            for file in self.result.written.adapter_files:
                yield f"Also wrote {file}."
            if self.result.written.command:
                yield f"Run the gate with: {self.result.written.command}"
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
