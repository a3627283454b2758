"""Adapts a sequence as a whole to what a format can hold. Each frame is then fitted by itself."""

from dataclasses import replace

from convertkit.errors import UnsupportedError
from convertkit.limits import Limits
from convertkit.model.cloud import GaussianCloud
from convertkit.model.sequence.data import CloudSequence
from convertkit.model.sequence.origins import on_one_origin
from convertkit.model.terms import Capabilities
from convertkit.report import Report

_MOST_RESAMPLED_FRAMES = Limits().frames


def fit_frames(frames: CloudSequence, holds: Capabilities, report: Report) -> CloudSequence:
    """Frames that each can be written, whether to one file or to a file each."""
    frames = frames if holds.origin else on_one_origin(frames)
    if holds.empty or len(frames) == 1:
        return frames
    report_of = report.once_per_part()

    def load(index: int) -> GaussianCloud:
        if len(cloud := frames[index]):
            return cloud
        message = "empty frames were given one invisible splat, since the format has no empty form"
        report_of(index).add("info", "padding", message, 1)
        return GaussianCloud.from_physical(
            positions=[[0, 0, 0]],
            scales=[[1e-4] * 3],
            rotations=[[1, 0, 0, 0]],
            alphas=[0],
            colors=[[0.5] * 3],
            space=cloud.space,
        )

    return replace(frames, load=load).stored_as(frames.stored)


def at_an_even_rate(frames: CloudSequence, name: str, report: Report) -> CloudSequence:
    if frames.is_even:
        if start := frames.times[0] if frames.timestamps else 0:
            report.add("info", "times", f"the clip began at {start:g} s, and now begins at 0")
        return frames
    even = frames.resampled(frames.fps)
    # A few frames with timestamps in the wrong unit would otherwise become billions.
    if len(even) > _MOST_RESAMPLED_FRAMES:
        raise UnsupportedError(
            f"{name} needs an even rate, and these {len(frames):,} frames span "
            f"{frames.duration:g} s, which is {len(even):,} frames at {frames.fps:g} a second; "
            "if the timestamps are not in seconds, give the true length with --duration"
        )
    report.add(
        "changed",
        "times",
        f"{name} needs an even rate, so {len(frames):,} frames at uneven times became "
        f"{len(even):,} at {even.fps:g} a second, by repeating or skipping; --fps sets the rate",
    )
    return even
