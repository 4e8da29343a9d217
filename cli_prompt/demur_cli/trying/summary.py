"""What `demur try` prints for a person."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from demur import Feature
from demur.domain.errors import and_more
from demur_cli import report_printer as printer
from demur_cli.advice import store_flags
from demur_cli.formatting import NO_DOMAIN, TextTable, count, number_cells
from demur_cli.output import one_line
from demur_cli.terminal.text import fit
from demur_cli.trying.outcomes import INVALID_OUTPUT, OUTCOMES, Outcome
from demur_cli.trying.result import ListedItem, OutcomeCounts, Plan, TryResult

_MAX_ROWS = 8  # of each table
_MAX_BROKEN = 5
_MAX_ERRORS = 3
_TITLE_CELLS = 70
_SAID_CELLS = 200
_ERROR_CELLS = 300


def describe_plan(plan: Plan) -> str:
    """Say how many calls will be made, and what the limit leaves out."""
    text = (
        f"Making {count(plan['calls'], 'call')} for {count(plan['inputs'], 'distinct input')}, "
        f"{plan['answered']:,} of them answered."
    )
    if plan["left_out"]:
        text += f" {_describe_left_out(plan)}"
    return text


def print_result(result: TryResult, *, has_prose: bool) -> None:
    """Print the counts, then the tables, then what broke and what failed."""
    printer.title(f"{result['feature']}: the change on {count(result['inputs'], 'stored input')}")
    printer.paragraph(f"Disagreed before: {result['fixed']:,} fixed, {result['still_wrong']:,} still wrong")
    printer.paragraph(f"Agreed before: {result['kept']:,} kept, {result['broke']:,} broke")
    printer.paragraph(f"Not answered: {result['changed']:,} changed, {result['unchanged']:,} unchanged")
    _print_table("direction", result["directions"])
    if list(result["domains"]) != [""]:
        _print_table("domain", _worst_first(result["domains"]))
    _print_broken(_broken_items(result), has_prose)
    _print_errors([item for item in result["items"] if item["outcome"] == "errors"])
    notes = _notes(result, has_prose)
    if notes:
        printer.heading("Notes")
    for note in notes:
        printer.bullet(note)


def describe_asking(result: TryResult, feature: Feature) -> str | None:
    """Say what `--ask` did, or what it would do."""
    if result.get("asked"):
        command = f"demur review {feature.name}{store_flags(feature)}"
        return f"The next review starts with the {count(result['asked'], 'changed item')}. Next: {command}"
    if "asked" in result:
        return "No unanswered item changed, so there is nothing to ask."
    if result["changed"]:
        return f"To put the {count(result['changed'], 'changed item')} first in the next review, add --ask."
    return None


def conclusion(result: TryResult, allowed_breaks: int) -> str:
    """Say whether the change passes, and if not, why."""
    causes = []
    if result["broke"] > allowed_breaks:
        causes.append(f"{result['broke']:,} broke, and --allow-breaks is {allowed_breaks:,}")
    if result["errors"]:
        causes.append(f"{count(result['errors'], 'item')} had errors")
    if causes:
        return f"The change fails: {'; '.join(causes)}."
    if not result["kept"] + result["broke"]:
        return "Nothing broke, but nothing could: reviewers have agreed with none of these items."
    text = f"The change passes: {result['fixed']:,} fixed, {result['broke']:,} broke."
    if result["left_out_answered"]:
        text += f" It was not tried on {count(result['left_out_answered'], 'answered input')}."
    return text


def _describe_left_out(plan: Plan) -> str:
    return (
        f"--limit left out {plan['left_out']:,} more, {plan['left_out_answered']:,} of them answered. "
        f"To try all, give --limit {plan['inputs'] + plan['left_out']}."
    )


def _worst_first(domains: Mapping[str, OutcomeCounts]) -> dict[str, OutcomeCounts]:
    names = sorted(domains, key=lambda name: domains[name]["fixed"] - domains[name]["broke"])
    return {name or NO_DOMAIN: domains[name] for name in names}


def _print_table(label: str, groups: Mapping[str, OutcomeCounts]) -> None:
    """Print a row for each group, and a column for each outcome that any group has."""
    columns: list[Outcome] = []
    for outcome in OUTCOMES:
        if any(counts[outcome] for counts in groups.values()):
            columns.append(outcome)
    rows = []
    for name, counts in list(groups.items())[:_MAX_ROWS]:
        rows.append([name, *number_cells(*(counts[outcome] for outcome in columns))])
    if rows:
        printer.heading(f"By {label}")
        printer.table(TextTable([label, *(outcome.replace("_", " ") for outcome in columns)], rows))
        _print_left_off(len(groups) - len(rows))


def _broken_items(result: TryResult) -> list[ListedItem]:
    """List the items that broke, taking one from each domain in turn, and starting with the worst."""
    by_domain = defaultdict(list)
    for item in result["items"]:
        if item["outcome"] == "broke":
            by_domain[item["domain"] or NO_DOMAIN].append(item)
    worst_first = [by_domain[name] for name in _worst_first(result["domains"])]
    items: list[ListedItem] = []
    for turn in zip_longest(*worst_first):
        items += [item for item in turn if item is not None]
    return items


def _print_broken(items: Sequence[ListedItem], has_prose: bool) -> None:
    if items:
        printer.heading("Broke")
    for item in items[:_MAX_BROKEN]:
        where = f"decision {item['decision']}"
        if item["domain"]:
            where = f"{item['domain']}, {where}"
        printer.paragraph(f"{fit(one_line(item['title']), _TITLE_CELLS)} ({where})")
        _print_said("    was: ", item["old"], item["old_reason"])
        _print_said("    now: ", item["new"], item["new_reason"])
        # An agreed verdict or field is itself what was asked for. Words that were pinned are not.
        if has_prose:
            _print_said("    needs: ", "; ".join(item["expected"]), None)
    _print_left_off(len(items) - _MAX_BROKEN)


def _print_said(lead: str, said: str, reason: str | None) -> None:
    if reason:
        said += f": {reason}"
    printer.paragraph(fit(one_line(said), _SAID_CELLS), lead)


def _print_errors(items: Sequence[ListedItem]) -> None:
    counts = Counter(item["error"] or "" for item in items)
    if counts:
        printer.heading("Errors")
    for error, number in counts.most_common(_MAX_ERRORS):
        printer.bullet(f"{count(number, 'item')}: {fit(one_line(error), _ERROR_CELLS)}")
    _print_left_off(len(counts) - _MAX_ERRORS)


def _print_left_off(number: int) -> None:
    if number > 0:
        printer.paragraph(f"{and_more(number).capitalize()}, which --json lists.")


def _notes(result: TryResult, has_prose: bool) -> list[str]:
    notes = []
    if len(result["domains"]) > 1:
        for name, counts in list(_worst_first(result["domains"]).items())[:_MAX_ROWS]:
            if counts["broke"] > counts["fixed"]:
                notes.append(
                    f"{name} gets worse: {counts['broke']:,} broke against {counts['fixed']:,} fixed."
                )
    if any((item["error"] or "").startswith(INVALID_OUTPUT) for item in result["items"]):
        notes.append(
            "An output is held to what the store has declared. If the change adds or renames a verdict or a "
            "choice, declare that first. See: demur feature --help"
        )
    if result["answered"]:
        notes.append(
            "Answered items are not a sample of traffic: reviews ask about the doubtful ones first. "
            "Read these counts as examples, and not as accuracy."
        )
    if has_prose:
        notes.append(
            "Prose is held only to the words that reviewers or pins ask for, so an agreed reply is kept if "
            "it is valid. To judge its quality, add --compare DIR."
        )
    if result["unstable"]:
        notes.append(f"The samples of {count(result['unstable'], 'item')} differed. The majority counts.")
    if result["left_out"]:
        notes.append(_describe_left_out(result))
    return notes
