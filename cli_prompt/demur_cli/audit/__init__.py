"""`demur audit`: finding out whether passing the cases of a file means anything.

`run` calls each part in turn: `cheats`, `weak_checks`, `contradictions`, `coverage` and `saved_runs`. Each
returns findings. `result` has the types of what is reported, and `summary` prints it.
"""
