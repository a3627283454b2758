"""Writes one splat prim. Its arrays keep the scene's coordinates; a transform stands it upright."""

import json
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pxr import Gf, Sdf, Tf, Vt

from convertkit import CloudSequence, GaussianCloud, OutputError, UnsupportedError
from convertkit.model import up_axis
from convertkit.plugin import Context, Sink
from convertkit_plugins.usd import axes, schema
from convertkit_plugins.usd.arrays import Array, arrays_of

_PRIM_NAME = "Splats"
_UNSAVED_BYTES = 1 << 27
_PACKAGE_ALIGNMENT = 64
_ZIP_ENTRY_HEADER = 30
_LARGEST_PACKAGE = 2**32 - 2**10


def write(model: GaussianCloud | CloudSequence, sink: Sink, context: Context) -> None:
    suffix = PurePosixPath(sink.basename).suffix.lower()
    target = sink.local_path()
    # OpenUSD wants a path with its own suffix. Beside the target, the result moves without a copy.
    # After a failure the layer is still open, and Windows' refusal to delete it must not hide why.
    with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as folder:
        path = Path(folder, "scene.usda" if suffix == ".usda" else "scene.usdc")
        try:
            _Layer(path, model, context).save(model)
        except Tf.ErrorException as error:
            raise OutputError(f"cannot be written: {error.args[0].commentary}") from error
        if suffix == ".usdz":
            _package(path, target)
        else:
            path.replace(target)


class _Layer:
    """Authored through Sdf, which needs no composed stage and so starts sooner."""

    def __init__(self, path: Path, model: GaussianCloud | CloudSequence, context: Context) -> None:
        self._context, options = context, context.options
        self._is_binary = path.suffix == ".usdc"
        self._layer = Sdf.Layer.CreateNew(str(path))
        self._prim = Sdf.PrimSpec(self._layer, _PRIM_NAME, Sdf.SpecifierDef, schema.PRIM_TYPE)
        self._layer.defaultPrim = _PRIM_NAME
        scene_up = axes.UNCHANGED if options["axes"] == "unchanged" else up_axis(model)
        space = model.space
        scale = (space.meters_per_unit or 1) / options["meters-per-unit"]
        self._to_stage = axes.to_stage(scene_up, options["up-axis"]) * scale
        root = self._layer.pseudoRoot
        root.SetInfo("upAxis", options["up-axis"].upper())
        root.SetInfo("metersPerUnit", float(options["meters-per-unit"]))
        record = space.replace(origin=(0, 0, 0), credit="").as_json()
        data = {
            schema.SCENE_UP_KEY: scene_up,
            schema.SPACE_KEY: json.dumps(record) if record else "",
            schema.CREDIT_KEY: space.credit,
        }
        self._layer.customLayerData = {key: text for key, text in data.items() if text}

    def save(self, model: GaussianCloud | CloudSequence) -> None:
        first = model if isinstance(model, GaussianCloud) else model[0]
        self._sh_degree = first.sh_degree
        self._uniform(schema.SH_DEGREE, "int", first.sh_degree)
        self._uniform("xformOpOrder", "token[]", Vt.TokenArray(["xformOp:transform"]))
        transform = self._attribute("xformOp:transform", "matrix4d")
        transform.default = self._transform(first.origin)
        if isinstance(model, GaussianCloud):
            for array in self._arrays(model):
                self._attribute_for(array).default = array.for_usd()
        else:
            self._add_frames(model, first, transform)
        self._layer.Save()

    def _add_frames(
        self, sequence: CloudSequence, first: GaussianCloud, transform: Sdf.AttributeSpec
    ) -> None:
        layer, codes = self._layer, _time_codes(sequence)
        layer.timeCodesPerSecond = layer.framesPerSecond = sequence.fps
        layer.startTimeCode, layer.endTimeCode = codes[0], codes[-1]
        origins, unsaved = [], 0
        for index, code in enumerate(codes):
            frame = sequence[index] if index else first
            origins.append(frame.origin)
            for array in self._arrays(frame):
                layer.SetTimeSample(self._attribute_for(array).path, code, array.for_usd())
                unsaved += array.values.nbytes
            # A binary layer appends what is new and lets go of it, so memory stays bounded.
            if self._is_binary and unsaved > _UNSAVED_BYTES:
                layer.Save()
                unsaved = 0
        if len(set(origins)) > 1:
            for code, origin in zip(codes, origins, strict=True):
                layer.SetTimeSample(transform.path, code, self._transform(origin))

    def _arrays(self, cloud: GaussianCloud) -> Iterator[Array]:
        precision = self._context.options["precision"]
        return arrays_of(cloud, self._sh_degree, precision, self._context.report)

    def _transform(self, origin: tuple[float, float, float]) -> Gf.Matrix4d:
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([self._to_stage, self._to_stage @ origin]) + 0.0
        return Gf.Matrix4d(matrix.T.tolist())  # USD multiplies row vectors.

    def _attribute(self, name: str, type_name: str, *variability: Any) -> Sdf.AttributeSpec:
        return Sdf.AttributeSpec(self._prim, name, Sdf.ValueTypeNames.Find(type_name), *variability)

    def _uniform(self, name: str, type_name: str, value: Any) -> None:
        self._attribute(name, type_name, Sdf.VariabilityUniform).default = value

    def _attribute_for(self, array: Array) -> Sdf.AttributeSpec:
        if array.name not in self._prim.attributes:
            attribute = self._attribute(array.name, array.type_name)
            if array.element_size:
                attribute.SetInfo("interpolation", "vertex")
                attribute.SetInfo("elementSize", array.element_size)
        return self._prim.attributes[array.name]


def _time_codes(sequence: CloudSequence) -> list[float]:
    """In frames, and whole numbers where the frames are evenly spaced."""
    codes = np.asarray(sequence.times) * sequence.fps
    return list(np.where(np.abs(codes - codes.round()) < 1e-6, codes.round(), codes).tolist())


def _package(layer: Path, target: Path) -> None:
    """A USDZ file: an uncompressed ZIP archive, with the layer's data on a 64-byte boundary."""
    entry = zipfile.ZipInfo(layer.name)
    entry.file_size = layer.stat().st_size
    if entry.file_size > _LARGEST_PACKAGE:
        raise UnsupportedError("too large for a .usdz package; name the output .usdc")
    padding = -(_ZIP_ENTRY_HEADER + len(layer.name) + 4) % _PACKAGE_ALIGNMENT
    entry.extra = struct.pack("<HH", 0x1986, padding) + bytes(padding)  # OpenUSD's padding field
    with (
        zipfile.ZipFile(target, "w") as archive,
        archive.open(entry, "w") as stored,
        layer.open("rb") as file,
    ):
        shutil.copyfileobj(file, stored, 1 << 20)
