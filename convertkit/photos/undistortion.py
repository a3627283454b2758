"""Turns a capture's cameras into centred pinholes. Its pictures and keypoints follow."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from threading import Lock

import numpy as np

from convertkit.errors import MissingExtraError
from convertkit.maths import Lens, quaternions
from convertkit.maths.projection import Doubles, project, unproject
from convertkit.model.cameras.data import CameraSet, Images
from convertkit.model.cameras.lens_fitting import with_cameras
from convertkit.model.cameras.parts import report_dropped, without
from convertkit.model.cameras.pictures import Picture, Pixels, Shot, Size
from convertkit.model.cameras.selection import moved_tracks, take_rows
from convertkit.photos.pinholes import faces_of
from convertkit.photos.warping import Face, Warp
from convertkit.report import NoteKind, Report

_WarpOf = Callable[[Face, Size, Size], Warp]
_WARPS_KEPT = 12  # enough for the six faces of a panorama and of its depth map
_PANORAMAS_KEPT = 2


def is_centred_pinhole(lens: Lens) -> bool:
    return not (lens.distortion or lens.is_fisheye) and lens.is_centred


def undistorted(
    cameras: CameraSet,
    report: Report,
    keeps: Callable[[Lens], bool] = is_centred_pinhole,
    note: NoteKind = "info",
) -> CameraSet:
    """The capture with a centred pinhole in place of each lens that `keeps` turns down.

    Its photos must be attached, by `with_photos`; they are resampled later, as they are written.
    Each panorama becomes six images. `note` is the kind of note that the report gets.
    """
    assert cameras.images.shots is not None
    faces = cache(faces_of)
    origins, labels, chosen = [], [], []
    for index, shot in enumerate(cameras.images.shots):
        lens = cameras.true_lens_of(index)
        stays = keeps(lens) and not shot.margin
        for label, face in {"": None}.items() if stays else faces(lens, shot.margin).items():
            origins.append(index)
            labels.append(label)
            chosen.append(face)
    if not any(chosen):
        return cameras
    if find_spec("cv2") is None:
        raise MissingExtraError.of("photos", "undistorting photos")
    _report(cameras, origins, chosen, note, report)
    images = take_rows(cameras.images, origins)
    if any(labels):
        report_dropped(cameras, ("rigs",), "a set of cube faces", report)
        cameras, images = without(cameras, "rigs"), _as_cube_faces(images, labels, chosen)
    images = replace(images, shots=_warped_shots(images, chosen), masks=None, depths=None)
    tracks = moved_tracks(cameras, images, origins, lambda i, xy: _moved_keypoints(chosen[i], xy))
    new = [f.camera if f else cameras.camera_of(i) for i, f in zip(origins, chosen, strict=True)]
    return with_cameras(cameras.replace(images=images, tracks=tracks), new)


def _report(
    cameras: CameraSet, origins: list[int], faces: list[Face | None], kind: NoteKind, report: Report
) -> None:
    flat = [face for face in faces if face and not face.is_panorama]
    panoramas = sum(bool(face and face.is_panorama) for face in faces) // 6
    report.add(kind, "undistorted", "panoramas cut into six cube faces each", panoramas)
    if flat:
        least = min(map(_share_kept, set(flat)))
        message = f"photos resampled to centred pinholes, which show {least:.0%} or more of each"
        report.add(kind, "undistorted", message, len(flat))
    unwarped = (index for index, face in zip(origins, faces, strict=True) if not face)
    if not any(cameras.camera_of(index) in cameras.true_lenses for index in unwarped):
        # The reader noted the terms that no COLMAP model holds, but the resampling has used them.
        report.notes[:] = [n for n in report.notes if "COLMAP's camera models" not in n.message]


def _share_kept(face: Face) -> float:
    """The part of the photo's area that the face shows, by the shoelace formula on its outline."""
    steps = np.linspace(0, 1, 17)
    grid = project(face.lens, face.rays(steps, steps))
    x, y = np.concatenate([grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]]).T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return float(area / (face.lens.width * face.lens.height))


def _as_cube_faces(images: Images, labels: list[str], faces: list[Face | None]) -> Images:
    turns = np.array([face.turn if face else np.eye(3) for face in faces], np.float64)
    parts = zip(map(posixpath.splitext, images.names), labels, strict=True)
    return replace(
        images,
        names=tuple(stem + (label and f"_{label}") + suffix for (stem, suffix), label in parts),
        rotations=quaternions.multiply(quaternions.from_matrices(turns), images.rotations),
        translations=np.einsum("nij,nj->ni", turns, images.translations),
        ids=None if images.ids is None else np.arange(1, len(images) + 1, dtype=np.uint32),
    )


def _moved_keypoints(face: Face | None, pixels: Doubles) -> Doubles:
    if face is None:
        return pixels
    moved = project(face.camera.lens, unproject(face.lens, pixels) @ np.transpose(face.turn))
    inside = ((moved >= 0) & (moved < (face.camera.width, face.camera.height))).all(
        1, keepdims=True
    )
    return np.where(inside, moved, np.nan)


def _warped_shots(images: Images, faces: list[Face | None]) -> tuple[Shot, ...]:
    assert images.shots is not None
    warp_of: _WarpOf = lru_cache(_WARPS_KEPT)(Warp)
    recent = _RecentPanoramas()

    def warped(shot: Shot, face: Face | None) -> Shot:
        if face is None:
            return shot
        shot = shot.changed(recent.shared) if face.is_panorama else shot
        shot = shot.changed(partial(_warped, face=face, warp_of=warp_of))
        depth = shot.depth
        if depth and face.is_panorama:
            depth = depth.changed(partial(_along_the_axis, face))
        return replace(shot, depth=depth, margin=0)

    return tuple(map(warped, images.shots, faces))


def _warped(picture: Picture, face: Face, warp_of: _WarpOf) -> Picture:
    scale = picture.size[0] / face.lens.width  # below 1 for a depth map with fewer pixels
    width, height = (max(1, round(s * scale)) for s in (face.camera.width, face.camera.height))
    size = (width, height)
    return picture.changed(lambda pixels: warp_of(face, picture.size, size)(pixels), size)


def _along_the_axis(face: Face, distances: Pixels) -> Pixels:
    """A panorama's depth is the distance along each ray, but a pinhole's is along its axis."""
    down, across = ((np.arange(side) + 0.5) / side for side in distances.shape)
    return np.asarray(distances / np.linalg.norm(face.rays(across, down), axis=-1), np.float32)


class _RecentPanoramas:
    """Keeps the last few panoramas decoded, since six faces in a row are cut from each."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pixels = lru_cache(_PANORAMAS_KEPT)(lambda picture: picture.load())

    def shared(self, picture: Picture) -> Picture:
        return replace(picture, load=partial(self._load, picture))

    def _load(self, picture: Picture) -> Pixels:
        with self._lock:
            return np.asarray(self._pixels(picture))
