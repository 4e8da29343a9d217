"""The work of `demur check`, `demur try` and `demur trigger`, which all replay cases with `demur.replay`.

`check` reads its cases from a file. `trial` makes them from stored traffic, for the other two.
"""
