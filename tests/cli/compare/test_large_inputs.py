"""Every line of a run, and every pair, repeats its input. Only one copy may be held."""

from demur_cli.compare import pairing
from demur_cli.compare.judgements import read_pairs
from demur_cli.compare.pairing import read_arms
from support.comparisons import FOLDER, write_lines

# Python's == takes the first two for equal, but a judge must see each as it was.
INPUTS = [{"n": 1}, {"n": True}, {"n": 2}]


def write_run(arm):
    lines = []
    for fixture, input in enumerate(INPUTS):
        for sample in range(4):
            lines.append({"fixture": fixture, "sample": sample, "input": input, "output": f"{arm} {sample}"})
    return write_lines(f"{arm}.jsonl", lines)


def test_the_arms_share_each_distinct_input():
    runs = read_arms({arm: write_run(arm) for arm in ("old", "new", "control")})
    copies = set()
    for run in runs.values():
        for samples in run.values():
            copies.update(id(generation.input) for generation in samples.values())
    assert len(copies) == len(INPUTS)


def test_the_pairs_share_each_distinct_input():
    pairing.start(FOLDER, write_run("old"), write_run("new"))
    pairs = read_pairs(FOLDER).values()
    assert len(pairs) == 12
    copies = {id(pair.input): pair.input for pair in pairs}
    assert sorted(map(repr, copies.values())) == sorted(map(repr, INPUTS))
