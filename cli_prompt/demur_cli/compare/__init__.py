"""`demur compare`: comparing two runs blind, by the direction of their differences.

A comparison is a folder, and goes through three steps.

1. Start. `pairing` turns the runs, which are called arms, into shuffled pairs, and into the `manifest` that
   says which output came from which arm. `traffic` does the same for `demur try`.
2. Judge. A person (`judge_screen`) or a function (`program`) reads the pairs and appends `judgements`.
   Neither loads `manifest`, so a judge cannot learn the arms.
3. Report. `figures` joins the judgements to the manifest, and `wording` puts the result into a document.
"""
