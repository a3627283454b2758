"""Between a temporal cloud and a still one that keeps the motion in a trainer's extra columns."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import InputError, UnsupportedError
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.model.cloud.trainer_columns import (
    NEEDS_NETWORK,
    SPACETIME,
    SPIN,
    TRAINED,
    WAVE,
    WAVE_SHAPE,
    fit_trainer_columns,
    motion_layout,
    numbered,
    stacked,
)
from convertkit.model.sequence import DEFAULT_FPS
from convertkit.model.temporal.data import TemporalCloud
from convertkit.model.terms import Capabilities, Holdings
from convertkit.report import Report

_SETTING = re.compile(
    r"(ftgs_version|time_units|use_velocity|min_duration|opacity_floor|n_frames|time_range"
    r"|cfg_args:)\s+(.*)"
)
_SPACETIME_FRAMES = 50  # what its published configurations train on
_USUAL_FRAMES = 60
_MOST_SECONDS = 30
_ROTOR_CUTOFF = 0.05  # The rasteriser of 4D Gaussian Splatting skips a splat that has faded so far.
_PROBED_SPLATS = 4096
_CROSSING = (
    "splats that cross the edge of the crop, which a trainer's columns cannot hide for part of the "
    "time; .splat4d and frames keep them"
)


def time_range(text: str) -> tuple[float, float]:
    """The two numbers of START:END, or `ValueError`."""
    try:
        start, end = map(float, re.split("[:,]", text))
    except ValueError:
        raise ValueError("expected two numbers as START:END, such as 0:10") from None
    if not 1e-9 < end - start < 1e9:
        raise ValueError("END must be later than START, and both must be finite")
    return start, end


def from_motion_columns(cloud: GaussianCloud, report: Report) -> TemporalCloud:
    """The moving scene in a cloud that was read from the PLY of a 4D trainer.

    Such a file seldom says how long its clip is, so the report says what was assumed.
    """
    columns = cloud.extras
    if (layout := motion_layout(columns)) is None:
        raise UnsupportedError("this is one still scene: its splats hold no motion")
    settings = _settings(cloud.comments)
    with np.errstate(over="ignore"):
        lifetimes = np.exp(columns[layout.log_lifetime], dtype=np.float32)
    motion = stacked(columns, numbered(columns, layout.vectors, 3), 3)
    waves = numbered(columns, WAVE, math.prod(WAVE_SHAPE))
    start, end, seconds = _timeline(cloud, settings, report)
    if "f_t_0" in columns:
        report.add("changed", "color", NEEDS_NETWORK)
    still = cloud.replace(
        extras={name: each for name, each in columns.items() if not layout.owns(name)},
        comments=[line for line in cloud.comments if not _SETTING.fullmatch(line)],
    )
    in_trainer_time = TemporalCloud(
        cloud=fit_trainer_columns(still, Capabilities(), report),
        centers=columns[layout.center],
        lifetimes=np.maximum(
            lifetimes * layout.sigma_per_lifetime, _number(settings, "min_duration") or 0
        ),
        motion=motion[:, : 0 if settings.get("use_velocity") == "0" else None],
        spins=stacked(columns, SPIN, 4)[:, 0] if all(name in columns for name in SPIN) else None,
        waves=stacked(columns, waves, *WAVE_SHAPE) if waves else None,
        wave_period=end - start,
        cutoff=_ROTOR_CUTOFF if f"{TRAINED}rot_0" in columns else 0,
        duration=end - start,
    )
    return in_trainer_time.trimmed(start, end).stretched(seconds / (end - start))


def _settings(comments: Iterable[str]) -> dict[str, str]:
    return {found[1]: found[2].strip() for found in map(_SETTING.fullmatch, comments) if found}


def _number(settings: dict[str, str], key: str) -> float | None:
    if key not in settings:
        return None
    try:
        if 0 <= (value := float(settings[key])) < 1e9:
            return value
    except ValueError:
        pass
    raise InputError(f"the comment {key} must give a positive number, not {settings[key]!r:.40}")


def _timeline(
    cloud: GaussianCloud, settings: dict[str, str], report: Report
) -> tuple[float, float, float]:
    """Where the clip starts and ends in the trainer's own time, and how many seconds it lasts."""
    layout = motion_layout(cloud.extras)
    assert layout
    recorded = dict(re.findall(r"(start|duration)[= ]+(\S+)", settings.get("cfg_args:", "")))
    if "time_range" not in settings and (seconds := _number(recorded, "duration")):
        start = _number(recorded, "start") or 0.0
        if start + seconds > start + 1e-9:
            return start, start + seconds, seconds
    if "time_range" in settings:
        try:
            start, end = time_range(settings["time_range"])
        except ValueError as error:
            raise InputError(f"the comment time_range: {error}") from error
    elif layout is SPACETIME or settings.get("time_units") == "normalized":
        start, end = 0.0, 1.0
    else:
        start, end = _likely_range(cloud.extras[layout.center])
        message = f"the file does not record its range of times, so {start:g} to {end:g} is assumed"
        report.add("info", "time", f"{message}; set it with --ply-time-range")
    if frames := _number(settings, "n_frames"):
        if "ftgs_version" in settings and frames > 1:  # Its last frame is at the end of the range.
            end = start + (end - start) * frames / (frames - 1)
        return start, end, frames / DEFAULT_FPS
    seconds = end - start
    if seconds > _MOST_SECONDS:  # Trained clips are short, so such an axis counts frames.
        seconds = min(seconds / DEFAULT_FPS, _MOST_SECONDS)
    if (start, end) == (0, 1) and not recorded:
        seconds = (_SPACETIME_FRAMES if layout is SPACETIME else _USUAL_FRAMES) / DEFAULT_FPS
    message = f"the file does not record how long the clip lasts, so {seconds:.3g} s is assumed"
    report.add("info", "duration", f"{message}; set it with --duration")
    return start, end, seconds


def _likely_range(centers: Floats) -> tuple[float, float]:
    """Trainers spread the centre times over the clip, and about a tenth past each end of it."""
    probes = centers[:: len(centers) // _PROBED_SPLATS + 1]
    probes = probes[np.abs(probes) < 1e6]
    early, late = np.percentile(probes, [5, 95]) if len(probes) else (0, 1)
    if early > -0.35 and late < 1.5:
        return 0.0, 1.0
    if -2 < early < 2 and 8 < late < 12:  # the usual ten seconds of multi-view video
        return 0.0, 10.0
    start = 0.0 if abs(early) < (late - early) / 5 else float(round(early, 1))
    return start, max(float(round(late, 1)), start + 0.1)


def drops_columns(outputs: Collection[Holdings]) -> bool:
    """Whether there are outputs, and all are formats of splats that hold no extra columns."""
    return bool(outputs) and all(
        isinstance(each, Capabilities) and not each.extra_columns for each in outputs
    )


def as_still(scene: TemporalCloud, outputs: Collection[Holdings], report: Report) -> GaussianCloud:
    """With its motion in columns if an output can keep those, and otherwise at one instant.

    Without the columns, the splats of all times would show at once.
    """
    if not drops_columns(outputs):
        return to_motion_columns(scene, report)
    middle = scene.duration / 2
    report.add(
        "dropped",
        "motion",
        f"the motion: this is the scene at {middle:.3g} s, the middle of the clip; choose another "
        "instant with --time SECONDS, or write .splat4d or f_%04d.ply frames",
    )
    return scene.at(middle)


def staying_inside(scene: TemporalCloud, report: Report) -> NDArray[np.bool_]:
    """The splats to keep where the columns must stand for a crop, as they cannot hide any."""
    enters, crosses = scene.whereabouts()
    if enters.any() and not (enters & ~crosses).any():
        raise UnsupportedError(f"no splat is left, as all are {_CROSSING}")
    report.add("dropped", "crop", _CROSSING, int(crosses.sum()))
    return enters & ~crosses


def to_motion_columns(scene: TemporalCloud, report: Report) -> GaussianCloud:
    """Each splat at its centre time, with its motion in the columns of SpacetimeGaussians."""
    if scene.region:
        # The columns have no cutoff, so a faded splat is seen for longer than it was.
        scene = scene[staying_inside(scene.replace(cutoff=0), report)]
    unit = scene.stretched(1 / scene.duration)
    motion = np.zeros((len(scene), max(3, scene.motion.shape[1]), 3), np.float32)
    motion[:, : scene.motion.shape[1]] = unit.motion
    spins = np.zeros((len(scene), 4), np.float32) if unit.spins is None else unit.spins
    with np.errstate(divide="ignore", over="ignore"):
        log_lifetimes = np.log(unit.lifetimes / SPACETIME.sigma_per_lifetime)
    if scene.waves is not None:
        report.add("dropped", "waves", "the change of each splat's colour over time")
    if scene.cutoff:
        report.add("changed", "cutoff", "fading splats fade out fully, and are no longer cut off")
    vectors = motion.reshape(len(scene), 3 * motion.shape[1]).T
    columns = {
        SPACETIME.center: unit.centers,
        SPACETIME.log_lifetime: np.clip(log_lifetimes, -80, 80),
        **{f"{SPACETIME.vectors}_{index}": column for index, column in enumerate(vectors)},
        **dict(zip(SPIN, spins.T, strict=True)),
    }
    return scene.cloud.replace(
        extras={**scene.cloud.extras, **columns},
        comments=(*scene.cloud.comments, f"n_frames {scene.duration * DEFAULT_FPS:.7g}"),
    )
