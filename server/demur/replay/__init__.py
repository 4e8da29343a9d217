"""Replaying cases through a feature, and deciding whether the result passes the gate.

`engine` makes the calls, `results` evaluates what comes back, and `gate` tells a regression from noise by
what `baseline` has recorded. `demur check`, `demur try` and `demur.testing` all use them, and so agree.
"""
