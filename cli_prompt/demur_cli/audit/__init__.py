"""`demur audit`: finding out whether passing the cases of a file means anything.

`run` calls each part in turn: `cheats`, `constant_fields`, `weak_checks`, `contradictions`, `coverage`,
`outdated` and `saved_runs`. Each returns findings. `result` has the types of what is reported, and `summary`
prints it.
"""
