"""The HTTP routes, in one module for each kind of caller."""
