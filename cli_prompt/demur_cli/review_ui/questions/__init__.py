"""The question that `x` opens: by the rule, what should the output have been?

`base` has what all kinds of feature share. A kind adds a subclass that draws its choices and reads their
keys, and a branch in `open_question`.
"""

from typing import assert_never

from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.questions.fields import FieldsQuestion
from demur_cli.review_ui.questions.prose import ProseQuestion
from demur_cli.review_ui.questions.verdicts import ScaleQuestion, SelectionQuestion, VerdictQuestion


def open_question(parent: Mode) -> Mode:
    """Open the rule question about the current item, in the form that its kind needs."""
    spec = parent.session.current.spec
    match spec.kind:
        case "verdict" if spec.ordered:
            return ScaleQuestion(parent)
        case "verdict":
            return VerdictQuestion(parent)
        case "selection":
            return SelectionQuestion(parent)
        case "fields":
            return FieldsQuestion(parent)
        case "text":
            return ProseQuestion(parent)
        case _:
            assert_never(spec.kind)
