"""What a renderer is. docs/rendering.md gives the exact rules by which every renderer draws."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.model import GaussianCloud
from convertkit.rendering.fitting import FIELDS, Adam, Gradients, Loss, Refitted, Tie
from convertkit.rendering.options import BLACK, Color
from convertkit.rendering.view import View

Floats: TypeAlias = NDArray[np.float32]


class DeviceError(Exception):
    """A renderer's device was lost, or is out of memory. The call is then repeated on the CPU."""


class Picture(NamedTuple):
    """What a scene shows. A splat's *weight* at a pixel is its α times the light that gets by."""

    color: Floats
    """float32 (height, width, 3): the sum of weight × colour. It is over black, and may pass 1."""
    coverage: Floats
    """float32 (height, width): the sum of the weights, in 0…1."""
    depth: Floats | None = None
    """float32 (height, width): the mean depth of the splats' centres by weight; 0 where none is."""

    def over(self, background: Color = BLACK) -> Floats:
        """float32 (height, width, 3): RGB in 0…1, in front of an opaque background."""
        behind = (1 - self.coverage)[..., None] * np.array(background[:3], np.float32)
        return np.asarray(np.minimum(self.color + behind, 1))

    def rgba(self, background: Color = BLACK) -> NDArray[np.uint8]:
        """uint8 (height, width, 4), not premultiplied. The background may be transparent."""
        behind = (1 - self.coverage[..., None]) * np.float32(background[3])
        cover = self.coverage[..., None] + behind
        color = (self.color + behind * np.array(background[:3], np.float32)) / cover.clip(1e-30)
        return np.asarray(255 * np.dstack([color, cover]).clip(0, 1) + 0.5).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Target:
    """The picture that a view ought to show."""

    view: View
    shows: Scene | Picture
    """A picture, or a scene of the same renderer, whose picture then never leaves the device."""
    keep: bool = False
    """Whether to keep the picture ready for as long as this object lives, for use many times."""


class Weights(NamedTuple):
    """How much each splat matters to some views. Each is float32 (N,), summed over their pixels.

    Below, w is the splat's weight at a pixel, r is the pixel's distance from its centre in σ, and Δ
    is the change that leaving the splat out makes to the pixel's red, green, blue and coverage.
    """

    shown: Floats
    """Σ w: the pixels that the splat paints."""
    color: Floats
    """Σ w²: the squared change that an error of 1 in one channel of its colour makes."""
    removal: Floats
    """Σ |Δ|²: the squared change without it, and so for an error of 1 in ln opacity."""
    shift: Floats
    """Σ |Δ|² r²: the squared changes for a move by one σ along each of its two axes on screen."""
    growth: Floats
    """Σ |Δ|² r⁴: the squared change for an error of 1 in all its log scales."""
    overlap: Floats
    """Σ 2 Δ·(picture − target), or 0. Add `removal` for the growth of the error without it."""


class Scene(ABC):
    """A cloud that is ready to draw, on the device if there is one. It never changes.

    Any thread may call it, and the same call always gives the same bits. Its memory is freed
    when it is dropped.
    """

    cloud: GaussianCloud

    @abstractmethod
    def draw(self, view: View, *, depth: bool = False) -> Picture:
        """Colour and coverage, and depth if it is asked for. Invalid splats are left out."""

    def frames(
        self, views: Iterable[View], background: Color = BLACK
    ) -> Iterator[NDArray[np.uint8]]:
        """`draw(view).rgba(background)` for each view. A renderer may work a few views ahead."""
        return (self.draw(view).rgba(background) for view in views)

    @abstractmethod
    def weigh(self, views: Sequence[View | Target], *, coverage: float = 0) -> Weights:
        """What these views lose without each splat, or with an error in it.

        Coverage counts as a fourth channel of the brightness `coverage`, so that a hole is an
        error even where the scene is black.
        """

    @abstractmethod
    def gradients(self, target: Target, loss: Loss, of: Collection[str] = FIELDS) -> Gradients:
        """The loss against one target, and its derivatives. The lens is pinhole or ortho."""

    @abstractmethod
    def refit(
        self,
        targets: Sequence[Target],
        loss: Loss,
        adam: Adam,
        ties: Mapping[str, Tie] | None = None,
    ) -> Refitted:
        """The cloud after one step of Adam toward each target in turn. A target may recur.

        `ties` replaces fields of the cloud, by name, with entries of tables, which are fitted in
        their place. The steps show as progress.
        """


class Renderer(Protocol):
    """A way to draw scenes. `convertkit.testing.RendererConformance` checks one."""

    @property
    def device(self) -> str:
        """What it runs on, for the report: "CPU", or the name of a GPU."""

    def load(self, cloud: GaussianCloud) -> Scene:
        """Make a cloud ready to draw."""


def drawing_seconds(splats: int, pixels: int, *, draws: int = 1, steps: int = 0) -> float:
    """Roughly how long two cores take over some pictures, and steps of `weigh` or `refit`.

    It is what `Context.renderer` takes. It does not depend on the machine or on the number of
    threads, so neither does the choice of a device.
    """
    return (draws + 3 * steps) * (50e-9 * splats + 10e-9 * pixels)
