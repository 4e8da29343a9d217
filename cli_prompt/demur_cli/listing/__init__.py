"""The work of `demur cases`: finding the cases in force, and showing them as text or as Markdown."""
