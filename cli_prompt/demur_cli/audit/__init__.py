"""`demur audit`: finding out whether passing the cases of a file means anything.

`cheats`, `bad_checks`, `coverage` and `saved_runs` each make findings, which `run` collects.
"""
