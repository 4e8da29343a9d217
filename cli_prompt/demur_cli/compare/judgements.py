"""The two files that a judge may touch: the pairs to read, and the judgements to append to."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Final, Literal, Self, TypedDict

from demur.domain import clock, jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.values import Difference
from demur.files.atomic import sync, sync_folder
from demur.files.jsonl import SharedValues, located, read_json_lines
from demur.files.text import open_unicode
from demur_cli.compare.differences import find_changes

PAIRS_FILE: Final = "pairs.jsonl"
JUDGEMENTS_FILE: Final = "judgements.jsonl"

Side = Literal["a", "b"]
Better = Literal["a", "b", "equivalent", "deferred"]  # what a judge can say of a pair

SIDES: Final[tuple[Side, ...]] = ("a", "b")
OTHER_SIDE: Final[dict[Side, Side]] = {"a": "b", "b": "a"}

# The values of a judgement's `by` that the report counts.
PERSON: Final = "person"
PROGRAM: Final = "program"


@dataclass(frozen=True)
class Pair:
    """An input and two outputs for it, as a line of the pairs file. `pair` is its id."""

    pair: str
    input: Json
    a: Json
    b: Json
    scale: tuple[str, ...] = ()  # the verdicts, lowest first, if they are known to be a scale
    spec: OutputSpec | None = None  # what the feature declares, if the pair comes from its stored traffic

    def output(self, side: Side) -> Json:
        """Return the output on one side."""
        return self.a if side == "a" else self.b

    def changes(self, first: Json, second: Json) -> list[Difference]:
        """List the values that change from one of its outputs to the other."""
        return find_changes(self.input, first, second, self.spec, self.scale)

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
    by: str | None = None  # PERSON, PROGRAM, or whatever another tool wrote
    judge: str | None = None  # the name of the function that judged
    position_bias: bool = False  # whether the function's answer changed when the sides were swapped

    @classmethod
    def from_json(cls, line: JsonObject) -> Self:
        """Read a line that any tool may have written. An optional field of the wrong type is ignored."""
        better: Json = line.get("better")
        if better not in (*SIDES, "equivalent", "deferred"):
            raise InputError.at("better", f'is {quote(better)}. Use "a", "b", "equivalent" or "deferred".')
        material: Json = False
        if better in SIDES:
            material = line.get("material")
        if not isinstance(material, bool):
            # A guess would either invent a regression or hide one.
            advice = "When a side is better, use true or false."
            raise InputError.at("material", f"is {quote(material)}. {advice}")
        by = _optional_text(line, "by")
        if by:
            by = by.strip().lower()
        return cls(
            better,
            material,
            note=_optional_text(line, "note"),
            by=by,
            judge=_optional_text(line, "judge"),
            position_bias=line.get("position_bias") is True,
        )


Judgements = Mapping[str, Judgement]  # the latest judgement of each pair that has one, by the pair's id


class JudgingProgress(TypedDict):
    """How far the judging has come. `demur compare judge --json` prints these fields."""

    judged: int
    deferred: int
    unjudged: int
    position_bias: int


def read_pairs(folder: Path) -> list[Pair]:
    """Read a comparison's pairs, in the order in which they are to be judged."""
    path = folder / PAIRS_FILE
    if not path.is_file():
        raise InputError(f"There is no {path}. Make it with: demur compare start OLD NEW --out {folder}")
    pairs = []
    values = SharedValues()  # Every pair of a fixture repeats its input, and often an output.
    for number, line in read_json_lines(path):
        with located(path, number):
            pairs.append(_read_pair(line, values))
    return pairs


def _read_pair(line: Json, values: SharedValues) -> Pair:
    has_fields = isinstance(line, dict) and line.keys() >= {"pair", "input", "a", "b"}
    if has_fields and isinstance(line["pair"], str):
        # NaN raises the first, and a malformed scale or spec the others. Demur writes none of them.
        with suppress(ValueError, TypeError, KeyError):
            input, a, b = values.share(line["input"]), values.share(line["a"]), values.share(line["b"])
            spec = OutputSpec.from_json(line["spec"]) if "spec" in line else None
            return Pair(line["pair"], input, a, b, tuple(line.get("scale", ())), spec)
    raise InputError("This is not a pair. Restore the file, or start again in another folder.")


def read_judgements(folder: Path, pairs: list[Pair]) -> Judgements:
    """Read the judgements of these pairs. The last line about a pair decides."""
    path = folder / JUDGEMENTS_FILE
    if not path.exists():
        return {}
    pair_ids = {pair.pair for pair in pairs}
    judgements = {}
    for number, line in read_json_lines(path):
        with located(path, number):
            if not isinstance(line, dict):
                raise InputError(f"{quote(line)} is not a judgement. Each line holds one JSON object.")
            pair_id = line.get("pair")
            if not isinstance(pair_id, str) or pair_id not in pair_ids:
                advice = "Remove the line if it belongs to another comparison."
                raise InputError.at("pair", f"{quote(pair_id)} is not in {PAIRS_FILE}. {advice}")
            judgements[pair_id] = Judgement.from_json(line)
        if line["better"] == "deferred" and line.get("undone") is True:
            del judgements[pair_id]
    return judgements


def open_pairs(pairs: list[Pair], judgements: Judgements) -> list[Pair]:
    """List the pairs that still need a judge: the unjudged ones, and then the deferred ones."""
    unjudged = []
    deferred = []
    for pair in pairs:
        if pair.pair not in judgements:
            unjudged.append(pair)
        elif judgements[pair.pair].better == "deferred":
            deferred.append(pair)
    return unjudged + deferred


def count_progress(pairs: list[Pair], judgements: Judgements) -> JudgingProgress:
    """Count the pairs that are judged, deferred and unjudged."""
    deferred = sum(judgement.better == "deferred" for judgement in judgements.values())
    return {
        "judged": len(judgements) - deferred,
        "deferred": deferred,
        "unjudged": len(pairs) - len(judgements),
        "position_bias": sum(judgement.position_bias for judgement in judgements.values()),
    }


def append(folder: Path, pair_id: str, judgement: Judgement | None) -> None:
    """Add a line to the judgements file, and wait until it is on disk.

    None makes the pair unjudged again. It is written as a deferral with `undone`, so that a tool which does
    not know that field still takes the pair to be open.
    """
    line: dict[str, object] = {"pair": pair_id, "better": "deferred", "material": False}
    if judgement is None:
        line["undone"] = True
    else:
        for name, value in asdict(judgement).items():
            if value:
                line[name] = value
    line["at"] = clock.to_text(clock.now())

    path = folder / JUDGEMENTS_FILE
    is_new = not path.exists()
    if not is_new:
        _require_utf8(path)
    with path.open("ab+") as file:
        if _lacks_final_line_break(file):
            file.write(b"\n")
        file.write(jsontext.line(line))
        file.flush()
        sync(file.fileno())
    if is_new:
        sync_folder(folder)


def _require_utf8(path: Path) -> None:
    """Raise InputError if the file has another encoding, which a line of UTF-8 would garble."""
    with open_unicode(path) as file:
        if file.encoding != "utf-8":
            raise InputError(f"{path} is {file.encoding.upper()}. Save it as UTF-8 before adding to it.")


def _lacks_final_line_break(file: BinaryIO) -> bool:
    """Return whether the file ends in the middle of a line, as another tool may have left it."""
    size = file.seek(0, os.SEEK_END)
    if size == 0:
        return False
    file.seek(size - 1)
    return file.read(1) != b"\n"


def _optional_text(line: JsonObject, name: str) -> str | None:
    value = line.get(name)
    if isinstance(value, str) and value:
        return value
    return None
