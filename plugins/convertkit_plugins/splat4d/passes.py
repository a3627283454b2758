"""Reads the clip twice, a few frames at a time: all of each frame, then what is dynamic in it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud, InputError, Report
from convertkit.codecs.byte_grids import DC_OF_BYTE, LOGIT_OF_BYTE
from convertkit.model.cloud import INVALID, without_invalid
from convertkit.runtime import thread_map
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    COLOR,
    OPACITY,
    ROTATION,
    Attribute,
    Floats,
)
from convertkit_plugins.splat4d.samples import Samples, align_signs, denoised, sample
from convertkit_plugins.splat4d.survey import Survey

_PROBED_SPLATS = 256


class Passes:
    def __init__(
        self, sequence: CloudSequence, survey: Survey, report: Report, *, denoise: bool, align: bool
    ) -> None:
        """With `align`, each quaternion takes the sign that is nearer to the first frame's."""
        self._sequence, self._report, self._survey = sequence, report, survey
        self._denoise = denoise
        self._with_invalid: set[int] = set()
        self._any_valid = False
        self._anchors: Floats | None = None
        if align:
            self._anchors = sample(sequence[0], ROTATION, sequence[0].valid(), Report())

    def first(self) -> None:
        """Fill in the survey, and report what the format cannot hold."""
        # Once it has freed a block this large, glibc keeps smaller ones for reuse (mallopt(3)).
        # Otherwise each frame's arrays go back to the kernel and are faulted in again.
        bytes(16 << 20)
        frames = thread_map(self._whole, range(len(self._sequence)), "measuring frames")
        for frame in denoised(frames) if self._denoise else frames:
            self._survey.add(frame)
        if self._with_invalid and not self._any_valid:
            without_invalid(self._sequence[min(self._with_invalid)], Report())  # This refuses it.
        self._survey.finish()

    def _whole(self, index: int) -> Samples:
        cloud = self._sequence[index]
        valid = cloud.valid()
        if valid.any():
            self._any_valid = True
        if invalid := len(cloud) - int(np.count_nonzero(valid)):
            self._with_invalid.add(index)
            message = f"{INVALID}, left invisible"
            self._report.add("dropped", "invalid_splats", message, invalid)
        frame = {
            each: sample(cloud, each, valid if invalid else None, self._report)
            for each in ATTRIBUTES
        }
        if _finer_than_bytes(cloud, frame):
            message = "colour, opacity and rotation are rounded to 8 bits before the bounds apply"
            self._report.add("info", "color", message)
        if self._anchors is not None:
            align_signs(frame[ROTATION], self._anchors)
        return frame

    def has_gaps(self, index: int) -> bool:
        """Whether a frame lacks any of the clip's splats."""
        return index in self._with_invalid or self._survey.counts[index] < self._survey.count

    def second(self, dynamic: dict[Attribute, NDArray[np.intp]]) -> Iterator[Samples]:
        """The values of these input rows, frame by frame."""
        anchors = None
        if self._anchors is not None and len(self._anchors) and ROTATION in dynamic:
            anchors = self._anchors.take(dynamic[ROTATION], 0, mode="clip")
            anchors[dynamic[ROTATION] >= len(self._anchors)] = 0

        def load(index: int) -> Samples:
            cloud = self._sequence[index]
            if len(cloud) != self._survey.counts[index]:
                raise InputError(f"frame {index} changed while the clip was being encoded")
            valid = cloud.valid() if index in self._with_invalid else None
            frame = {
                each: sample(cloud, each, valid, Report(), rows) for each, rows in dynamic.items()
            }
            if anchors is not None:
                align_signs(frame[ROTATION], anchors)
            return frame

        frames = thread_map(load, range(len(self._sequence)), "encoding frames")
        return denoised(frames) if self._denoise and COLOR in dynamic else frames


def _finer_than_bytes(cloud: GaussianCloud, frame: Samples) -> bool:
    """Whether rounding to bytes changes the cloud, judged by a few of its splats."""
    rows = slice(None, None, len(cloud) // _PROBED_SPLATS + 1)
    colors, alphas = (np.nan_to_num(frame[each][rows]).astype(np.intp) for each in (COLOR, OPACITY))
    present = ~np.isnan(frame[COLOR][rows, 0])
    return bool(
        (DC_OF_BYTE[colors] != cloud.sh_dc[rows])[present].any()
        or (LOGIT_OF_BYTE[alphas[:, 0]] != cloud.opacity_logits[rows])[present].any()
        or (frame[ROTATION][rows] / 128 != cloud.rotations[rows])[present].any()
    )
