"""A moving scene as trainers fit it: one set of splats, each with its own motion and lifetime."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.maths import alpha_to_logit
from convertkit.model.base import Model
from convertkit.model.cloud.data import Floats, GaussianCloud
from convertkit.model.cloud.trainer_columns import WAVE_SHAPE
from convertkit.model.sequence import DEFAULT_FPS, FASTEST_FPS, SLOWEST_FPS, CloudSequence
from convertkit.model.space import Space
from convertkit.model.temporal.kernels import move, turn
from convertkit.model.terms import Kind
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks

Region: TypeAlias = Callable[[NDArray[Any]], NDArray[np.bool_]]
"""Says which of some positions (N, 3), measured from the cloud's origin, are inside it."""

_FAINTEST_SEEN = 1 / 255
_MOST_SURVEYED_FRAMES = 1000
_INVISIBLE = 0.25 / 255  # This α is 0 in every 8-bit format, and renderers skip it.
_SHORTEST_LIFETIME = 1e-12
# The shape of one splat's values in each array. None is any length.
_ROW_SHAPES: dict[str, tuple[int | None, ...]] = {
    "centers": (),
    "lifetimes": (),
    "motion": (None, 3),
    "spins": (4,),
    "waves": (None, *WAVE_SHAPE),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TemporalCloud(Model):
    """N splats that move and fade. Times are in seconds, and the clip runs from 0 to `duration`.

    The formulas below use d, the time since a splat's centre time.
    """

    kind: ClassVar[Kind] = "temporal"

    cloud: GaussianCloud
    """Each splat as it is at its own centre time."""
    centers: Floats
    """float32 (N,): the time at which each splat is most opaque."""
    lifetimes: Floats
    """float32 (N,): σ in time. Opacity is multiplied by exp(−d² / 2σ²), so ∞ never fades."""
    motion: Floats
    """float32 (N, K, 3): the position moves by motion[0]·d + motion[1]·d² and so on."""
    spins: Floats | None = None
    """float32 (N, 4): the quaternion is `cloud.rotations` + spins·d, normalised."""
    waves: Floats | None = None
    """float32 (N, W, 3, 16): SH change by waves[w − 1]·(cos(2π·w·d / wave_period) − 1)."""
    wave_period: float = 1.0
    cutoff: float = 0.0
    """A splat that has faded to this share of its opacity is not drawn at all."""
    region: Region | None = None
    """A splat is drawn only while its position is in this, as after a crop."""
    duration: float
    fps: float = DEFAULT_FPS
    """The rate at which frames are sampled unless another is asked for."""

    def __post_init__(self) -> None:
        if not 0 < self.duration < math.inf:
            raise ValueError(f"duration must be a positive number, not {self.duration}")
        if not SLOWEST_FPS <= self.fps <= FASTEST_FPS:
            raise ValueError(f"fps must be a positive number, not {self.fps}")
        for name, values in self._arrays().items():
            array, shape = np.asarray(values, np.float32).view(), (len(self), *_ROW_SHAPES[name])
            sizes = zip(shape, array.shape, strict=False)
            if array.ndim != len(shape) or any(want not in (None, has) for want, has in sizes):
                raise ValueError(f"{name} has shape {array.shape}, but should have {shape}")
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    def _arrays(self) -> dict[str, Floats]:
        return {name: each for name in _ROW_SHAPES if (each := getattr(self, name)) is not None}

    def replace(self, **changes: Any) -> TemporalCloud:
        """The same splats with some fields changed."""
        return replace(self, **changes)

    @property
    def space(self) -> Space:
        """Up, unit, origin, place and credit."""
        return self.cloud.space

    def map_space(self, change: Callable[[Space], Space]) -> TemporalCloud:
        return self.replace(cloud=self.cloud.map_space(change))

    def __len__(self) -> int:
        return len(self.cloud)

    def __getitem__(self, rows: slice | ArrayLike) -> TemporalCloud:
        """The splats in a slice, or chosen by a mask or indices."""
        chosen = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        arrays = {name: values[chosen] for name, values in self._arrays().items()}
        return self.replace(cloud=self.cloud[chosen], **arrays)

    def __repr__(self) -> str:
        return f"<TemporalCloud of {len(self):,} splats over {self.duration:.4g} seconds>"

    @property
    def frame_count(self) -> int:
        """The number of frames at the rate `fps`."""
        return max(1, round(self.duration * self.fps))

    def describe(self) -> dict[str, Any]:
        clip = {"frames": self.frame_count, "fps": self.fps, "seconds": self.duration}
        return self.cloud.describe() | {"kind": self.kind, **clip}

    def at(self, time: float) -> GaussianCloud:
        """Every splat at `time`, in seconds, exactly as the formulas give it."""
        return self._sampled(time, park=False)

    def frames(self, fps: float | None = None) -> CloudSequence:
        """The clip as frames that are computed on demand. Index i is the same splat in each.

        While a splat is invisible it waits where it appears, or where it vanished. Its motion was
        never trained for those times, and following it would only fill a file with large deltas.
        """
        clip = self if fps is None else self.replace(fps=fps)
        return CloudSequence(
            frame_count=clip.frame_count,
            load=lambda index: self._sampled(index / clip.fps, park=True),
            fps=clip.fps,
        )

    def confined(self, region: Region) -> TemporalCloud:
        """The scene with each splat drawn only while it is in `region`, and in any earlier one."""
        if (earlier := self.region) is None:
            return self.replace(region=region)
        return self.replace(region=lambda points: earlier(points) & region(points))

    def whereabouts(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which splats are ever inside `region`, and which of them would be seen outside it too."""
        enters, leaves = np.zeros((2, len(self)), bool)
        for frame in self.replace(region=None).surveyed():
            inside = self.region(frame.positions) if self.region else np.ones(len(self), bool)
            enters |= inside
            leaves |= ~inside & (frame.alphas >= _FAINTEST_SEEN)
        return enters, enters & leaves

    def surveyed(self) -> CloudSequence:
        """Frames that show where the splats go. A very long clip is sampled more thinly."""
        return self.frames(max(min(self.fps, _MOST_SURVEYED_FRAMES / self.duration), SLOWEST_FPS))

    def trimmed(self, start: float, end: float) -> TemporalCloud:
        """The part from `start` to `end`, in seconds, as a clip that begins at 0."""
        return self.replace(centers=self.centers - np.float32(start), duration=end - start)

    @np.errstate(all="ignore")
    def stretched(self, factor: float) -> TemporalCloud:
        """The same motion, taking `factor` times as long."""
        powers = np.float64(factor) ** np.arange(1, self.motion.shape[1] + 1)
        return self.replace(
            centers=self.centers * factor,
            lifetimes=self.lifetimes * factor,
            motion=self.motion / powers[:, None].astype(np.float32),
            spins=None if self.spins is None else self.spins / factor,
            wave_period=self.wave_period * factor,
            duration=self.duration * factor,
        )

    @cached_property
    @np.errstate(all="ignore")
    def _fading_terms(self) -> tuple[Floats, Floats, Floats]:
        """Each splat's peak α, its σ, and for how long it is visible either side of its centre."""
        peaks, lifetimes = self.cloud.alphas, np.maximum(self.lifetimes, _SHORTEST_LIFETIME)
        least = np.clip(_INVISIBLE / peaks, self.cutoff, 1)
        return peaks, lifetimes, np.nan_to_num(lifetimes * np.sqrt(-2 * np.log(least)))

    def _sampled(self, time: float, *, park: bool) -> GaussianCloud:
        cloud, (peaks, lifetimes, visible_for) = self.cloud, self._fading_terms
        names = ["positions", "opacity_logits"]
        names += [] if self.spins is None else ["rotations"]
        names += [] if self.waves is None else ["sh_dc", "sh_rest"]
        out = {name: allocate(getattr(cloud, name).shape) for name in names}

        @np.errstate(all="ignore")
        def fill(rows: slice) -> None:
            elapsed = np.float32(time) - self.centers[rows]
            # The floor changes no logit, and avoids subnormal numbers, which are very slow.
            fading = np.exp(np.maximum(-0.5 * (elapsed / lifetimes[rows]) ** 2, -40))
            fading *= fading > self.cutoff
            if park:
                elapsed = np.clip(elapsed, -visible_for[rows], visible_for[rows])
            move(cloud.positions[rows], self.motion[rows], elapsed, out["positions"][rows])
            if self.region:
                fading *= self.region(out["positions"][rows])
            out["opacity_logits"][rows] = alpha_to_logit(peaks[rows] * fading)
            if self.spins is not None:
                turn(cloud.rotations[rows], self.spins[rows], elapsed, out["rotations"][rows])
            if self.waves is not None:
                orders = np.arange(1, self.waves.shape[1] + 1, dtype=np.float32)
                weights = np.cos(elapsed[:, None] * orders * (2 * math.pi / self.wave_period)) - 1
                change = np.einsum("nw,nwck->nck", weights, self.waves[rows])
                out["sh_dc"][rows] = cloud.sh_dc[rows] + change[:, :, 0]
                out["sh_rest"][rows] = cloud.sh_rest[rows]
                bands = change[:, :, 1 : 1 + cloud.sh_rest.shape[2]]
                out["sh_rest"][rows, :, : bands.shape[2]] += bands

        map_blocks(fill, len(self), size=NARROW_ROWS if self.waves is None else None)
        return cloud.replace(**out)
