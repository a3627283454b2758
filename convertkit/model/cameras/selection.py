"""Makes a capture out of some of another's images, and keeps its tracks consistent."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.projection import Doubles
from convertkit.model.cameras.data import CameraSet, Images, Tracks
from convertkit.model.cameras.parts import report_dropped, without
from convertkit.report import Report
from convertkit.runtime import thread_map


def take_images(cameras: CameraSet, chosen: Sequence[int], report: Report) -> CameraSet:
    """The capture with only the images at these indices. All sparse points stay."""
    if list(chosen) == list(range(len(cameras.images))):
        return cameras
    report_dropped(cameras, ("rigs",), "a selection of the images", report)
    images = take_rows(cameras.images, chosen)
    names, kept, folder = cameras.images.names, set(chosen), cameras.folder
    others = (name for index, name in enumerate(names) if index not in kept)
    return without(cameras, "rigs").replace(
        folder=folder and replace(folder, unposed=(*folder.unposed, *others)),
        cameras={key: cameras.cameras[key] for key in np.unique(images.camera_ids).tolist()},
        images=images,
        tracks=moved_tracks(cameras, images, chosen, lambda _image, pixels: pixels),
    )


def take_rows(images: Images, chosen: Sequence[int]) -> Images:
    def rows(column: Any) -> Any:
        if isinstance(column, np.ndarray):
            return column[np.asarray(chosen, np.intp)]
        return column and tuple(column[index] for index in chosen)

    return replace(images, **{f.name: rows(getattr(images, f.name)) for f in fields(images)})


def moved_tracks(
    cameras: CameraSet,
    images: Images,
    origins: Sequence[int],
    move: Callable[[int, Doubles], Doubles],
) -> Tracks | None:
    """The tracks for new `images`, each of which shows the old image at its index in `origins`.

    `move(new index, pixels)` gives the old keypoints' new places, with NaN for those that the new
    image does not show. These go, with their sightings.
    """
    if not (tracks := cameras.tracks) or not len(images):
        return None
    assert images.ids is not None
    starts = tracks.keypoint_starts

    def shown(image: int) -> tuple[NDArray[np.intp], Doubles]:
        first, end = starts[origins[image] : origins[image] + 2]
        pixels = move(image, tracks.keypoints[first:end])
        kept = np.flatnonzero(~np.isnan(pixels).any(1))
        return first + kept, pixels[kept]

    rows, pixels = zip(*thread_map(shown, range(len(images)), "moving keypoints"), strict=True)
    counts = [len(each) for each in rows]
    old_rows, new_starts = np.concatenate(rows), np.concatenate([[0], np.cumsum(counts)])
    # For each old keypoint: its new image's id, and its index there. −1 marks one that is gone.
    renumbered = np.full((len(tracks.keypoints), 2), -1, np.int64)
    renumbered[old_rows, 0] = np.repeat(images.ids, counts)
    renumbered[old_rows, 1] = np.arange(len(old_rows)) - np.repeat(new_starts[:-1], counts)
    sightings = renumbered[_sighted_rows(cameras, tracks)]
    kept = sightings[:, 0] >= 0
    return Tracks(
        keypoint_starts=new_starts,
        keypoints=np.concatenate(pixels),
        keypoint_point_ids=tracks.keypoint_point_ids[old_rows],
        sighting_starts=np.concatenate([[0], np.cumsum(kept)])[tracks.sighting_starts],
        sightings=sightings[kept].astype(np.uint32),
    )


def _sighted_rows(cameras: CameraSet, tracks: Tracks) -> NDArray[np.int64]:
    """For each sighting, the row of `tracks.keypoints` that it names."""
    assert cameras.images.ids is not None
    by_id = np.argsort(cameras.images.ids)
    images = by_id[np.searchsorted(cameras.images.ids, tracks.sightings[:, 0], sorter=by_id)]
    return tracks.keypoint_starts[images] + tracks.sightings[:, 1]
