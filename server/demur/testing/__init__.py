"""Helpers for the test suite of a product that uses Demur."""

from demur.testing.cases import case_tests
from demur.testing.freezing import assert_freezable, ordered_queries

__all__ = ["assert_freezable", "case_tests", "ordered_queries"]
