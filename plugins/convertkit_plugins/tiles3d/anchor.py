"""Chooses the frame in which a tileset is read, and tells where on the Earth that frame is."""

from dataclasses import dataclass

import numpy as np

from convertkit import InputError
from convertkit.maths import earth
from convertkit.model import Place, Space
from convertkit.model.cloud import FAR_FROM_ORIGIN
from convertkit_plugins.tiles3d.document import Document
from convertkit_plugins.tiles3d.frames import (
    USUAL_TURN,
    Matrix,
    applied,
    inverse,
    tile_from_scene,
    translation,
)
from convertkit_plugins.tiles3d.volumes import outline

_NEAR_THE_SURFACE = 200_000
"""Metres of height within which a tileset counts as being on the Earth."""
_LEVEL = 1e-3
"""Radians by which an axis may differ from the vertical and still count as up."""


@dataclass(frozen=True)
class Anchor:
    from_root: Matrix
    """From the root tile's frame to the scene's."""
    from_tileset: Matrix
    """From the tileset's frame, which is ECEF if it is on the Earth, to the scene's."""
    space: Space


def anchor_of(document: Document, turn: str | None, up: str | None) -> Anchor:
    """`turn` and `up` say how the tiles were turned for glTF, which the scene's axes undo."""
    root = document.root.transform
    middle = outline(document.root, root, np.eye(4)).mean(0)
    place = earth.geodetic(middle)
    is_on_earth = abs(place[2]) < _NEAR_THE_SURFACE
    # Without a record, a scene on the Earth faces north, and any other reads as a lone glTF does.
    to_scene = tile_from_scene(turn or ("x" if is_on_earth else USUAL_TURN), up).T
    if not is_on_earth and not document.ours:
        origin = np.round(applied(to_scene, middle))
        origin *= np.abs(origin).max() > FAR_FROM_ORIGIN
        from_tileset = translation(-origin) @ to_scene
        return Anchor(from_tileset @ root, from_tileset, Space(origin=tuple(origin)))
    is_rigid = np.allclose(root[:3, :3].T @ root[:3, :3], np.eye(3), rtol=0, atol=1e-9)
    level = earth.east_north_up(*place)
    is_level = np.allclose(root[:3, 2], level[:3, 2], rtol=0, atol=_LEVEL)
    is_near = np.linalg.norm(root[:3, 3] - middle) < 10 * FAR_FROM_ORIGIN
    if is_rigid and (document.ours or (is_level and is_near)):
        frame, from_root = root, to_scene
    elif is_on_earth:
        frame, from_root = level, to_scene @ inverse(level) @ root
    else:
        raise InputError("root.transform is neither rigid nor on the Earth")
    # The default place stops being a mere default once somebody has moved the tileset.
    is_default = np.allclose(root[:3, 3], earth.east_north_up(0, 0, 0)[:3, 3], rtol=0, atol=1e-3)
    is_placed = is_on_earth and not (document.ours and not document.ours.placed and is_default)
    placement = frame @ to_scene.T
    own = document.ours.origin if document.ours else (0.0, 0.0, 0.0)
    standing = Place.from_matrix(placement, anchor=own)
    if is_placed:
        space = Space(origin=own, place=standing, meters_per_unit=1.0)
    else:
        # The default place still shows which axis was taken as up.
        is_said = is_on_earth and standing.up != "-y"
        space = Space(origin=own, up=standing.up if is_said else None)
    return Anchor(from_root, inverse(placement), space)
