"""The work of `demur check`: replaying the cases, and reporting the results in each form."""
