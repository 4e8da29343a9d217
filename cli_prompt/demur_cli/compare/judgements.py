"""The two files that a judge may touch: the pairs to read, and the judgements to append to."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Final, Literal, Self

from demur.domain import clock, jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.values import Difference
from demur.files.atomic import sync, sync_folder
from demur.files.jsonl import SharedValues, located, read_json_lines
from demur.files.text import open_unicode
from demur_cli.compare.differences import find_changes
from demur_cli.formatting import shell_quote

PAIRS_FILE: Final = "pairs.jsonl"
JUDGEMENTS_FILE: Final = "judgements.jsonl"

Side = Literal["a", "b"]
Better = Literal["a", "b", "equivalent", "deferred"]  # what a judge can say of a pair

SIDES: Final[tuple[Side, ...]] = ("a", "b")


@dataclass(frozen=True)
class Pair:
    """An input and two outputs for it, as a line of the pairs file. `pair` is its id."""

    pair: str
    input: Json
    a: Json
    b: Json
    scale: tuple[str, ...] = ()  # the verdicts, lowest first, if they are known to be a scale
    spec: OutputSpec | None = None  # what the feature declares, if the pair comes from its stored traffic

    def outputs(self, first: Side | None) -> tuple[Json, Json]:
        """Return the two outputs, starting with one side's."""
        return (self.b, self.a) if first == "b" else (self.a, self.b)

    def changes(self, first: Side | None) -> list[Difference]:
        """List the values that change from one side's output to the other."""
        return find_changes(self.input, *self.outputs(first), self.spec, self.scale)

    def to_json(self) -> JsonObject:
        """Build the pair's line."""
        line = {"pair": self.pair, "input": self.input, "a": self.a, "b": self.b}
        if self.scale:
            line["scale"] = list(self.scale)
        if self.spec:
            line["spec"] = self.spec.to_json()
        return line


@dataclass(frozen=True)
class Judgement:
    """What a judge said of one pair. The fields are those of a line of the judgements file."""

    better: Better
    material: bool = False  # whether a user would notice the difference, and be worse off
    note: str | None = None
    by: str | None = None  # "person", "program", or whatever another tool wrote
    judge: str | None = None  # the name of the function that judged
    position_bias: bool = False  # whether the function's answer changed when the sides were swapped

    @classmethod
    def from_json(cls, line: JsonObject) -> Self:
        """Read a line that any tool may have written. An optional field that is not text is ignored."""
        better: Json = line.get("better")
        if better not in (*SIDES, "equivalent", "deferred"):
            raise InputError.at("better", f'is {quote(better)}. Use "a", "b", "equivalent" or "deferred".')
        material = line.get("material") if better in SIDES else False
        if not isinstance(material, bool):  # A guess would either invent a regression or hide one.
            raise InputError.at("material", f"is {quote(material)}. With a side, use true or false.")
        texts = {name: value for name, value in line.items() if isinstance(value, str) and value}
        by = texts.get("by", "").strip().lower() or None
        position_bias = line.get("position_bias") is True
        return cls(better, material, texts.get("note"), by, texts.get("judge"), position_bias)


Pairs = Mapping[str, Pair]  # by id, in the order in which they are to be judged
Judgements = Mapping[str, Judgement]  # the latest judgement of each pair that has one, by the pair's id


class Progress:
    """How far the judging has come. `demur compare judge --json` prints these attributes."""

    def __init__(self, pairs: Pairs, judgements: Judgements) -> None:
        self.deferred = sum(judgement.better == "deferred" for judgement in judgements.values())
        self.judged = len(judgements) - self.deferred
        self.unjudged = len(pairs) - len(judgements)
        self.position_bias = sum(judgement.position_bias for judgement in judgements.values())


def read_pairs(folder: Path) -> Pairs:
    """Read a comparison's pairs."""
    path = folder / PAIRS_FILE
    if not path.is_file():
        raise InputError(f"There is no {path}. Make it with: demur compare start OLD NEW --out {folder}")
    pairs = {}
    values = SharedValues()  # Every pair of a fixture repeats its input, and often an output.
    for number, line in read_json_lines(path):
        try:
            input, a, b = (values.share(line[name]) for name in ("input", "a", "b"))
            spec = OutputSpec.from_json(line["spec"]) if "spec" in line else None
            pairs[line["pair"]] = Pair(line["pair"], input, a, b, tuple(line.get("scale", ())), spec)
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{path}, line {number}: This is not a pair. Restore the file.") from None
    return pairs


def read_judgements(folder: Path, pairs: Pairs) -> Judgements:
    """Read the judgements of these pairs. The last line about a pair decides."""
    path = folder / JUDGEMENTS_FILE
    if not path.exists():
        return {}
    judgements = {}
    for number, line in read_json_lines(path):
        with located(path, number):
            if not isinstance(line, dict):
                raise InputError(f"{quote(line)} is not a judgement. Each line holds one JSON object.")
            pair_id = line.get("pair")
            if not isinstance(pair_id, str) or pair_id not in pairs:
                advice = "Remove the line if it belongs to another comparison."
                raise InputError.at("pair", f"{quote(pair_id)} is not in {PAIRS_FILE}. {advice}")
            judgements[pair_id] = Judgement.from_json(line)
        if line["better"] == "deferred" and line.get("undone") is True:
            del judgements[pair_id]
    return judgements


def open_pairs(pairs: Pairs, judgements: Judgements) -> list[Pair]:
    """List the pairs that still need a judge: the unjudged ones, and then the deferred ones."""
    unjudged = [pair for pair_id, pair in pairs.items() if pair_id not in judgements]
    deferred = [pairs[pair_id] for pair_id, said in judgements.items() if said.better == "deferred"]
    return unjudged + deferred


def next_step(folder: Path, pairs_to_judge: int) -> str:
    """Name the command that takes a comparison further."""
    step = "judge" if pairs_to_judge else "report"
    return f"Next: demur compare {step} {shell_quote(folder)}"


def append(folder: Path, pair_id: str, judgement: Judgement | None) -> None:
    """Add a line to the judgements file, and wait until it is on disk.

    None makes the pair unjudged again. It is written as a deferral with `undone`, so that a tool which does
    not know that field still takes the pair to be open.
    """
    fields = asdict(judgement) if judgement else {"undone": True}
    line = {"pair": pair_id, "better": "deferred", "material": False}
    line |= {name: value for name, value in fields.items() if value}
    line["at"] = clock.to_text(clock.now())

    path = folder / JUDGEMENTS_FILE
    with path.open("ab+") as file, open_unicode(path) as earlier:
        if earlier.encoding != "utf-8":
            raise InputError(f"{path} is {earlier.encoding.upper()}. Save it as UTF-8 before adding to it.")
        is_new = file.tell() == 0
        if not is_new:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # Another tool may have left its last line open.
                file.write(b"\n")
        file.write(jsontext.line(line))
        file.flush()
        sync(file.fileno())
    if is_new:
        sync_folder(folder)
