"""The record that every model carries: what its coordinates mean, and whom to credit for it."""

from __future__ import annotations

import math
from dataclasses import asdict, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.errors import InputError
from convertkit.frozen import frozen
from convertkit.maths import Similarity, earth
from convertkit.model.stations import Stations
from convertkit.model.terms import USUAL_UP

Vector: TypeAlias = tuple[float, float, float]

FAR_FROM_ORIGIN = 1024.0
"""Past this, float32 steps pass a tenth of a millimetre, and a float64 origin is worth keeping."""

_RECORDED = ("up", "meters_per_unit", "origin", "place", "credit")
_LEVEL = 2e-3
"""Radians by which a scene may lean and still have a heading."""


@frozen(kw_only=True)
class Place:
    """Where a scene is on the Earth: at a `site`, or in a projected system `crs`.

    A point p of the scene (a position plus the origin) is at `axes` · (p − `anchor`). That is in
    metres east, north and up of the site, or else in the coordinates of the system.
    """

    site: Vector | None = None
    """Longitude and latitude in WGS 84 degrees, and the height in metres above the ellipsoid."""
    crs: str | None = None
    """A projected coordinate system, such as "EPSG:32633"."""
    axes: tuple[Vector, Vector, Vector] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    """By rows: a rotation or mirror, times a uniform scale."""
    anchor: Vector = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if (self.site is None) == (self.crs is None):
            raise ValueError("a place has either a site or a crs")
        if self.site is not None:
            object.__setattr__(self, "site", site := _vector("site", self.site))
            if abs(site[1]) > 90:
                raise ValueError("a latitude lies within −90…90")
        elif not (isinstance(self.crs, str) and self.crs):
            raise ValueError("a crs is a name, such as EPSG:32633")
        object.__setattr__(self, "anchor", _vector("anchor", self.anchor))
        object.__setattr__(self, "axes", tuple(_vector("axes", row) for row in self.axes))
        Similarity.from_matrix(np.column_stack([self.axes, np.zeros(3)]))

    @classmethod
    def at(
        cls,
        longitude: float,
        latitude: float,
        height: float = 0.0,
        heading: float = 0.0,
        *,
        up: str = USUAL_UP,
        anchor: Vector = (0.0, 0.0, 0.0),
        meters_per_unit: float = 1.0,
    ) -> Place:
        """A level scene whose `anchor` is at a site. The heading turns it clockwise, in degrees."""
        turn = earth.to_z_up(up).then(Similarity.from_degrees(0, 0, -heading)).orthogonal
        axes = (turn * meters_per_unit).tolist()
        return cls(site=(longitude, latitude, height), axes=axes, anchor=anchor)

    @classmethod
    def projected(cls, crs: str, *, up: str = "z", offset: ArrayLike = (0, 0, 0)) -> Place:
        """A scene in the coordinates of `crs`, from which `offset` was subtracted."""
        turn = earth.to_z_up(up).orthogonal
        anchor = (-turn.T @ np.asarray(offset, np.float64)).tolist()
        return cls(crs=crs, axes=turn.tolist(), anchor=anchor)

    @classmethod
    def from_matrix(cls, to_earth: ArrayLike, anchor: Vector = (0.0, 0.0, 0.0)) -> Place:
        """From a (4, 4) matrix that takes p − `anchor` to Earth-centred, Earth-fixed metres."""
        matrix = np.asarray(to_earth, np.float64)
        site = earth.geodetic(matrix[:3, 3])
        axes = earth.east_north_up(*site)[:3, :3].T @ matrix[:3, :3]
        return cls(site=site, axes=axes.round(14).tolist(), anchor=anchor)

    @property
    def to_frame(self) -> Similarity:
        """From the scene's coordinates to those of the site or the system."""
        linear = Similarity.from_matrix(np.column_stack([self.axes, np.zeros(3)]))
        scale = 1.0 if abs(linear.scale - 1) < 1e-12 else linear.scale
        return Similarity(translation=-np.array(self.anchor)).then(replace(linear, scale=scale))

    @property
    def to_earth(self) -> Similarity:
        """For a `site`: from the scene's coordinates to Earth-centred, Earth-fixed metres."""
        assert self.site is not None
        level = earth.east_north_up(*self.site)
        return self.to_frame.then(Similarity(level[:3, :3], 1.0, level[:3, 3]))

    @property
    def up(self) -> str:
        """The scene's axis that is nearest to the vertical."""
        return earth.nearest_axis(self.axes[2])

    def following(self, change: Similarity) -> Place:
        """The same place, for a scene whose coordinates were changed by `change`."""
        axes = np.array(self.axes) @ change.orthogonal.T / change.scale
        return replace(self, axes=axes.tolist(), anchor=change.apply(self.anchor).tolist())

    def describe(self) -> dict[str, Any]:
        """The values of `--place`, or of `--crs` and `--crs-offset`, that give this place."""
        if self.site is None:
            offset = self.to_frame.translation
            return {"crs": self.crs} | ({"crs_offset": offset.tolist()} if offset.any() else {})
        place = [round(value, n) + 0.0 for value, n in zip(self.site, (9, 9, 4), strict=True)]
        turn = self.to_frame.orthogonal @ earth.to_z_up(self.up).orthogonal.T
        if np.allclose(turn[:, 2], [0, 0, 1], rtol=0, atol=_LEVEL):
            place.append(round(math.degrees(math.atan2(turn[0, 1], turn[1, 1])), 6) % 360)
        return {"place": place}


@frozen(kw_only=True)
class Space:
    """What a model's coordinates mean. A reader sets only what its file really says."""

    up: str | None = None
    """The axis that points up, such as "-y" or "z", if that is known."""
    meters_per_unit: float | None = None
    origin: Vector = (0.0, 0.0, 0.0)
    """float64: added to a cloud's float32 positions, it gives the scene's own coordinates."""
    place: Place | None = None
    credit: str = ""
    """Who made the scene, and under what licence."""
    seen_from: Stations | None = field(default=None, compare=False, repr=False)
    """The cameras that the scene was trained from. They follow it, and are never written."""

    def __post_init__(self) -> None:
        if self.up is None and self.place:
            object.__setattr__(self, "up", self.place.up)
        if self.up not in (None, *earth.UP_AXES):
            raise ValueError(f"up must be one of {', '.join(earth.UP_AXES)}")
        if self.meters_per_unit is not None and not 1e-12 <= self.meters_per_unit <= 1e12:
            raise ValueError("meters_per_unit must be a positive number")
        if not isinstance(self.credit, str):
            raise ValueError("a credit is text")
        object.__setattr__(self, "origin", _vector("origin", self.origin))

    def replace(self, **changes: Any) -> Space:
        """The record with some fields changed."""
        return replace(self, **changes)

    def following(self, change: Similarity) -> Space:
        """Up, unit and place for the same scene, once `change` has given it other coordinates.

        The origin stays, because it is changed together with the positions.
        """
        return replace(
            self,
            up=self.up and earth.nearest_axis(change.orthogonal @ earth.axis_vector(self.up)),
            meters_per_unit=self.meters_per_unit and self.meters_per_unit / change.scale,
            place=self.place and self.place.following(change),
        )

    def seen_after(self, change: Similarity) -> Space:
        """The record with its cameras moved, for a scene that is moved by `change`."""
        if not self.seen_from:
            return self
        return replace(self, seen_from=self.seen_from.transformed(change))

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives: only those that are known."""
        facts = {key: value for key, value in self.as_json().items() if key != "place"}
        return (self.place.describe() if self.place else {}) | facts

    def as_json(self) -> dict[str, Any]:
        """What is known, as JSON values, for a format that has room for a program's own data."""
        place = self.place and {key: each for key, each in asdict(self.place).items() if each}
        origin = list(self.origin) if any(self.origin) else None
        values = {key: getattr(self, key) for key in _RECORDED} | {"origin": origin, "place": place}
        return {key: value for key, value in values.items() if value}

    @classmethod
    def from_json(cls, values: Any) -> Space:
        """The inverse of `as_json`. Raises `InputError`; ignores keys that it does not know."""
        try:
            known = {key: value for key, value in values.items() if key in _RECORDED}
            if (place := known.get("place")) is not None:
                fields = Place.__dataclass_fields__
                known["place"] = Place(**{k: v for k, v in place.items() if k in fields})
            return cls(**known)
        except (AttributeError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"its record of up, unit and place is damaged: {error}") from error


def origin_for(middle: NDArray[np.float64]) -> NDArray[np.float64]:
    """(3,): whole numbers near a scene's `middle` if that is far from zero; else zeros."""
    return np.round(middle) if np.abs(middle).max() > FAR_FROM_ORIGIN else np.zeros(3)


def _vector(name: str, values: Any) -> Vector:
    if len(values) != 3 or not all(map(math.isfinite, values)):
        raise ValueError(f"{name} must be three finite numbers")
    x, y, z = (float(value) + 0.0 for value in values)
    return x, y, z
