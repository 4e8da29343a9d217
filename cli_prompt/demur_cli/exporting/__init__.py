"""The work of `demur export`: bringing a case file up to date, or writing cases for another tool."""
