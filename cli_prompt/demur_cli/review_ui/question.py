"""The two questions that the review asks outright: about the rule, and about a viewer's report."""

from itertools import islice

from demur.domain.answers import AGREED, Answer
from demur_cli.review_ui import messages
from demur_cli.review_ui.entry import Entry, answer_of
from demur_cli.terminal.bars import divider
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.style import DIFFERS, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, cells, fit, flow, paragraph

_ONE_A_LINE = 4  # more verdicts than this are set side by side


def wording(fault: str) -> str:
    if fault == "rule":
        return "The rule itself is wrong. By a better rule, what should this have been?"
    return "By the rule, what should this have been?"


def remark(entry: Entry, verdict: str) -> str:
    if verdict == entry.verdict:
        return "as the model said"
    return "as reported" if any(report["expected"] == verdict for report in entry.reports) else ""


def rule_question(entry: Entry, fault: str, rule: Pane, width: int, height: int) -> list[Line]:
    asked = [[], *paragraph(wording(fault), width, f"{STRONG} {DIFFERS}"), *_choices(entry, width)]
    text = entry.decision["rule"].strip()
    room = max(height - len(asked) - 1, 1)
    needed = len(list(islice(paragraph(text, width), room)))
    lines = rule.view(width, lambda: paragraph(text, width), needed)
    hint = "↑↓ more of the rule" if rule.more_below or rule.top else ""
    return [divider(width, [(STRONG, "The rule")], hint), *lines, *asked]


def _choices(entry: Entry, width: int) -> list[Line]:
    verdicts: list[str] = entry.decision["verdicts"]
    names = [fit(verdict, width - 26) for verdict in verdicts[:9]]
    column = max(map(cells, names))
    lines: list[Line] = []
    for digit, (verdict, name) in enumerate(zip(verdicts, names, strict=False), 1):
        said = remark(entry, verdict)
        if len(verdicts) <= _ONE_A_LINE:
            name = fit(name, column + 1, pad=True)
        elif said:
            said = "(model)" if verdict == entry.verdict else "(reported)"
        lines.append([(KEY, f"  {digit} "), (PLAIN, name), (QUIET, said and f" {said}")])
    if len(verdicts) > _ONE_A_LINE:
        lines = flow(lines, width, gap=0)
    if rest := verdicts[9:]:
        lines.append(
            [(KEY, "  / "), (PLAIN, f"then type to find {len(rest):,} more: "), (QUIET, ", ".join(rest))]
        )
    if entry.ahead:
        lines.append([(KEY, "  b "), (PLAIN, "it should have come before…")])
    return lines


def report_choice(entry: Entry, width: int) -> list[Line]:
    """Each key is spelled out with its consequence, since "agree" could mean with the viewer or the model."""
    reported = messages.claim(entry, answer_of(entry.reports[0]))
    rejected = messages.claim(entry, Answer(AGREED))
    return [
        divider(width, [(STRONG, "By the rule, who is right?")]),
        [(KEY, "  c "), (STRONG, "Confirm"), (PLAIN, f" the report, as a case: {reported}")],
        [(KEY, "  a "), (STRONG, "Reject"), (PLAIN, f" the report, and agree with the model: {rejected}")],
    ]
