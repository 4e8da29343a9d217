"""Showing the cases that a demo produced."""

from demur import Feature
from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.inputs import title_of
from demur_cli.output import count, one_line, print_out


def show_cases(feature: Feature) -> None:
    cases = [Case.from_json(line) for line in feature.cases() if "withdraws" not in line]
    if not cases:
        print_out("\nNo case: only a real disagreement or a pin is kept, and all else expires.")
        return
    print_out(f"\n{count(len(cases), 'case')}, as demur export writes them and demur check replays them:")
    for case in cases:
        titles = [one_line(title_of(case.items[check["item"]])) for check in case.checks]
        print_out(f"\n  {case.direction}")
        for title in titles:
            print_out(f"    item    {title}")
        print_out(f"    id      {case.id}")
        print_out(f"    checks  {jsontext.dumps(case.checks)}")
        print_out(
            f"    input   {count(len(case.items), 'item')}, frozen whole, with those that nobody was shown"
        )
        if case.note:
            print_out(f"    note    {one_line(case.note)}")
