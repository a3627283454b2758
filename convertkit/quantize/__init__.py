"""Turning floats into small integers and back: byte grids, codebooks and palettes."""
