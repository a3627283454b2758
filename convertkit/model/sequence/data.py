"""A moving scene."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, overload

from convertkit.model.base import Model, Stored
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.sequence import timing
from convertkit.model.space import Space
from convertkit.model.terms import Kind

DEFAULT_FPS = 30.0
SLOWEST_FPS, FASTEST_FPS = 1e-9, 1e9
"""Between these, the time of any frame fits a float32."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CloudSequence(Model):
    """Frames that load on demand, so that memory does not grow with the length.

    Where frames track one another, index i is the same splat in each.
    """

    kind: ClassVar[Kind] = "sequence"

    frame_count: int
    load: Callable[[int], GaussianCloud]
    """Gives frame 0 … `frame_count` − 1: in any order, again and again, from any thread."""
    fps: float = DEFAULT_FPS
    """Frames a second. With `timestamps`, it is the rate for formats that need an even one."""
    timestamps: tuple[float, ...] | None = None
    """When each frame begins, in seconds, increasing. None means that frame i begins at i / fps."""
    stored: Stored | None = field(default=None, init=False)
    """Set on reading; any sequence derived from this one has None."""

    def __post_init__(self) -> None:
        if self.frame_count < 1:
            raise ValueError("a sequence needs at least one frame")
        if not SLOWEST_FPS <= self.fps <= FASTEST_FPS:
            raise ValueError(f"fps must be a positive number, not {self.fps}")
        if self.timestamps is not None:
            times = tuple(map(float, self.timestamps))
            if len(times) != self.frame_count:
                raise ValueError(f"{self.frame_count} frames cannot have {len(times)} timestamps")
            if not all(map(math.isfinite, times)) or any(a >= b for a, b in pairwise(times)):
                raise ValueError("timestamps must be finite, and increase from frame to frame")
            implied = times[0] == 0 and timing.is_even(times, self.fps)
            object.__setattr__(self, "timestamps", None if implied else times)

    @classmethod
    def of(
        cls,
        frames: Sequence[GaussianCloud],
        fps: float | None = None,
        *,
        times: Sequence[float] | None = None,
    ) -> CloudSequence:
        """A sequence of clouds that are already at hand. The rate is that of `times`, or 30."""
        sequence = cls(
            frame_count=len(frames),
            load=frames.__getitem__,
            fps=DEFAULT_FPS if fps is None else fps,
        )
        return sequence if times is None else sequence.timed(times, fps)

    def timed(self, times: Sequence[float], fps: float | None = None) -> CloudSequence:
        """The same frames at these times, in seconds. `fps` defaults to their usual rate."""
        checked = replace(self, timestamps=tuple(times))
        if fps is None:
            fps = timing.usual_rate(checked.times) if len(self) > 1 else self.fps
        return replace(self, timestamps=tuple(times), fps=fps)

    @cached_property
    def times(self) -> tuple[float, ...]:
        """When each frame begins, in seconds, whether or not the rate is even."""
        return self.timestamps or tuple(index / self.fps for index in range(len(self)))

    @property
    def is_even(self) -> bool:
        """Whether the frames follow one another at the rate `fps`."""
        return self.timestamps is None or timing.is_even(self.timestamps, self.fps)

    @property
    def duration(self) -> float:
        """Seconds from the start of the first frame to the end of the last, which lasts 1 / fps."""
        if self.timestamps is None:
            return len(self) / self.fps
        return self.timestamps[-1] - self.timestamps[0] + 1 / self.fps

    def index_at(self, time: float) -> int:
        """The number of the frame that is on show at `time`, in seconds."""
        return timing.frame_on_show(self.times, time, self.fps)

    def resampled(self, fps: float) -> CloudSequence:
        """The same motion at an even rate from time 0, made by repeating and skipping frames."""
        last_slot = 0 if self.is_even else round((self.times[-1] - self.times[0]) * fps)
        return CloudSequence(
            frame_count=max(last_slot + 1, round(self.duration * fps)),
            load=lambda slot: self.load(
                timing.frame_for_slot(self.times, self.times[0] + slot / fps, fps)
            ),
            fps=fps,
        )

    def stored_as(self, stored: Stored | None) -> CloudSequence:
        sequence = replace(self)
        object.__setattr__(sequence, "stored", stored)
        return sequence

    def __repr__(self) -> str:
        rate = f"at {self.fps:g} frames a second" if self.is_even else "at uneven times"
        return f"<CloudSequence of {len(self):,} frames {rate}>"

    def __len__(self) -> int:
        return self.frame_count

    @overload
    def __getitem__(self, index: int) -> GaussianCloud: ...
    @overload
    def __getitem__(self, index: slice) -> CloudSequence: ...
    def __getitem__(self, index: int | slice) -> GaussianCloud | CloudSequence:
        """A frame; or some frames, starting at time 0 and with the motion's speed kept."""
        chosen = range(self.frame_count)[index]
        if isinstance(chosen, int):
            return self.load(chosen)
        times = self.timestamps
        return CloudSequence(
            frame_count=len(chosen),
            load=lambda index: self.load(chosen[index]),
            fps=self.fps / abs(chosen.step),
            timestamps=times and tuple(abs(times[each] - times[chosen[0]]) for each in chosen),
        )

    def __iter__(self) -> Iterator[GaussianCloud]:
        return map(self.load, range(self.frame_count))

    def map(self, change: Callable[[GaussianCloud], GaussianCloud]) -> CloudSequence:
        """A sequence whose frames pass through `change` as they load."""
        return replace(self, load=lambda index: change(self.load(index)))

    @cached_property
    def space(self) -> Space:
        """That of the first frame, which is loaded for this. Only the origin varies by frame."""
        return self[0].space

    def map_space(self, change: Callable[[Space], Space]) -> CloudSequence:
        mapped = self.map(lambda frame: frame.map_space(change))
        is_moved = self.stored and change(self.space).origin != self.space.origin
        return mapped.stored_as(None if is_moved else self.stored)

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives; those about splats are the first frame's."""
        facts = self[0].describe() | {"kind": self.kind, "frames": len(self), "fps": self.fps}
        return facts if self.is_even else facts | {"uneven_times": True, "seconds": self.duration}
