"""Takes projected coordinates, such as UTM, to the Earth-centred frame and back, with pyproj."""

import re
import warnings
from typing import Any

import numpy as np

from convertkit.errors import MissingExtraError, UnsupportedError
from convertkit.maths.warps import Points
from convertkit.model.space import Place
from convertkit.report import Report

try:
    import pyproj
    from pyproj.transformer import AreaOfInterest, TransformerGroup
except ImportError as error:
    raise MissingExtraError.of("geo", "a projected coordinate system") from error

_ECEF = "EPSG:4978"
_DEGREES_OUTSIDE_AREA = 1
_FILE_BY_PATH = re.compile(
    r"(init|grids|file)\s*=\s*\S{0,999}[/\\]|PARAMETERFILE\[[^\]]{0,999}[/\\]", re.IGNORECASE
)


def projected_system(name: str) -> pyproj.CRS:
    """Raises `ValueError` unless `name` is a known system with lengths along all its axes."""
    # The name is recorded in outputs and may come from an input, so it must not lead to any file.
    if _FILE_BY_PATH.search(name):
        raise ValueError(
            "give a grid's file name without a folder, and put it in PROJ's data folder"
        )
    try:
        crs = pyproj.CRS.from_user_input(name)
    except pyproj.exceptions.CRSError:
        raise ValueError("no such coordinate system is known; give one like EPSG:32633") from None
    if not (crs.is_projected or crs.is_geocentric):
        raise ValueError(
            f"{crs.name} is not a projected system, with lengths along all axes; "
            "for a longitude and latitude, use --place"
        )
    return crs


class Projection:
    """Between ECEF and the coordinates of a scene whose place is a projected system.

    `locate` must be called first, since the best shift between two datums depends on the place.
    """

    def __init__(self, place: Place, report: Report) -> None:
        assert place.crs
        self._report, self._flag = report, f"--crs {place.crs:.80}"
        try:
            self._crs = crs = projected_system(place.crs)
        except ValueError as error:
            raise UnsupportedError(f"the scene is said to be in {place.crs:.80}: {error}") from None
        self._up, self._to_frame = place.up, place.to_frame
        # PROJ takes heights as metres if a system has no third axis, but a scan has one unit.
        self._units = np.ones(3)
        if len(crs.axis_info) == 2:
            self._units[2] = crs.axis_info[0].unit_conversion_factor

    def locate_scene_point(self, point: Points) -> None:
        """Like `locate`, for a point of the scene."""
        projected = self._projected(point[None])[0]
        rough = pyproj.Transformer.from_crs(self._crs.to_2d(), "EPSG:4326", always_xy=True)
        longitude, latitude, _ = rough.transform(*projected)
        if not np.isfinite([longitude, latitude]).all():
            raise self._outside(projected)
        self.locate(longitude, latitude)

    def locate(self, longitude: float, latitude: float) -> None:
        """Choose one transformation for the whole site, so that it has no seams."""
        area = AreaOfInterest(longitude, latitude, longitude, latitude)
        self._warn_if_outside_area(longitude, latitude)
        group = self._transformations(area, allow_ballpark=False)
        if not group.transformers and not group.unavailable_operations:
            group = self._transformations(None, allow_ballpark=False)
        missing = _missing_grids(group.unavailable_operations)
        if not group.transformers and self._crs.is_vertical:
            needs = f"the geoid grid {missing}, which is not installed" if missing else "a geoid"
            raise UnsupportedError(
                f"{self._flag}: its heights need {needs}; install it with `pyproj sync`, or give "
                "the horizontal system alone and add the geoid's height there by --translate"
            )
        if not group.transformers:
            group = self._transformations(None, allow_ballpark=True)
            if not group.transformers:
                raise UnsupportedError(f"{self._flag}: it cannot be related to WGS 84")
            message = "its datum has no known shift to WGS 84, so the two are taken to agree"
            self._report.add("warning", "placement", f"{self._flag}: {message}")
        elif not group.best_available:
            self._report.add(
                "warning",
                "placement",
                f"{self._flag}: the grid {missing} is not installed, so the place is accurate to "
                f"about {group.transformers[0].accuracy:g} m; `pyproj sync` installs it",
            )
        # Unlike a group's own, this transformer may be used from several threads.
        self._transformer = pyproj.Transformer.from_pipeline(group.transformers[0].definition)

    def describe(self) -> str:
        axis = f"its {self._up} axis is taken as up (--up changes that)"
        if self._crs.is_geocentric or self._crs.is_vertical:
            return f"its coordinates are in {self._crs.name}; {axis}"
        heights = "heights are taken to be above the ellipsoid, not above sea level"
        return f"its coordinates are in {self._crs.name}; {axis}, and {heights}"

    def to_earth(self, points: Points) -> Points:
        projected = self._projected(points)
        ecef = np.column_stack(self._transformer.transform(*projected.T))
        if not (finite := np.isfinite(ecef).all(1)).all():
            raise self._outside(projected[~finite][0])
        return ecef

    def from_earth(self, ecef: Points) -> Points:
        x, y, z = ecef.T
        projected = np.column_stack(self._transformer.transform(x, y, z, direction="INVERSE"))
        if not np.isfinite(projected).all():
            raise UnsupportedError(f"{self._flag}: the scene lies outside what it can project")
        return self._to_frame.inverse().apply(projected / self._units)

    def _projected(self, points: Points) -> Points:
        return np.asarray(self._to_frame.apply(points) * self._units)

    def _transformations(self, area: AreaOfInterest | None, allow_ballpark: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # A missing grid is reported by `locate`.
            return TransformerGroup(
                self._crs.to_3d(),
                _ECEF,
                always_xy=True,
                area_of_interest=area,
                allow_ballpark=allow_ballpark,
            )

    def _warn_if_outside_area(self, longitude: float, latitude: float) -> None:
        if not (area := (self._crs.sub_crs_list or [self._crs])[0].area_of_use):
            return
        margin = _DEGREES_OUTSIDE_AREA
        width = (area.east - area.west) % 360 or 360
        is_between = (longitude - area.west + margin) % 360 <= width + 2 * margin
        if not (is_between and area.south - margin <= latitude <= area.north + margin):
            self._report.add(
                "warning",
                "placement",
                f"longitude {longitude:.3f}, latitude {latitude:.3f} is outside the area that "
                f"{self._crs.name} is meant for; check --crs, --crs-offset and --up",
            )

    def _outside(self, projected: Points) -> UnsupportedError:
        return UnsupportedError(
            "{}: the coordinates {:.10g}, {:.10g} are outside what it can project; check "
            "--crs-offset and --up, or crop away stray splats".format(self._flag, *projected)
        )


def _missing_grids(operations: list[Any]) -> str:
    """The files that the best of these operations lacks."""
    grids = operations[0].grids if operations else []
    return " and ".join(grid.short_name for grid in grids if not grid.available)
