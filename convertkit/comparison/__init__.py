"""Measures how far one scene lies from another."""

from convertkit.comparison.api import compare
from convertkit.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
