"""What a format of cameras must do."""

from pathlib import Path, PurePosixPath
from typing import Any, ClassVar

import numpy as np
import pytest

import convertkit
from convertkit.errors import UnsupportedError
from convertkit.maths.lenses import Camera
from convertkit.model.cameras.data import CameraSet, Images, Points
from convertkit.report import Report
from convertkit.testing.base import Conformance

_LENSES = [
    ("PINHOLE", (500, 510, 320, 240)),
    ("PINHOLE", (500, 510, 329, 233)),
    ("OPENCV", (500, 510, 323, 236, 0.1, -0.05, 0.001, 0.002)),
    ("OPENCV_FISHEYE", (500, 510, 323, 236, 0.1, -0.05, 0.01, 0.004)),
    ("FULL_OPENCV", (500, 510, 323, 236, 0.1, -0.05, 0.001, 0.002, 0.01, 0.04, -0.02, 0.01)),
]


def example_cameras() -> CameraSet:
    """One 640×480 pinhole photo, `a.jpg`, with q = (½, ½, ½, ½) and t = (1, 2, 3)."""
    images = Images(
        names=("a.jpg",),
        camera_ids=np.array([1], np.uint32),
        rotations=np.full((1, 4), 0.5),
        translations=np.array([[1.0, 2, 3]]),
    )
    return CameraSet(cameras={1: Camera("PINHOLE", 640, 480, _LENSES[0][1])}, images=images)


def _capture(cameras: dict[int, Camera], count: int = 6) -> CameraSet:
    rng = np.random.default_rng(count)
    images = Images(
        names=tuple(f"photo_{index:03}.jpg" for index in range(count)),
        camera_ids=np.resize(np.array(list(cameras), np.uint32), count),
        rotations=(turns := rng.normal(size=(count, 4))) / np.linalg.norm(turns, axis=1)[:, None],
        translations=rng.uniform([-0.5, -0.5, 4], [0.5, 0.5, 6], (count, 3)),
    )
    colors = rng.integers(0, 256, (40, 3), np.uint8)
    points = Points(positions=rng.uniform(-1, 1, (40, 3)), colors=colors)
    return CameraSet(cameras=cameras, images=images, points=points)


class CameraConformance(Conformance):
    """Subclass this as `TestSomething`, and set `format`."""

    pixels: ClassVar[float] = 1e-6
    """How far a projected point may move."""
    distance: ClassVar[float] = 1e-6
    """How far a sparse point may move."""
    example: ClassVar[Path | bytes | None] = None
    """`example_cameras()` in this format, worked from its spec or written by another program.

    Without it, a reader and a writer that share a wrong axis or order go unnoticed.
    """

    def sample(self) -> CameraSet:
        return _capture({1: Camera(_LENSES[0][0], 640, 480, _LENSES[0][1])})

    def count(self, model: Any) -> int:
        return len(model.images) + len(model.points)

    def round_trip(self, cameras: CameraSet) -> tuple[CameraSet, Report]:
        path, report = self.write(cameras)
        return self.read(path), report

    def pixel_error(self, found: CameraSet, expected: CameraSet) -> float:
        """The worst over all photos, which are matched by name without the suffix."""
        stems = [[PurePosixPath(n).stem for n in each.images.names] for each in (found, expected)]
        assert sorted(stems[0]) == sorted(stems[1]), "photos were lost or renamed"
        worst = 0.0
        for index, stem in enumerate(stems[1]):
            ahead = np.array([[0.3, 0.2, 1], [-0.8, 0.5, 2], [0.4, -0.9, 3]])
            probes = expected.images.centers[index] + ahead @ expected.images.axes[index].T
            error = found.project(stems[0].index(stem), probes) - expected.project(index, probes)
            worst = max(worst, float(np.nan_to_num(np.abs(error), nan=np.inf).max()))
        return worst

    def assert_same_photos(self, cameras: CameraSet) -> None:
        back, report = self.round_trip(cameras)
        if len(back.images):
            assert self.pixel_error(back, cameras) <= self.pixels
        else:
            assert report.losses, "every photo was lost without a word"

    @pytest.mark.parametrize("count", [1, 6, 257])
    def test_poses_come_back(self, count: int) -> None:
        self.assert_same_photos(_capture(dict(self.sample().cameras), count))

    def test_each_photo_keeps_its_own_camera(self) -> None:
        small = Camera("SIMPLE_PINHOLE", 320, 200, (260, 160, 100))
        self.assert_same_photos(_capture({3: self.sample().cameras[1], 7: small}))

    def test_axes_and_orders_are_the_formats_own(self) -> None:
        if self.example is None:
            self.assert_same_photos(example_cameras().replace(points=self.sample().points))
        else:
            found = convertkit.read(self.example, self.format, **self._options)
            assert self.pixel_error(found, example_cameras()) <= self.pixels

    @pytest.mark.parametrize(("model", "parameters"), _LENSES[1:])
    def test_lenses_are_kept_or_reported(self, model: str, parameters: tuple[float, ...]) -> None:
        cameras = _capture({1: Camera(model, 640, 480, parameters)})
        _, plain = self.write(self.sample())
        try:
            back, report = self.round_trip(cameras)
        except UnsupportedError:
            return  # A refusal loses nothing.
        if len(back.images) and report.losses == plain.losses:
            assert self.pixel_error(back, cameras) <= self.pixels, "a lens changed without a word"

    def test_points_are_kept_or_reported(self) -> None:
        cameras = self.sample()
        back, report = self.round_trip(cameras)
        if len(back.points):
            found, expected = back.points, cameras.points
            rows = [np.argsort(each.positions[:, 0]) for each in (found, expected)]
            offsets = found.positions[rows[0]] - expected.positions[rows[1]]
            assert np.abs(offsets).max() <= self.distance
            assert np.array_equal(found.colors[rows[0]], expected.colors[rows[1]])
        else:
            assert "points" in [note.subject for note in report.losses]
