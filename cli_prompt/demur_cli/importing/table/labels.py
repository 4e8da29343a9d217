"""Reads what a person made of an item, and turns that label into an answer or an action."""

from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur_cli.formatting import count
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import Cells
from demur_cli.importing.findings import LogFindings, ValueCounts, quote_all
from demur_cli.importing.staging import LoggedDecision
from demur_cli.importing.vocabulary import Vocabulary, means_nothing


class LabelColumn:
    """The column of --judgement or --behaviour, if there is one."""

    def __init__(self, mapping: ColumnMapping, feature: FeatureDefinition, findings: LogFindings) -> None:
        self._column = mapping.label
        self._is_judgement = bool(mapping.judgement)
        self._verdicts = feature.verdicts
        self._findings = findings
        self._vocabulary = Vocabulary(feature.verdicts, mapping.maps)
        self._ambiguous = set(map(fold_value, mapping.ambiguous))
        self._unknown_labels = ValueCounts()

    def read(self, cells: Cells, line: int) -> str | None:
        """Return the verdict that a row's label stands for, or None if it asserts nothing."""
        if not self._column:
            return None
        text = text_of(cells[self._column])
        if not text:
            self._findings.empty_labels += 1
            return None
        if self._ambiguous and fold_value(text) in self._ambiguous:
            self._findings.ambiguous.add(fold_value(text), line)
            return None
        verdict = self._vocabulary.verdict_for(text)
        if verdict is None:
            self._unknown_labels.add(text, line)
        return verdict

    def attach(self, decision: LoggedDecision, item: str, label: str, model_verdict: str) -> None:
        """Add an item's label to its decision. Behaviour only ever becomes an action (law 2)."""
        if not self._is_judgement:
            decision.actions.append({"item": item, "did": label})
        elif label == model_verdict:
            decision.answers.append({"item": item, "answer": "agreed"})
        else:
            decision.answers.append({"item": item, "answer": "disagreed", "expected": label})

    def finish(self) -> None:
        """Report each label that stands for no verdict, once, with the number of its rows."""
        for label, rows in self._unknown_labels.counts.items():
            fix = "If it is no answer, name it with --ambiguous."
            may_be_mapped = not (self._is_judgement and means_nothing(label))
            if may_be_mapped:
                fix = f"If it stands for one, say which with --map VALUE=VERDICT. {fix}"
            self._findings.add_error(
                f"the label {quote(label)} in {quote(self._column)} ({count(rows, 'row')}) "
                f"is not one of the verdicts {quote_all(self._verdicts)}. {fix}",
                self._unknown_labels.first_lines[label],
            )
