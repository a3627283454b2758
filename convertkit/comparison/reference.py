"""A scene's pictures from where it is seen, against which other scenes are measured."""

from statistics import fmean

from convertkit.comparison.metrics import Picture, decibels, squared_error
from convertkit.model import CloudSequence, GaussianCloud
from convertkit.rendering import CPU, Renderer, Viewpoints


class Reference:
    """Renders a scene once. Of a clip it takes the first, middle and last frames."""

    def __init__(
        self,
        scene: GaussianCloud | CloudSequence,
        viewpoints: Viewpoints | None = None,
        renderer: Renderer = CPU,
    ) -> None:
        frames = _as_frames(scene)
        self._views = (viewpoints or Viewpoints.of(frames)).judges
        self._origin, self._renderer = frames[0].origin, renderer
        self.own_pictures = self.pictures(frames)

    def pictures(self, scene: GaussianCloud | CloudSequence) -> list[Picture]:
        """Another scene, from the same views."""
        frames, pictures = _as_frames(scene), []
        for index in sorted({0, len(frames) // 2, len(frames) - 1}):
            cloud = frames[index]
            # A dropped origin is reported by itself; it must not move the scene out of the picture.
            cloud = cloud if any(cloud.origin) else cloud.replace(origin=self._origin)
            loaded = self._renderer.load(cloud)
            pictures += [loaded.draw(view).over() for view in self._views]
        return pictures

    def error(self, pictures: list[Picture], others: list[Picture] | None = None) -> float:
        """The mean squared difference from `others`, which by default are the reference's own."""
        return fmean(map(squared_error, others or self.own_pictures, pictures))

    def psnr(self, scene: GaussianCloud | CloudSequence) -> float:
        """Decibels over all the views. For a still scene, this is the figure of `compare`."""
        return decibels(self.error(self.pictures(scene)))


def _as_frames(scene: GaussianCloud | CloudSequence) -> CloudSequence:
    return scene if isinstance(scene, CloudSequence) else CloudSequence.of([scene])
