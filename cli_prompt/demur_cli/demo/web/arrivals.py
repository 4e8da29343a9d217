"""Printing each disagreement and each case as it reaches the store."""

import threading

from demur import Feature
from demur.domain.case import Case, is_withdrawal
from demur.domain.inputs import title_of
from demur.domain.kinds import INCLUDE
from demur.domain.payloads import QueueDecision, ReportGroup
from demur_cli.output import one_line, print_out

# More than the invented morning has items.
_QUEUE_LIMIT = 100


def cases_in_force(feature: Feature) -> list[Case]:
    """Read the cases that have not been withdrawn."""
    return [Case.from_json(line) for line in feature.cases() if not is_withdrawal(line)]


class ArrivalPrinter:
    """Prints how the viewer's reports and the cases change. It prints only what the store holds."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._lock = threading.Lock()
        # The notes of each report in the store, by the sentence that describes the report.
        self.reports: dict[str, list[str]] = {}
        self.cases: dict[str, Case] = {}  # by id

    def print_changes(self, by_reviewer: bool = False) -> None:
        """Print the reports that were undone or made since the last call, and any new notes and cases.

        A report that goes after a reviewer's answer was settled, and not undone.
        """
        with self._lock:
            current = self._read_reports()
            for sentence in self.reports:
                if sentence not in current and not by_reviewer:
                    print_out(f"  Undone     {sentence}")
            for sentence, notes in current.items():
                if sentence not in self.reports:
                    print_out(f"  Disagreed  {sentence}")
                for note in notes:
                    if note not in self.reports.get(sentence, []):
                        print_out(f"  Note       {one_line(note)}")
            self.reports = current
            self._print_new_cases()

    def _print_new_cases(self) -> None:
        current = {case.id: case for case in cases_in_force(self._feature)}
        for case in current.values():
            if case.id not in self.cases:
                title = title_of(case.items[str(case.checks[0]["item"])])
                print_out(f"  Case       “{title}”: {case.direction}")
        self.cases = current

    def _read_reports(self) -> dict[str, list[str]]:
        queue = self._feature.queue(limit=_QUEUE_LIMIT)
        reports = {}
        for item in queue["items"]:
            decision = queue["decisions"][item["decision"]]
            for report in item["reports"]:
                sentence = f"“{item['title']}” {_describe_report(report, decision)}"
                reports[sentence] = report["notes"]
        return reports


def _describe_report(report: ReportGroup, decision: QueueDecision) -> str:
    """Say what a report claims about its item, such as "should be there"."""
    if report["before"]:
        titles = {selected["item"]: selected["title"] for selected in decision["selection"]}
        return f"should come before “{titles[report['before']]}”"
    if report["expected"] == INCLUDE:
        return "should be there"
    return "should not be there"
