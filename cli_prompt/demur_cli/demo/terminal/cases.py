"""Prints what a demo's review came to, and the cases that it gave."""

from demur import Feature
from demur.domain import jsontext
from demur.domain.case import Case, is_withdrawal
from demur.domain.errors import UnavailableError
from demur.domain.inputs import title_of
from demur_cli.formatting import count
from demur_cli.output import one_line, print_out
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import ReviewResult
from demur_cli.review_ui.run import print_summary


def show_result(feature: Feature, result: ReviewResult) -> None:
    """Print a review's counts and the cases. Raise UnavailableError if any answer was not saved."""
    print_summary(result.summary, ReviewQuery().empty_message)
    if result.summary.unsaved or result.refusals:
        raise UnavailableError(
            "The demo could not save every answer, for the reason above. Its folder is temporary, so they "
            "are gone. Put that right, and run it again."
        )
    _show_cases(feature)


def _show_cases(feature: Feature) -> None:
    """Print each case that is in force."""
    cases = [Case.from_json(line) for line in feature.cases() if not is_withdrawal(line)]
    if not cases:
        print_out("\nNo case: only a real disagreement or a pin is kept, and all else expires.")
        return
    print_out(f"\n{count(len(cases), 'case')}, as demur export writes them and demur check replays them:")
    for case in cases:
        _print_case(case)


def _print_case(case: Case) -> None:
    print_out(f"\n  {case.direction}")
    for check in case.checks:
        title = title_of(case.items[str(check["item"])])
        print_out(f"    item    {one_line(title)}")
    print_out(f"    id      {case.id}")
    print_out(f"    checks  {jsontext.dumps(case.checks)}")
    items = count(len(case.items), "item")
    print_out(f"    input   {items}, frozen whole, with those that nobody was shown")
    if case.note:
        print_out(f"    note    {one_line(case.note)}")
