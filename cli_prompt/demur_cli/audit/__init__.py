"""`demur audit`: finding out whether passing the cases of a file means anything.

`cheats`, `bad_checks` and `coverage` each make findings. `run` collects them, and reads any run files.
"""
