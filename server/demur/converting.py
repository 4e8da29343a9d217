"""The former home of `demur.freezing`'s conversions."""

from demur.freezing import as_verdict, to_json, with_text_at, with_text_verdicts

__all__ = ["as_verdict", "to_json", "with_text_at", "with_text_verdicts"]
