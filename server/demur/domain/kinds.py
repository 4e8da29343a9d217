"""The kinds of feature, and what each one means.

A kind says what form the model's output has. `KINDS` holds the plain facts about each, `outputs` reads each
form, and `check_ops` says which checks apply to it. Elsewhere, code that depends on the kind uses `match`
with `assert_never`, so that mypy lists the places that a new kind must reach.
"""

from dataclasses import dataclass
from typing import Final, Literal

Kind = Literal["verdict", "selection"]

# The two verdicts of a selection.
INCLUDE: Final = "include"
OMIT: Final = "omit"


@dataclass(frozen=True)
class KindFacts:
    """What is true of every feature of one kind."""

    output_key: str  # the key of the output that holds the decision
    output_form: str  # the output, as a message describes it
    # The kind's own verdicts, and which of them are hidden. None means that each feature declares them.
    fixed_verdicts: tuple[str, ...] | None = None
    fixed_hidden: tuple[str, ...] | None = None


KINDS: Final[dict[Kind, KindFacts]] = {
    "verdict": KindFacts(output_key="verdicts", output_form='{"verdicts": {item id: verdict}}'),
    "selection": KindFacts(
        output_key="selection",
        output_form='{"selection": [item id, …]}',
        fixed_verdicts=(INCLUDE, OMIT),
        fixed_hidden=(OMIT,),
    ),
}


@dataclass(frozen=True)
class OutputSpec:
    """What a valid output may say. A feature's definition and a case each have one."""

    kind: Kind
    verdicts: tuple[str, ...]
