"""The symmetry test: two runs compared blind, by the direction of their differences.

`pairing` blinds the runs and writes `manifest`. Judges see only what `judgements` reads and writes, and
their modules never import the manifest's. `figures` unblinds, and `wording` says what was earned.
"""
