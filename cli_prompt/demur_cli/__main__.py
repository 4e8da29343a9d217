"""Lets `python -m demur_cli` stand in for `demur`."""

from demur_cli.main import main

main()
