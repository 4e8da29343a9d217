"""Reading the logs that people already have: bytes to text, text to rows, rows to decisions."""
