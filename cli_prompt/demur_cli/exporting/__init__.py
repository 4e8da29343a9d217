"""The work of `demur export`.

`case_export` brings a case file up to date. `converting` and `targets` write the cases for other tools.
"""
