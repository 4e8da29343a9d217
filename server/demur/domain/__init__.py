"""The seven laws as plain functions and dataclasses. Nothing here does input or output."""
