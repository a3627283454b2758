"""Reads and writes the list of cameras. Its matrix is camera-to-world, in COLMAP's axes."""

import json
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from convertkit import CameraSet, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.codecs.camera_values import Number, Positive, Side
from convertkit.codecs.typed_json import checked
from convertkit.maths import Camera, Lens
from convertkit.model.cameras import capture_of, fit_lenses, pinhole
from convertkit.photos import with_extensions
from convertkit.plugin import Context, Sink, Source
from convertkit.plugin.photos import photo_folder


class _Entry(msgspec.Struct):
    img_name: str
    width: Side
    height: Side
    position: tuple[Number, Number, Number]
    rotation: list[Any]
    fx: Positive
    fy: Positive

    @property
    def lens(self) -> Lens:
        terms = {"fx": self.fx, "fy": self.fy, "cx": self.width / 2, "cy": self.height / 2}
        return Lens("PINHOLE", self.width, self.height, terms)


def read(source: Source, context: Context) -> CameraSet:
    entries = checked(source.json(context.limits), list[_Entry])
    names = [values.path(each.img_name, f"[{i}].img_name") for i, each in enumerate(entries)]
    wheres = [f"[{index}].rotation" for index in range(len(entries))]
    axes = [values.matrix(each.rotation, wheres[i], 3) for i, each in enumerate(entries)]
    values.check_rotations(np.reshape(axes, (-1, 3, 3)), wheres)
    folder = photo_folder(source, context)
    cameras = capture_of(
        [each.lens for each in entries],
        context.report,
        axes=axes,
        centers=[each.position for each in entries],
        names=with_extensions(names, folder, context),
    )
    return cameras.replace(folder=folder)


def write(cameras: CameraSet, sink: Sink, context: Context) -> None:
    images = cameras.images
    if not len(images):
        raise UnsupportedError("there are no posed images to write; for points, use --to point-ply")
    if message := values.names_not_in_utf8(images.names):
        raise UnsupportedError(f"{message}; JSON cannot hold them, so {values.RENAME}")
    centred = fit_lenses(cameras.lenses_in_use(), _centred, "cameras.json", context.report)
    entries = []
    poses = zip(images.centers.tolist(), images.axes.tolist(), strict=True)
    for index, (center, axes) in enumerate(poses):
        camera = centred[int(images.camera_ids[index])]
        entry = {"id": index, "img_name": images.names[index]}
        entry |= {"width": camera.width, "height": camera.height}
        entry |= {"position": center, "rotation": axes}
        entries.append(json.dumps(entry | {name: camera.terms[name] for name in ("fy", "fx")}))
    sink.write(("[\n" + ",\n".join(entries) + "\n]\n").encode())


def _centred(lens: Lens) -> Camera:
    return pinhole(replace(lens, terms={**lens.terms, "cx": lens.width / 2, "cy": lens.height / 2}))
