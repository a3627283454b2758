"""Finds the splat prims of a stage, the times at which they change, and where they stand."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom

from convertkit import InputError, LimitError
from convertkit_plugins.usd import schema
from convertkit_plugins.usd.field import Field
from convertkit_plugins.usd.stage import OpenedStage

# Instances of instances let a small file describe billions of prims.
_MOST_PRIMS = 1_000_000
_NUREC, _NUREC_MARK = "NVIDIA NuRec volumes", "omni:nurec:isNuRecVolume"
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class Scene:
    def __init__(self, opened: OpenedStage) -> None:
        self.opened = opened
        self.stage = stage = opened.stage
        self.up_axis = str(UsdGeom.GetStageUpAxis(stage)).lower()
        if self.up_axis not in ("y", "z"):
            raise InputError(f"its upAxis is {self.up_axis.upper()!r:.40}, but must be Y or Z")
        self.has_unit = UsdGeom.StageHasAuthoredMetersPerUnit(stage)
        self.meters_per_unit = _positive("metersPerUnit", UsdGeom.GetStageMetersPerUnit(stage))
        self.codes_per_second = _positive("timeCodesPerSecond", stage.GetTimeCodesPerSecond())
        self.fields: list[Field] = []
        self.unread: Counter[str] = Counter()
        """How many there are of each sort of thing that is left out."""
        self._find_fields()
        self.time_codes = sorted(set().union(*map(_time_codes, self.fields)))
        if not all(abs(code) < 1e15 for code in self.time_codes):
            raise InputError("it has a time sample at an impossible time")

    def _find_fields(self) -> None:
        for visited, prim in enumerate(self.stage.Traverse(Usd.TraverseInstanceProxies())):
            if visited == _MOST_PRIMS:
                raise LimitError(
                    f"the stage has over {_MOST_PRIMS:,} prims; export just the splats"
                )
            if prim.HasAttribute(_NUREC_MARK):
                self.unread[_NUREC] += 1
            elif prim.GetTypeName() != schema.PRIM_TYPE:
                if prim.IsA(UsdGeom.Boundable) or prim.IsA(UsdGeom.Camera):
                    self.unread[f"{prim.GetTypeName()} prims"] += 1
            elif UsdGeom.Imageable(prim).ComputePurpose() in ("proxy", "guide"):
                self.unread["splat prims whose purpose is proxy or guide"] += 1
            elif _is_prototype(prim):
                self.unread["splat prims that are prototypes of a PointInstancer"] += 1
            elif (field := Field(prim)).has_positions:
                self.fields.append(field)
            else:
                self.unread["splat prims that have no positions"] += 1
        if not self.fields and _NUREC in self.unread:
            raise InputError(
                "is an NVIDIA NuRec scene, which keeps its splats in a .nurec file of its own "
                "format and not in USD; export a PLY with 3DGRUT, and convert that"
            )
        if not self.fields:
            others = f"; it has only {', '.join(self.unread)}" if self.unread else ""
            raise InputError(f"is a USD stage with no {schema.PRIM_TYPE} prim{others}")

    def time(self, frame: int) -> Usd.TimeCode:
        return Usd.TimeCode(self.time_codes[frame] if self.time_codes else 0)

    def visible_fields(self, time: Usd.TimeCode) -> list[Field]:
        return [
            field
            for field in self.fields
            if UsdGeom.Imageable(field.prim).ComputeVisibility(time) != "invisible"
        ]

    def matrix(self, field: Field, time: Usd.TimeCode) -> NDArray[np.float64]:
        """(4, 4): from the prim's frame to the stage's, for column vectors."""
        matrix = np.array(UsdGeom.Imageable(field.prim).ComputeLocalToWorldTransform(time)).T
        if not (np.abs(matrix) < _FLOAT32_MAX).all() or not np.allclose(matrix[3], [0, 0, 0, 1]):
            raise InputError(f"the transform of {field.path} is not a finite affine matrix")
        return matrix


def _is_prototype(prim: Usd.Prim) -> bool:
    while (prim := prim.GetParent()) and not prim.IsA(UsdGeom.PointInstancer):
        pass
    return bool(prim)


def _time_codes(field: Field) -> set[float]:
    codes, prim = field.time_codes(), field.prim
    while not prim.IsPseudoRoot():
        if prim.IsA(UsdGeom.Xformable):
            codes.update(UsdGeom.Xformable(prim).GetTimeSamples())
        if visibility := prim.GetAttribute("visibility"):
            codes.update(visibility.GetTimeSamples())
        prim = prim.GetParent()
    return codes


def _positive(name: str, value: float) -> float:
    if not 1e-30 < value < 1e30:
        raise InputError(f"its {name} is {value}, but must be a positive number")
    return value
