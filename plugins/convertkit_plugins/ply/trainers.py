"""Trainers that mean something of their own by the standard columns.

Reading gives the splats as the trainer draws them, and keeps the file's own values in extra
columns. Writing puts those back, provided that they still describe the splats.
"""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.maths.harmonics import C0
from convertkit.model.temporal import FILTER, TRAINED, motion_layout, with_filter_applied
from convertkit_plugins.ply import rotors
from convertkit_plugins.ply.columns import DC, ROTATION, SCALE, standard_name

_COLUMNS = {
    "sh_dc": DC,
    "log_scales": SCALE,
    "rotations": ROTATION,
    "opacity_logits": ["opacity"],
}


class Trainer(NamedTuple):
    name: str
    recognises: Callable[[Collection[str]], bool]
    """Whether a file with these extra columns is in this layout."""
    draw: Callable[[GaussianCloud], GaussianCloud]
    """From the file's raw values to the splats as they are drawn."""
    fields: tuple[str, ...]
    """The arrays that `draw` changes."""
    own_columns: str = ""
    """A pattern for the columns that make sense only beside the raw values."""
    added_columns: str = ""
    """A pattern for the columns that `draw` adds."""


def _is_spacetime(columns: Collection[str]) -> bool:
    # SuperSplat 4D has these names too, but only a velocity, and its f_dc are harmonics as usual.
    is_linear = "motion_2" in columns and "motion_3" not in columns and "omega_0" not in columns
    return "trbf_center" in columns and "trbf_scale" in columns and not is_linear


def _from_rgb(cloud: GaussianCloud) -> GaussianCloud:
    return cloud.replace(sh_dc=np.subtract(cloud.sh_dc, 0.5, dtype=np.float64) / C0)


_SPACETIME = Trainer("SpacetimeGaussians", _is_spacetime, _from_rgb, ("sh_dc",))
_TRAINERS = (
    _SPACETIME,
    Trainer(
        rotors.NAME,
        rotors.is_rotor_layout,
        rotors.sliced,
        ("log_scales", "rotations", "sh_dc"),
        own_columns=r"t|scale_t(_0)?|rot_r_\d",
        added_columns=r"time|log_duration|velocity_\d|sh_wave_\d+",
    ),
    Trainer(
        "Mip-Splatting",
        lambda columns: FILTER in columns,
        with_filter_applied,
        ("log_scales", "opacity_logits"),
        own_columns=FILTER,
    ),
)


def trainer_of(columns: Collection[str]) -> Trainer | None:
    return next((each for each in _TRAINERS if each.recognises(columns)), None)


def layout_name(columns: Collection[str]) -> str | None:
    """The trainer whose layout these extra columns are, if it is not the original one."""
    found = trainer_of(columns) or motion_layout(columns)
    return found.name if found else None


def usual_spellings(columns: Collection[str]) -> dict[str, str]:
    """A name for each extra column: its own, unless respelling them all reveals a layout."""
    usual = {name: standard_name(name).replace(FILTER.lower(), FILTER) for name in columns}
    distinct = len(set(usual.values())) == len(usual)
    respell = distinct and not layout_name(columns) and layout_name(usual.values())
    return usual if respell else {name: name for name in columns}


def holds_motion(columns: Collection[str]) -> bool:
    return layout_name(columns) == rotors.NAME or motion_layout(columns) is not None


def as_drawn(raw: GaussianCloud) -> GaussianCloud:
    if (trainer := trainer_of(raw.extras)) is None:
        return raw
    drawn = trainer.draw(raw)
    # `draw` also takes over the f_rest columns that are too many for a cloud's own array.
    saved = {name: raw.extras[name] for name in raw.extras if name not in drawn.extras}
    for field in trainer.fields:
        names = _COLUMNS[field]
        saved |= zip(names, getattr(raw, field).reshape(len(raw), len(names)).T, strict=True)
    extras = {**drawn.extras, **{TRAINED + name: column for name, column in saved.items()}}
    return drawn.replace(extras=extras)


def as_trained(cloud: GaussianCloud, report: Report) -> GaussianCloud:
    """The raw values to write for a cloud, so that reading them gives that cloud again."""
    if (trainer := trainer_of(cloud.extras)) is None:
        return cloud
    saved = {
        name.removeprefix(TRAINED): column
        for name, column in cloud.extras.items()
        if name.startswith(TRAINED)
    }
    plain = _without(cloud, f"{TRAINED}.*")
    if "opacity" in saved and "opacity_logits" not in trainer.fields:
        plain = _without(plain, FILTER)  # It was applied before a merge with another layout.
    if all(name in saved for field in trainer.fields for name in _COLUMNS[field]):
        raw = _restored(_without(plain, trainer.added_columns), trainer, saved)
        if _alike(trainer.draw(raw), plain):
            return raw
    if trainer is _SPACETIME:
        return plain.replace(sh_dc=plain.colors)
    if not saved:
        return cloud  # Its maker set the trainer's columns by hand, so the values are raw.
    message = (
        f"the edited splats are written as they are drawn, not in the layout of {trainer.name}"
    )
    report.add("changed", "layout", message)
    return _without(plain, trainer.own_columns)


def _without(cloud: GaussianCloud, pattern: str) -> GaussianCloud:
    extras = cloud.extras.items()
    return cloud.replace(extras={n: each for n, each in extras if not re.fullmatch(pattern, n)})


def _restored(
    cloud: GaussianCloud, trainer: Trainer, saved: dict[str, NDArray[Any]]
) -> GaussianCloud:
    changes: dict[str, Any] = {}
    for field in trainer.fields:
        table = np.stack([saved[name] for name in _COLUMNS[field]], 1)
        changes[field] = table.reshape(getattr(cloud, field).shape)
    if rest := {name: column for name, column in saved.items() if name.startswith("f_rest_")}:
        changes |= {"sh_rest": None, "extras": {**cloud.extras, **rest}}
    return cloud.replace(**changes)


def _alike(a: GaussianCloud, b: GaussianCloud) -> bool:
    """To within the rounding of an edit that was applied to the raw values as well."""
    if a.extras.keys() != b.extras.keys() or a.sh_degree != b.sh_degree:
        return False
    pairs = [(getattr(a, name), getattr(b, name)) for name in (*_COLUMNS, "sh_rest")]
    pairs += [(a.extras[name], b.extras[name]) for name in a.extras]
    return all(
        left.ctypes.data == right.ctypes.data
        or np.allclose(left, right, rtol=1e-5, atol=1e-5, equal_nan=True)
        for left, right in pairs
    )
