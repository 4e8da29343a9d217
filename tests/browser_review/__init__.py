"""The tests of the browser review."""
