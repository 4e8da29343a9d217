"""What `demur check` shows while it runs, and when it is done."""
