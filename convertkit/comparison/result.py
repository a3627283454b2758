"""What a comparison finds."""

from dataclasses import asdict, dataclass, field
from typing import Any

from convertkit.comparison.metrics import Picture
from convertkit.report import Deviation


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How far scene B lies from scene A, or a scene from the photos of a capture."""

    a: dict[str, Any]
    """`name`, `format`, and the `kind`, `count` and so on that `info` gives."""
    b: dict[str, Any]
    errors: dict[str, Deviation]
    """By attribute, over the splats of the smaller scene and their partners in the other."""
    psnr: float
    """Decibels over all views and frames; 120 stands for equal pictures. Against photos, it is the
    mean of their own figures, as in papers."""
    ssim: float
    frame_psnr: list[float]
    """One for each frame; a static scene has one."""
    views: int
    """How many pictures of each frame were compared."""
    seen_from: str = ""
    """Where those were taken from, in words."""
    images: dict[str, dict[str, float]] = field(default_factory=dict)
    """Against photos: the `psnr` and `ssim` of each, by its name."""
    notes: list[str] = field(default_factory=list)
    """What bears on the figures, such as photos that were left out or undistorted."""

    def as_dict(self) -> dict[str, Any]:
        """The comparison as JSON values."""
        return asdict(self)


@dataclass(frozen=True)
class Pair:
    """Two pictures from one view."""

    error: float
    a: Picture
    b: Picture
    where: str
