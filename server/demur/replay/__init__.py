"""Replaying the cases through a feature, and gating on the result."""
