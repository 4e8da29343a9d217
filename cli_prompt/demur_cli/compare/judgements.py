"""The two files that a judge may touch: the pairs to read, and the judgements to append to."""

import os
from dataclasses import dataclass
from pathlib import Path

from demur.domain import clock, jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.jsonl import located, read_json_lines

PAIRS, JUDGEMENTS = "pairs.jsonl", "judgements.jsonl"
SIDES = ("a", "b")
OTHER_SIDE = {"a": "b", "b": "a"}
EQUIVALENT, DEFERRED = "equivalent", "deferred"
PERSON, PROGRAM = "person", "program"


@dataclass(frozen=True)
class Pair:
    pair: str
    input: Json
    a: Json
    b: Json


@dataclass(frozen=True)
class Judgement:
    better: str
    material: bool = False
    note: str | None = None
    by: str | None = None  # a person, a program, or None where the line does not say
    judge: str | None = None
    position_bias: bool = False

    @classmethod
    def from_json(cls, line: JsonObject) -> "Judgement":
        better, material = line.get("better"), line.get("material")
        if better not in (*SIDES, EQUIVALENT, DEFERRED):
            raise InputError.at("better", f'is {quote(better)}. Use "a", "b", "equivalent" or "deferred".')
        # Guessing here would either invent a regression or hide one.
        if better in SIDES and not isinstance(material, bool):
            raise InputError.at(
                "material", f"is {quote(material)}. When a side is better, use true or false."
            )
        note, by, judge = (
            value if isinstance(value := line.get(name), str) and value else None
            for name in ("note", "by", "judge")
        )
        material = better in SIDES and material is True
        return cls(
            better, material, note, by and by.strip().lower(), judge, line.get("position_bias") is True
        )


def read_pairs(folder: Path) -> list[Pair]:
    path = folder / PAIRS
    if not path.is_file():
        raise InputError(f"There is no {path}. Make it with: demur compare start OLD NEW --out {folder}")
    pairs = []
    for number, line in read_json_lines(path):
        with located(path, number):
            whole = isinstance(line, dict) and line.keys() >= {"pair", "input", *SIDES}
            if not whole or not isinstance(line["pair"], str):
                raise InputError("This is not a pair. Restore the file, or start again in another folder.")
        pairs.append(Pair(line["pair"], line["input"], line["a"], line["b"]))
    return pairs


def read_judgements(folder: Path, pairs: list[Pair]) -> dict[str, Judgement]:
    """The judgement that stands for each pair that has one. The last line about a pair decides."""
    path = folder / JUDGEMENTS
    known = {pair.pair for pair in pairs}
    standing: dict[str, Judgement] = {}
    for number, line in read_json_lines(path) if path.exists() else ():
        with located(path, number):
            if not isinstance(line, dict):
                raise InputError(f"{quote(line)} is not a judgement. Each line holds one JSON object.")
            pair = line.get("pair")
            if not isinstance(pair, str) or pair not in known:
                advice = "Remove the line if it belongs to another comparison."
                raise InputError.at("pair", f"{quote(pair)} is not in {PAIRS}. {advice}")
            standing[pair] = Judgement.from_json(line)
            if line["better"] == DEFERRED and line.get("undone") is True:
                del standing[pair]
    return standing


def still_open(pairs: list[Pair], standing: dict[str, Judgement]) -> list[Pair]:
    """The unjudged pairs, then the deferred ones."""
    deferred = [pair for pair in pairs if pair.pair in standing and standing[pair.pair].better == DEFERRED]
    return [pair for pair in pairs if pair.pair not in standing] + deferred


def append(folder: Path, pair: str, judgement: Judgement | None) -> None:
    """Make a judgement durable. None takes the pair back to unjudged, as a line that any reader knows."""
    line: JsonObject = {"pair": pair, "better": DEFERRED, "material": False}
    if judgement is None:
        line["undone"] = True
    else:
        line |= {name: value for name, value in vars(judgement).items() if value}
    data = jsontext.line({**line, "at": clock.to_text(clock.now())})
    with (folder / JUDGEMENTS).open("ab+") as file:
        file.seek(0)
        if file.read(2) in (b"\xff\xfe", b"\xfe\xff"):
            raise InputError(f"{folder / JUDGEMENTS} is UTF-16. Save it as UTF-8 before adding to it.")
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            # Another judge may have left its last line open.
            data = data if file.read(1) == b"\n" else b"\n" + data
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
