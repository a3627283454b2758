"""A coloured mesh of triangles."""

from convertkit.model.surface.data import Paint, Surface
from convertkit.model.surface.mapping import on_a_map

__all__ = ["Paint", "Surface", "on_a_map"]
