"""Reading logs, and reading and writing case files and run files."""
