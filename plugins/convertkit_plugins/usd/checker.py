"""Runs OpenUSD's own validators, and looks for splat arrays that break the schema's rules."""

from collections.abc import Iterator

import numpy as np
from pxr import Usd, UsdValidation

from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.usd import schema
from convertkit_plugins.usd.field import Field
from convertkit_plugins.usd.scene import Scene
from convertkit_plugins.usd.stage import OpenedStage, diagnosed

_REWRITE = "convert it to USD with convertkit"
# Rounding four components to half precision changes a quaternion's length by less than this.
_UNIT_TOLERANCE = 0.002


def check(source: Source, context: Context) -> Iterator[Fault]:
    with diagnosed(context.report):
        opened = OpenedStage(source, context)
        faults = sorted(_validator_faults(opened.stage), key=lambda fault: fault.message)
        scene = Scene(opened)
        for frame in range(len(scene.time_codes) or 1):
            for field in scene.fields:
                faults += _array_faults(field, scene.time(frame))
    yield from dict.fromkeys(faults)


def _validator_faults(stage: Usd.Stage) -> Iterator[Fault]:
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    for error in UsdValidation.ValidationContext(validators).Validate(stage):
        is_error = error.GetType() == UsdValidation.ValidationErrorType.Error
        yield Fault(error.GetMessage(), _REWRITE, "error" if is_error else "warning")


def _array_faults(field: Field, time: Usd.TimeCode) -> Iterator[Fault]:
    arrays = {attribute: field.stored(attribute, time) for attribute in schema.ATTRIBUTES}
    count = len(arrays[schema.POSITIONS])
    for attribute, values in arrays.items():
        where = f"{field.path}.{attribute.name}"
        if len(values) not in (0, needed := count * field.rows_per_splat(attribute)):
            yield Fault(f"{where} has {len(values):,} values, not {needed:,}", "export it again")
        if not np.isfinite(values).all():
            yield Fault(f"{where} has a NaN or an infinity", "convert it with --remove-invalid")
    if (arrays[schema.SCALES] < 0).any():
        message = f"{field.path} has negative scales, as if they were logarithms"
        yield Fault(message, "export it again with linear scales")
    if ((arrays[schema.OPACITIES] < 0) | (arrays[schema.OPACITIES] > 1)).any():
        message = f"{field.path} has opacities outside 0…1, as if they were logits"
        yield Fault(message, "export it again with linear opacities")
    lengths = np.linalg.norm(arrays[schema.ORIENTATIONS].astype(np.float32), axis=1)
    if (np.abs(lengths - 1) > _UNIT_TOLERANCE).any():
        yield Fault(f"{field.path} has orientations not of unit length", _REWRITE, "warning")
