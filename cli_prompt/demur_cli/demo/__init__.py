"""`demur demo`: invented examples to try Demur on. This module has what the two demos share."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from demur import Client, Feature
from demur.domain import jsontext
from demur.domain.case import Case, is_withdrawal
from demur.domain.inputs import title_of
from demur_cli.formatting import count
from demur_cli.output import one_line, print_err, print_out


@contextmanager
def temporary_store(example: str) -> Iterator[Client]:
    """Give the demo a database and a spool of its own. Afterwards, delete them and print an example."""
    usual_spool = os.environ.get("DEMUR_SPOOL", "")
    with tempfile.TemporaryDirectory(prefix="demur-demo-") as folder:
        path = Path(folder) / "demo.db"
        print_err(f"The demo's database is {path}, and is deleted when the demo ends.\n")
        os.environ["DEMUR_SPOOL"] = folder
        try:
            with Client(f"sqlite:///{path}", reviewer="you") as client:
                yield client
        finally:
            os.environ["DEMUR_SPOOL"] = usual_spool
    print_err("\nThe demo's database is gone. To use Demur, watch the function that calls")
    print_err(f"your model:\n\n{example}")


def show_cases(feature: Feature) -> None:
    """Print each case that is in force."""
    cases = [Case.from_json(line) for line in feature.cases() if not is_withdrawal(line)]
    if not cases:
        print_out("\nNo case: only a real disagreement or a pin is kept, and all else expires.")
        return
    print_out(f"\n{count(len(cases), 'case')}, as demur export writes them and demur check replays them:")
    for case in cases:
        print_out(f"\n  {case.direction}")
        print_out(f"    item    {title_of(case.items[str(case.checks[0]['item'])])}")
        print_out(f"    id      {case.id}")
        print_out(f"    checks  {jsontext.dumps(case.checks)}")
        print_out(f"    input   {len(case.items)} items, frozen whole, with those that nobody was shown")
        if case.note:
            print_out(f"    note    {one_line(case.note)}")
