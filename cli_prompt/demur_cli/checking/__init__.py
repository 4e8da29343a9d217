"""The work of `demur check`, `demur try` and `demur trigger`. Their options are in `commands`."""
