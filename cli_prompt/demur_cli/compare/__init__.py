"""`demur compare`: comparing two runs blind, by the direction of their differences.

A comparison is a folder, and goes through three steps.

1. Start. `pairing` reads the runs, which are called arms. `blinding` turns them into shuffled pairs, and into
   the `manifest` that says which output came from which arm. `traffic` does the same for `demur try`.
2. Judge. A person (`judge_ui`) or a function (`program`) reads the pairs and appends `judgements`. None of
   these modules imports `manifest`, so a judge cannot learn the arms.
3. Report. `unblinding` joins the judgements to the manifest, and works out the `figures` and the verdict.
   `result` has the types. `messages` and `tables` put them into words, for `summary` and for `page`.
"""
