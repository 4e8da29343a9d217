"""Moved to `encoding`."""

from demur.client.encoding import ABSENT, Verdict, Verdicts, build_declaration

__all__ = ["ABSENT", "Verdict", "Verdicts", "build_declaration"]
