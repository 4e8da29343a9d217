"""What `demur import` does with a log once it has been checked."""
