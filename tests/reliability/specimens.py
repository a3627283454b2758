"""Small sound files of every format that we read, in each of their dialects."""

import base64
import bz2
import gzip
import io
import json
import lzma
import zipfile
from dataclasses import replace
from importlib import import_module

import numpy as np
from plyfile import PlyData, PlyElement

import convertkit
from tests.storage.folders import tarred
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud, vectors
from tests.support.motion import ply_of, trained_columns
from tests.support.outside import ROOT
from tests.support.specimens import Specimen, written
from tests.support.vectors import ksplat_file, zipped


def _cloud(sh_degree=1, **changes):
    return random_cloud(12, sh_degree, **changes)


def _clip():
    """Half of its splats move."""
    cloud, step = _cloud(0), np.float32(0.05) * (np.arange(12, dtype="f4") % 2)[:, None]

    def frame(number):
        moved = {name: getattr(cloud, name) + number * step for name in ("positions", "sh_dc")}
        return cloud.replace(**moved)

    return convertkit.CloudSequence(frame_count=3, load=frame)


def _ply_dialects(plain):
    vertex = PlyData.read(io.BytesIO(plain.data))["vertex"].data
    doubles = vertex.astype([(name, "f8") for name in vertex.dtype.names])
    faces = np.array([([0, 1, 2],), ([1, 2, 3],)], [("vertex_indices", "i4", 3)])
    for tables, settings in [
        ({"vertex": vertex}, {"text": True}),
        ({"vertex": doubles}, {"byte_order": ">"}),
        ({"face": faces, "vertex": vertex}, {}),
        ({"vertex": vertex, "face": faces}, {"text": True}),
    ]:
        elements = [PlyElement.describe(rows, name) for name, rows in tables.items()]
        PlyData(elements, **settings).write(buffer := io.BytesIO())
        yield plain.with_entry(buffer.getvalue())


def ply():
    labels = {"label": np.arange(12, dtype="i4")}
    rich = _cloud(extras=labels, origin=(5e6, 1.0, 2.0), render_mode="antialiased")
    plain = written(_cloud(0), "a.ply")
    layouts = ("spacetime", "freetime", "rotor", "mip")
    trained = [Specimen.of("a.ply", ply_of(trained_columns(each, 6))) for each in layouts]
    return [plain, written(rich, "a.ply"), *_ply_dialects(plain), *trained]


def point_ply():
    plain = written(random_cameras(2, 6), "a.ply", "point-ply")
    return [plain, *_ply_dialects(plain)]


def compressed_ply():
    return [written(cloud, "a.compressed.ply") for cloud in (_cloud(), random_cloud(257, 0))]


def spz():
    second = written(_cloud(), "a.spz", spz_version=2)
    payload = gzip.decompress(second.data)
    halves = _cloud().positions.astype("<f2").tobytes()
    first = payload[:4] + b"\1" + payload[5:16] + halves + payload[16 + 9 * 12 :]
    return [
        second.with_entry(gzip.compress(first, mtime=0)),
        second,
        written(_cloud(3), "a.spz", spz_axes="ruf"),
        written(_cloud(), "a.spz", spz_version=4),
        written(_cloud(0), "a.spz", spz_version=4, spz_axes="ruf"),
    ]


def splat():
    return [written(_cloud(0), "a.splat")]


def ksplat():
    return [Specimen.of("a.ksplat", ksplat_file(case)) for case in vectors("ksplat")["cases"]]


def _sog_version_1(loose):
    meta = json.loads(loose.data)

    def ramp(key, channels):
        return {"mins": [-4] * channels, "maxs": [1] * channels, "files": meta[key]["files"]}

    first = {"means": meta["means"] | {"shape": [12, 3]}, "quats": meta["quats"]}
    first |= {"scales": ramp("scales", 3), "sh0": ramp("sh0", 4)}
    first |= {"shN": {"mins": -1, "maxs": 1, "files": meta["shN"]["files"]}}
    return loose.with_entry(json.dumps(first).encode())


def sog():
    loose = written(_cloud(), "meta.json")
    labelled = _cloud(extras={"label": np.arange(12, dtype="f4")})
    return [
        loose,
        written(_cloud(0), "a.sog"),
        Specimen.of("a.sog", zipped(loose.files, zipfile.ZIP_DEFLATED)),
        written(labelled, "a.sog", sog_version=3),
        _sog_version_1(loose),
    ]


def gltf():
    beside = written(_cloud(0), "a.gltf")
    document = json.loads(beside.data)
    data = base64.b64encode(beside.files[document["buffers"][0]["uri"]]).decode()
    document["buffers"][0]["uri"] = f"data:application/octet-stream;base64,{data}"
    document["scenes"][0]["nodes"] = [1]
    document["nodes"] = [
        {"mesh": 0, "rotation": [0, 0.6, 0, 0.8], "scale": [2, 2, 2], "translation": [1, 2, 3]},
        {"children": [0], "matrix": np.eye(4).ravel().tolist()},
    ]
    return [
        written(_cloud(origin=(5e6, 1.0, 2.0)), "a.glb"),
        written(_cloud(), "a.glb", gltf_compression="spz"),
        beside,
        Specimen.of("a.gltf", json.dumps(document).encode()),
    ]


def splat4d():
    return [written(_clip(), "a.splat4d", splat4d_gop=gop) for gop in (2, 30)]


def frames():
    return [replace(written(_clip(), "f%d.splat"), entry="frames.json")]


def _capture():
    return random_cameras(3, 4, models=("OPENCV", "SIMPLE_RADIAL"))


def colmap():
    return [written(_capture(), "a/", "colmap", colmap_text=text) for text in (False, True)]


def nerfstudio():
    return [written(each, "transforms.json") for each in (_capture(), random_cameras(2, 0))]


def cameras_json():
    return [written(_capture(), "cameras.json")]


_METASHAPE = """<?xml version="1.0" encoding="UTF-8"?>
<document version="2.0.0">
<chunk label="a" enabled="true">
<sensors>
<sensor id="0" type="frame">
<resolution width="640" height="480"/>
<calibration type="frame" class="adjusted">
<f>500</f><cx>3</cx><cy>-4</cy><b1>0.5</b1><k1>0.1</k1><k2>-0.05</k2><p1>0.001</p1>
</calibration>
</sensor>
<sensor id="1" type="fisheye">
<resolution width="640" height="480"/>
<property name="focal_length" value="8"/><property name="pixel_width" value="0.02"/>
</sensor>
</sensors>
<components>
<component id="0"><transform><scale>2</scale></transform></component>
</components>
<cameras>
<camera id="0" sensor_id="0" component_id="0" label="a.jpg">
<transform>1 0 0 1 0 1 0 2 0 0 1 3 0 0 0 1</transform>
</camera>
<group id="0"><camera id="1" sensor_id="1" label="b">
<transform>0 -1 0 4 1 0 0 5 0 0 1 6 0 0 0 1</transform>
</camera></group>
<camera id="2" sensor_id="0" label="c.jpg"/>
</cameras>
<transform>
<rotation>0 1 0 0 0 1 1 0 0</rotation><translation>1 2 3</translation><scale>0.5</scale>
</transform>
</chunk>
</document>
"""


def metashape():
    return [Specimen.of("cameras.xml", _METASHAPE.encode())]


def wrappers():
    """Not a format, but the compressed files and archives that scenes come in."""
    scene, records = written(_cloud(0), "a.ply").data, splat()[0].data
    folder = {f"x/{name}": data for name, data in frames()[0].files.items()}
    return [
        Specimen.of("a.ply.gz", gzip.compress(scene, mtime=0)),
        Specimen.of("a.splat", gzip.compress(records, mtime=0)),
        Specimen.of("a.ply.xz", lzma.compress(scene, preset=0)),
        Specimen.of("a.splat.bz2", bz2.compress(records, 1)),
        Specimen.of("a.zip", zipped({"x/a.ply": scene, "x/a.txt": b"a"}, zipfile.ZIP_DEFLATED)),
        Specimen.of("a.zip", zipped(folder)),
        Specimen.of("a.tar.gz", gzip.compress(tarred({"x/a.splat": records})[:2048], mtime=0)),
    ]


_MAKERS = [ply, point_ply, compressed_ply, spz, splat, ksplat, sog, gltf, splat4d, frames]
_MAKERS += [colmap, nerfstudio, cameras_json, metashape, wrappers]
for _path in sorted(ROOT.glob("tests/plugins/*/specimens.py")):
    _MAKERS += import_module(f"tests.plugins.{_path.parent.name}.specimens").MAKERS
SPECIMENS = {maker.__name__.replace("_", "-"): maker for maker in _MAKERS}
"""By format: the function that makes its specimens."""
