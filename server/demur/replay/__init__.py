"""Replaying cases through a feature, and deciding whether the result passes the gate.

`demur check` and `demur.testing` both use this package, so that they always agree.
"""
