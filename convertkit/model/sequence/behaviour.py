"""How the pipeline handles a sequence: mostly as a still scene, frame by frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from convertkit.errors import PluginError, UnsupportedError
from convertkit.limits import Limits
from convertkit.maths import Similarity
from convertkit.maths.warps import Warp
from convertkit.model.base import Model, Stored
from convertkit.model.behaviour import Behaviour, CloudChange, Guard, Matcher, Order
from convertkit.model.cloud import GaussianCloud, warped
from convertkit.model.cloud.behaviour import CloudBehaviour
from convertkit.model.sequence.data import CloudSequence
from convertkit.model.sequence.fit import at_an_even_rate, fit_frames
from convertkit.model.sequence.statistics import clip_statistics
from convertkit.model.sequence.tracking import with_tracked_splats
from convertkit.model.space import origin_for
from convertkit.model.tally import Tallies
from convertkit.model.terms import Capabilities, Holdings
from convertkit.report import Report
from convertkit.runtime import task

_STILL = CloudBehaviour()


class SequenceBehaviour(Behaviour[CloudSequence]):
    noun = "frames"

    def splat_count(self, model: CloudSequence) -> int:
        """The count of the first frame that has any, since an empty frame is still a frame."""
        return next(filter(None, map(len, model)), 0)

    def stand_in(self, model: CloudSequence) -> GaussianCloud:
        return next(filter(len, model), model[0])

    def warp(self, model: CloudSequence, warp: Warp, report: Report) -> CloudSequence:
        origin = origin_for(warp(self.middle(model)[None])[0])
        return model.map(lambda frame: warped(frame, warp, origin))

    def check_limits(self, model: CloudSequence, limits: Limits) -> None:
        limits.check("frames", len(model))

    def as_read(self, model: CloudSequence, guard: Guard, stored: Stored) -> CloudSequence:
        def load(index: int) -> GaussianCloud:
            with guard():
                return model.load(index)

        return replace(model, load=load).stored_as(stored)

    def load_all(self, model: CloudSequence) -> None:
        for _frame in model:
            pass

    def map_clouds(
        self, model: CloudSequence, change: CloudChange, report: Report
    ) -> CloudSequence:
        report_of = report.once_per_part()
        return replace(model, load=lambda index: change(model.load(index), report_of(index)))

    def transform(
        self, model: CloudSequence, similarity: Similarity, report: Report
    ) -> CloudSequence:
        return self.map_clouds(
            model, lambda frame, notes: _STILL.transform(frame, similarity, notes), report
        )

    def merge(self, models: Sequence[Model], limits: Limits, report: Report) -> CloudSequence:
        """A still scene among the models goes into every frame."""
        if others := {model.kind for model in models} - {"cloud", "sequence"}:
            raise UnsupportedError(f"--merge joins splats, and an input holds {min(others)}")
        clips = [model for model in models if isinstance(model, CloudSequence)]
        if len({(len(clip), clip.fps) for clip in clips}) > 1:
            shapes = ", ".join(f"{len(clip)} frames at {clip.fps:g} fps" for clip in clips)
            raise UnsupportedError(f"--merge needs sequences of one length and rate, not {shapes}")
        if len({None if clip.is_even else clip.times for clip in clips}) > 1:
            raise UnsupportedError(
                "--merge needs sequences whose frames are at the same times; "
                "first bring each to one rate with --fps"
            )
        report_of = report.once_per_part()

        def load(index: int) -> GaussianCloud:
            frames = [each[index] if isinstance(each, CloudSequence) else each for each in models]
            return _STILL.merge(frames, limits, report_of(index))

        return replace(clips[0], load=load)

    def fit(
        self, model: CloudSequence, name: str, holds: Holdings, report: Report
    ) -> CloudSequence:
        assert isinstance(holds, Capabilities)
        frames = fit_frames(model, holds, report)
        if holds.tracked_frames:
            frames = with_tracked_splats(frames, report)
        if not holds.frame_times:
            frames = at_an_even_rate(frames, name, report)
        fitted = self.map_clouds(
            frames, lambda frame, notes: _STILL.fit(frame, name, holds, notes), report
        )
        return fitted.stored_as(frames.stored)

    def statistics(self, model: CloudSequence) -> dict[str, Any]:
        return clip_statistics(model)

    def tally_errors(self, written: CloudSequence, found: CloudSequence, match: Matcher) -> Tallies:
        if len(found) != len(written):
            raise PluginError(f"{len(written)} frames read back as {len(found)}")

        def match_valid(frame: GaussianCloud, found_frame: GaussianCloud) -> Order | None:
            """An invalid splat that a writer hid counts as padding, which has no error."""
            order, invalid = match(frame, found_frame), np.flatnonzero(~frame.valid())
            if not len(invalid):
                return order
            order = np.arange(len(frame)) if order is None else order
            return np.where(np.isin(order, invalid), len(frame), order)

        tallies = []
        with task("verifying", len(written)) as advance:
            for frame, found_frame in zip(written, found, strict=True):
                tallies += _STILL.tally_errors(frame, found_frame, match_valid)
                advance(1)
        return tallies
