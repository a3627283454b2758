"""One splat prim: its arrays at a given time, as a cloud in the prim's own frame."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom

from convertkit import GaussianCloud, InputError, Report
from convertkit.codecs.ply import report_columns
from convertkit.maths import alpha_to_logit, logit_to_alpha
from convertkit_plugins.usd import colors, schema
from convertkit_plugins.usd.schema import Attribute

_HIGHEST_SH_DEGREE = 4
_DISPLAY_PRIMVARS = ("displayColor", "displayOpacity")


class Field:
    def __init__(self, prim: Usd.Prim) -> None:
        self.prim = prim
        self.path = str(prim.GetPath())
        degree = prim.GetAttribute(schema.SH_DEGREE).Get()
        if type(degree) is not int or not 0 <= degree < 1000:
            raise InputError(f"{self.path} has the SH degree {degree!r:.40}")
        self.stored_degree = degree
        self.sh_degree = min(degree, _HIGHEST_SH_DEGREE)
        self.primvars = [
            primvar
            for primvar in UsdGeom.PrimvarsAPI(prim).GetPrimvarsWithAuthoredValues()
            if primvar.GetPrimvarName() not in _DISPLAY_PRIMVARS
        ]
        self._sources = {each: _source_of(prim, each) for each in schema.ATTRIBUTES}
        self.has_positions = bool(self._sources[schema.POSITIONS].HasAuthoredValue())

    def time_codes(self) -> set[float]:
        sources = [*self._sources.values(), *self.primvars]
        return {code for each in sources for code in each.GetTimeSamples()}

    def stored(self, attribute: Attribute, time: Usd.TimeCode) -> NDArray[Any]:
        """(rows, components), as authored: a view of the file where OpenUSD can give one."""
        source, width = self._sources[attribute], len(attribute.fallback)
        if (value := source.Get(time)) is None:
            return np.empty((0, width), np.float32)
        values = np.asarray(value)
        if values.dtype.kind != "f" or values.shape[1:] != ((width,) if width > 1 else ()):
            raise InputError(f"{source.GetPath()} is not of the type {attribute.float_type}")
        return values.reshape(-1, width)

    def rows_per_splat(self, attribute: Attribute) -> int:
        return (self.stored_degree + 1) ** 2 if attribute is schema.HARMONICS else 1

    def cloud(self, time: Usd.TimeCode, report: Report) -> GaussianCloud:
        positions = self.stored(schema.POSITIONS, time)
        count = len(positions)
        scales = self._values(schema.SCALES, count, time, report)[:, 0]
        alphas = self._values(schema.OPACITIES, count, time, report)[:, 0, 0]
        rotations = self._values(schema.ORIENTATIONS, count, time, report)[:, 0]
        harmonics = self._values(schema.HARMONICS, count, time, report)
        if harmonics.shape[1] > (kept := (self.sh_degree + 1) ** 2):
            report.add("dropped", "sh", f"SH bands above degree {self.sh_degree}")
        # Some converters copy a PLY's columns as they are. True sizes and opacities are never
        # negative, whereas most logarithms and many logits are.
        if 2 * np.count_nonzero(scales < 0) > scales.size:
            report.add(
                "repaired", "activated", "the scales are read as logarithms, as most are negative"
            )
            scales = np.exp(scales)
        if 2 * np.count_nonzero((alphas < -0.01) | (alphas > 1.01)) > count and (alphas < 0).any():
            report.add(
                "repaired", "activated", "the opacities are read as logits, as most are outside 0…1"
            )
            alphas = logit_to_alpha(alphas)
        outside = np.count_nonzero((alphas < 0) | (alphas > 1))
        report.add("clamped", "opacity", "opacities outside 0…1", int(outside))
        negative = np.count_nonzero(scales < 0)
        report.add("repaired", "scales", "negative scales, made positive", int(negative))
        scales = np.abs(scales)
        cloud = GaussianCloud(
            positions=positions,
            log_scales=np.log(scales, dtype=np.float64).astype(np.float32),
            rotations=np.roll(rotations, 1, 1),
            opacity_logits=alpha_to_logit(alphas),
            sh_dc=harmonics[:, 0],
            sh_rest=harmonics[:, 1:kept].transpose(0, 2, 1),
            extras=self._extras(count, time, report),
        )
        space = colors.declared_space(self._sources[schema.HARMONICS])
        return colors.in_srgb(cloud, space, report).replace(linear_scales=scales)

    def _values(
        self, attribute: Attribute, count: int, time: Usd.TimeCode, report: Report
    ) -> NDArray[np.float32]:
        """(count, rows per splat, components), by the schema's rules for a wrong length."""
        values, rows = self.stored(attribute, time), self.rows_per_splat(attribute)
        where = f"{self.path}.{attribute.name}"
        if len(values) < count * rows:
            if len(values):
                report.add("dropped", "attributes", f"{where}, too short for the positions")
            else:
                report.add("warning", "attributes", f"{where} is missing; USD's default is used")
            return np.full((count, 1, values.shape[1]), attribute.fallback, np.float32)
        if len(values) > count * rows:
            report.add("dropped", "attributes", f"the values of {where} past the last position")
        floats = values[: count * rows].astype(np.float32, copy=False)
        return floats.reshape(count, rows, values.shape[1])

    def _extras(self, count: int, time: Usd.TimeCode, report: Report) -> dict[str, NDArray[Any]]:
        extras = {}
        dropped = []
        for primvar in self.primvars:
            name = primvar.GetPrimvarName()
            is_numeric = str(primvar.GetTypeName()) in schema.PRIMVAR_TYPES.values()
            column = np.asarray(primvar.ComputeFlattened(time) if is_numeric else None)
            if column.shape == (count,) and column.dtype.kind in "biuf":
                extras[name] = column
            elif column.size:
                dropped.append(f"the primvar {name}, which is not one number for each splat")
        report_columns("dropped", dropped, report)
        return extras


def _source_of(prim: Usd.Prim, attribute: Attribute) -> Usd.Attribute:
    """The float array, unless it is empty throughout and the half-precision one is authored."""
    floats, halves = prim.GetAttribute(attribute.name), prim.GetAttribute(attribute.name + "h")
    if not halves.HasAuthoredValue():
        return floats
    times = floats.GetTimeSamples() or [Usd.TimeCode.Default()]
    return floats if any(floats.Get(time) for time in times) else halves
