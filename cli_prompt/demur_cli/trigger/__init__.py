"""`demur trigger`: testing a candidate rule against the answers that reviewers have given."""
