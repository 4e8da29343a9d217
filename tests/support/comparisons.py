"""Invented runs for comparisons, whose outputs say how good they are, and a judge that reads that."""

import json
from pathlib import Path

from demur_cli.compare import figures, pairing, wording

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
    """Write JSON Lines, and return the path."""
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Path(path)


def read_lines(path):
    """Read JSON Lines."""
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def runs(stories, *, domains=None, passed=None):
    """Write old.jsonl and new.jsonl. A story is a fixture, with a letter of `_OUTPUTS` for each sample.

    `passed` maps a fixture's number to the results of its samples in the old and the new arm. The other
    fixtures pass. Without `passed`, no fixture has checks.
    """
    for arm_index, arm in enumerate(("old", "new")):
        lines = []
        for number, story in enumerate(stories):
            for sample, letter in enumerate(story):
                line = {
                    "fixture": f"fx{number}",
                    "sample": sample,
                    "domain": domains and domains[number],
                    "input": f"question {number}",
                    "output": _OUTPUTS[letter][arm_index],
                    "passed": None if passed is None else True,
                }
                if passed and number in passed:
                    line["passed"] = passed[number][arm_index][sample]
                lines.append(line)
        write_lines(f"{arm}.jsonl", lines)
    return Path("old.jsonl"), Path("new.jsonl")


def judge_by_file(folder=FOLDER):
    """Judge as another tool would: from pairs.jsonl alone, and writing only the required fields."""
    lines = []
    for pair in read_lines(folder / "pairs.jsonl"):
        side_opposite = {pair["a"]: "b", pair["b"]: "a"}
        if "unread" in side_opposite:
            continue
        if "puzzling" in side_opposite:
            better = "deferred"
        else:
            better = side_opposite.get("bad") or side_opposite.get("clumsy") or "equivalent"
        lines.append({"pair": pair["pair"], "better": better, "material": "bad" in side_opposite})
    write_lines(folder / "judgements.jsonl", lines)


def read_result(folder):
    """Return what `demur compare report --json` prints."""
    return wording.for_json(figures.read_result(folder))


def compared(stories, *, domains=None, passed=None, **options):
    """Start, judge and report a comparison of these stories, and return its result."""
    pairing.start(FOLDER, *runs(stories, domains=domains, passed=passed), **options)
    judge_by_file()
    return read_result(FOLDER)
