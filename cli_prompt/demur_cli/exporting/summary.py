"""What an export is asked for, and its account of what it added and what it held back."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain.case import Case
from demur.domain.jsontext import JsonObject, quote
from demur.domain.payloads import CaseSummary
from demur.domain.soundness import find_credentials, why_unsound
from demur_cli.checking.guards import guarded_by
from demur_cli.exporting.sampling import beyond_quota
from demur_cli.formatting import count, join_names
from demur_cli.output import one_line

NO_CASE = "There is no case. Only an explicit disagreement about the rule, or a pin, makes one."


@dataclass
class Export:
    """One export, to a case file or for another tool: which cases it may take, and what became of them."""

    domains: Sequence[str] = ()
    per_direction: int | None = None
    with_credentials: bool = False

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
    seen_domains: set[str] = field(default_factory=set)

    def has_domain(self, domain: str | None) -> bool:
        """Return whether the cases of this domain are asked for."""
        self.seen_domains.add(domain or "")
        return not self.domains or (domain or "") in self.domains

    def admits(self, case: Case) -> bool:
        """Return whether a case may go into a file that people commit. If not, count it as held back."""
        paths = [] if self.with_credentials else find_credentials(case.input)
        if paths:
            self.credentials[join_names(paths)] += 1
        return not paths

    def leave_out(self, new: Iterable[Case], in_file: Iterable[Case] = ()) -> set[str]:
        """Return the ids of the new cases that --per-direction leaves out, and count them."""
        directions = beyond_quota(new, self.per_direction, in_file) if self.per_direction else {}
        self.left_out.update(directions.values())
        return set(directions)

    def note(self, case: Case) -> None:
        """Note what an exported case guards, and whether a replay of it can mean anything."""
        if case.is_pin:
            self.guarded |= guarded_by(case)
        reason = why_unsound(case.input)
        if reason:
            self.unsound[reason] += 1

    def to_json(self, store: CaseSummary) -> JsonObject:
        """Give the counts to programs."""
        return {
            "added": self.added.total(),
            "directions": dict(self.added.most_common()),
            "updated": self.updated,
            "withdrawn": self.withdrawn.total(),
            "erased": self.erased,
            "in_force": self.in_force,
            "held_back": {
                "unconfirmed": store["unconfirmed"],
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
            "unsound": self.unsound.total(),
        }

    def lines(self, verb: str, path: Path, store: CaseSummary, review: str) -> Iterator[str]:
        """Give the counts to people. `review` is the command that reviews the feature."""
        yield from _tally(self.added, f"{verb} ", f" to {path}") or [f"No new case for {path}."]
        if self.updated:
            yield f"Updated {count(self.updated, 'case')} whose note or other details have changed."
        yield from _tally(self.withdrawn, "Withdrew ")
        yield from _tally(self.left_out, "Left ", " in the store, because of --per-direction")
        if self.withdrawn_by_hand:
            yield f"Held back {count(self.withdrawn_by_hand, 'case')} that someone withdrew in the file."
        if store["unconfirmed"]:
            reports = count(store["unconfirmed"], "report")
            yield f"Held back {reports} by viewers. Add --unconfirmed, or confirm with: {review}"
        if store["contested"]:
            items = count(store["contested"], "item")
            yield f"Held back {items} on which reviewers differ: {review} --contested"
        if store["agreed"]:
            agreed = count(store["agreed"], "agreed item")
            yield f"Left out {agreed}. An agreed item becomes a case only when you pin it."

    def warnings(self) -> Iterator[str]:
        """List what the user may have to act on."""
        known = join_names([quote(domain) for domain in sorted(self.seen_domains)]) or "no domain"
        for domain in sorted(set(self.domains) - self.seen_domains):
            yield f"No case has the domain {quote(domain)}. There are cases of {known}."
        if self.credentials:
            yield (
                f"Held back {count(self.credentials.total(), 'case')} with a credential in the input, at "
                f"{join_names(list(self.credentials))}. If it is no secret, add --with-credentials."
            )
        for reason, number in self.unsound.most_common(3):
            yield f"{count(number, 'case is', 'cases are')} unsound. {reason}"
        if self.erased:
            yield (
                f"Removed the erased text of {count(self.erased, 'case')}, but git history and backups still "
                "hold it, and so may run files and other exports. Remove it there too."
            )


def _tally(cases: Counter[str], before: str, after: str = "") -> list[str]:
    """Write a sentence about some cases, and how many there are of each sort. No case gives no line."""
    if not cases:
        return []
    sorts = [f"  {one_line(name)}: {number:,}" for name, number in cases.most_common()]
    return [f"{before}{count(cases.total(), 'case')}{after}:", *sorts]
