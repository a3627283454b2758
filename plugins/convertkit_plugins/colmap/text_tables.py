"""images.txt and points3D.txt."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from convertkit.model.cameras import NO_POINT, Points
from convertkit.plugin import Context, Source
from convertkit.runtime import allocate, blocks
from convertkit_plugins.colmap.records import TextLines
from convertkit_plugins.colmap.tables import ImageTable, PointTable, posed_images, starts_of

_IMAGE_COLUMNS = "IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME"
_KEYPOINT_COLUMNS = "X Y POINT3D_ID"
_POINT_COLUMNS = "POINT3D_ID X Y Z R G B ERROR"
_SIGHTING_COLUMNS = "IMAGE_ID POINT2D_IDX"
_ONLY_NUMBERS = re.compile(r"[-+.\deE\s]*")
_LINES_AT_ONCE = 4096


class _Words:
    """The words of some lines as numbers. A bad word raises a `ValueError` that quotes it."""

    def __init__(self, words: list[str]) -> None:
        self._words = words
        try:
            self.numbers = np.fromiter(map(float, words), np.float64, len(words))
        except ValueError as error:
            word = str(error).partition(": ")[2]
            raise ValueError(f"has {word:.60} where a number belongs") from error

    def whole(self, places: Any, dtype: DTypeLike, what: str) -> NDArray[Any]:
        """The numbers at `places` as unsigned integers. For 64 bits, −1 stands for all ones."""
        values, most = self.numbers[places], int(np.iinfo(np.dtype(dtype).name).max)
        plain = (values >= 0) & (values <= min(most, 2**53 - 1)) & (values == np.floor(values))
        result = np.where(plain, values, 0).astype(dtype)
        if most == NO_POINT:
            result[values == -1], plain = NO_POINT, plain | (values == -1)
        if not plain.all():
            others = np.arange(len(self.numbers))[places][~plain]
            result[~plain] = [_exactly(self._words[index], most, what) for index in others]
        return result


def _exactly(word: str, most: int, what: str) -> int:
    if not (word.isdecimal() and len(word) <= 20 and int(word) <= most):
        raise ValueError(f"has {word!r:.60} as {what}, not a whole number from 0 to {most}")
    return int(word)


def _joined(parts: Iterable[NDArray[Any]], dtype: DTypeLike, *row: int) -> NDArray[Any]:
    arrays = [np.empty((0, *row), dtype), *parts]
    return np.concatenate(arrays, out=allocate((sum(map(len, arrays)), *row), dtype))


def _is_image_line(line: str) -> bool:
    """Judges by content, since an image's line of keypoints may be empty or missing."""
    words = line.split(None, 9)
    if len(words) < 10 or not (words[0].isdecimal() and words[8].isdecimal()):
        return False
    return len(words[9].split(None, 1)) == 1 or not _ONLY_NUMBERS.fullmatch(words[9])


def image_count(source: Source) -> int:
    return sum(_is_image_line(line) for _, line in TextLines(source))


def read_images(source: Source, context: Context) -> ImageTable:
    lines, expects_image = TextLines(source), True
    ids, poses, camera_ids, names, lengths, keypoints, point_ids = [], [], [], [], [], [], []
    for number, line in lines:
        try:
            if expects_image or _is_image_line(line):
                *fields, name = line.split(None, 9)
                if len(fields) < 9:
                    raise ValueError(f"should be {_IMAGE_COLUMNS}, not {line!r:.100}")
                words = _Words(fields)
                key, camera_id = words.whole([0, 8], np.uint32, "an id").tolist()
                ids.append(key)
                poses.append(tuple(words.numbers[1:8]))
                camera_ids.append(camera_id)
                names.append(name)
                lengths.append(0)
                expects_image = False
                continue
            words = _Words(line.split())
            if len(words.numbers) % 3:
                raise ValueError(
                    f"has {len(words.numbers):,} numbers, not sets of {_KEYPOINT_COLUMNS}"
                )
            keypoints.append(words.numbers.reshape(-1, 3)[:, :2])
            point_ids.append(words.whole(np.s_[2::3], np.uint64, "a point's id"))
            lengths[-1], expects_image = len(point_ids[-1]), True
        except ValueError as error:
            raise lines.fault(number, str(error)) from error
    lines.finish(len(ids), context.report)
    return ImageTable(
        posed_images(ids, poses, camera_ids, names),
        starts_of(lengths),
        _joined(keypoints, np.float64, 2),
        _joined(point_ids, np.uint64),
    )


def read_points(source: Source, context: Context) -> PointTable:
    lines, parts, count = TextLines(source), [], 0
    numbered = iter(lines)
    while batch := list(islice(numbered, _LINES_AT_ONCE)):
        context.limits.check("splats", count := count + len(batch))
        try:
            parts.append(_parse_points([line for _, line in batch]))
        except ValueError:
            for number, line in batch:
                try:
                    _parse_points([line])
                except ValueError as error:
                    raise lines.fault(number, str(error)) from error
            raise
    lines.finish(count, context.report)
    points = Points(
        ids=_joined((part["ids"] for part in parts), np.uint64),
        positions=_joined((part["positions"] for part in parts), np.float64, 3),
        colors=_joined((part["colors"] for part in parts), np.uint8, 3),
        errors=_joined((part["errors"] for part in parts), np.float64),
    )
    starts = starts_of(_joined((part["lengths"] for part in parts), np.int64))
    return PointTable(points, starts, _joined((part["sightings"] for part in parts), np.uint32, 2))


def _parse_points(lines: list[str]) -> dict[str, NDArray[Any]]:
    rows = [line.split() for line in lines]
    counts = np.array([len(row) for row in rows])
    if (counts < 8).any() or (counts % 2).any():
        columns = f"{_POINT_COLUMNS} and then pairs of {_SIGHTING_COLUMNS}"
        raise ValueError(f"has {counts[0]} fields, but should be {columns}")
    words = _Words(list(chain.from_iterable(rows)))
    fields = starts_of(counts)[:-1, None] + np.arange(8)
    in_track = np.ones(len(words.numbers), bool)
    in_track[fields] = False
    return {
        "ids": words.whole(fields[:, 0], np.uint64, "the id"),
        "positions": words.numbers[fields[:, 1:4]],
        "colors": words.whole(fields[:, 4:7], np.uint8, "a colour"),
        "errors": words.numbers[fields[:, 7]],
        "lengths": (counts - 8) // 2,
        "sightings": words.whole(in_track, np.uint32, "part of the track").reshape(-1, 2),
    }


def write_images(table: ImageTable, file: BinaryIO) -> None:
    images = table.images
    assert images.ids is not None
    comments = f"# {_IMAGE_COLUMNS}\n# and on a second line, {_KEYPOINT_COLUMNS} of each keypoint\n"
    file.write(f"{comments}# Number of images: {len(images)}\n".encode())
    poses = np.hstack([images.rotations, images.translations]).tolist()
    for index, name in enumerate(images.names):
        rows = slice(*table.starts[index : index + 2])
        point_ids = [-1 if key == NO_POINT else key for key in table.point_ids[rows].tolist()]
        keypoints = map("{} {} {}".format, *table.keypoints[rows].T.tolist(), point_ids)
        fields = [images.ids[index], *poses[index], images.camera_ids[index], name]
        text = f"{' '.join(map(str, fields))}\n{' '.join(keypoints)}\n"
        file.write(text.encode("utf-8", "surrogateescape"))


def write_points(table: PointTable, file: BinaryIO) -> None:
    points = table.points
    assert points.ids is not None
    assert points.errors is not None
    comments = f"# {_POINT_COLUMNS}, then {_SIGHTING_COLUMNS} of each sighting\n"
    file.write(f"{comments}# Number of points: {len(points)}\n".encode())
    columns = [points.ids, *points.positions.T, *points.colors.T, points.errors]
    for block in blocks(len(points)):
        own = table.starts[block.start : block.stop + 1]
        sightings = list(map(" {} {}".format, *table.sightings[own[0] : own[-1]].T.tolist()))
        bounds = (own - own[0]).tolist()
        tracks = map("".join, map(sightings.__getitem__, map(slice, bounds, bounds[1:])))
        fields = (column[block].tolist() for column in columns)
        file.write("".join(map("{} {} {} {} {} {} {} {}{}\n".format, *fields, tracks)).encode())
