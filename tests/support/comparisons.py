"""Invented runs for comparisons, whose outputs say how good they are, and a judge that reads that."""

import json
from pathlib import Path

from demur_cli.compare import pairing
from demur_cli.compare.unblinding import read_result

FOLDER = Path("cmp")

# What the old and the new arm answer, for each letter of a fixture's story.
_OUTPUTS = {
    "=": ("good", "good"),
    "e": ("good", "good too"),
    "m": ("good", "clumsy"),
    "n": ("good", "bad"),
    "o": ("bad", "good"),
    "d": ("good", "puzzling"),
    "u": ("good", "unread"),
}


def write_lines(path, lines):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Path(path)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def runs(stories, *, domains=None, passed=None):
    """Write old.jsonl and new.jsonl. A story is a fixture, with a letter of `_OUTPUTS` for each sample.

    `passed` maps a fixture's number to the results of its samples in the old and the new arm.
    """
    for place, arm in enumerate(("old", "new")):
        lines = [
            {
                "fixture": f"fx{number}",
                "sample": sample,
                "domain": domains and domains[number],
                "input": f"question {number}",
                "output": _OUTPUTS[letter][place],
                "passed": None if passed is None else passed.get(number, [[True] * 9] * 2)[place][sample],
            }
            for number, story in enumerate(stories)
            for sample, letter in enumerate(story)
        ]
        write_lines(f"{arm}.jsonl", lines)
    return Path("old.jsonl"), Path("new.jsonl")


def judge_by_file(folder=FOLDER):
    """Judge as another tool would: from pairs.jsonl alone, appending only the contract's fields."""
    lines = []
    for pair in read_lines(folder / "pairs.jsonl"):
        other = {pair["a"]: "b", pair["b"]: "a"}
        if "unread" not in other:
            better = other.get("bad") or other.get("clumsy") or "equivalent"
            better = "deferred" if "puzzling" in other else better
            lines.append({"pair": pair["pair"], "better": better, "material": "bad" in other})
    write_lines(folder / "judgements.jsonl", lines)


def compared(stories, *, domains=None, passed=None, **options):
    pairing.start(FOLDER, *runs(stories, domains=domains, passed=passed), **options)
    judge_by_file()
    return read_result(FOLDER)
