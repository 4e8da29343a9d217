"""What `demur export` needs besides the case file itself."""
