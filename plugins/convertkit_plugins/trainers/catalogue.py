"""What each trainer's dataset loader takes. Every entry was written from that loader's source."""

from collections.abc import Mapping
from typing import Any, NamedTuple

_PINHOLES = ("SIMPLE_PINHOLE", "PINHOLE")
_OPENCV = (*_PINHOLES, "SIMPLE_RADIAL", "RADIAL", "OPENCV")
_FISHEYES = ("SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE", "OPENCV_FISHEYE")
_RANDOM_START = "starts from random points, which gives a poorer scene"


class Trainer(NamedTuple):
    target: str
    """The name that `--for` takes."""
    title: str
    basis: str
    command: str
    """How to start training on the folder DIR."""
    format: str = "colmap"
    options: Mapping[str, Any] = {}
    is_default: bool = True
    """Whether this is the format to write when the output is a folder."""
    takes_photos: bool = True
    """Whether the photos are written without being asked for."""

    models: tuple[str, ...] = _PINHOLES
    """The camera models that the trainer handles correctly with its default settings."""
    terms: tuple[str, ...] = ("k1", "k2", "p1", "p2")
    """The distortion terms of a perspective camera that it uses."""
    tolerated: tuple[str, ...] = ()
    """Further models that it loads, subject to `caveat`."""
    caveat: str = ""
    needs_centre: bool = False
    """Whether it ignores the principal point."""
    masks: bool = False
    depths: bool = False
    model_folder: str | None = None
    """Where the COLMAP model must lie, if the trainer does not search for it."""
    flat_names: bool = False
    """Whether it looks for downscaled photos by their last name only, without folders."""
    finds_by_ends: bool = False
    """Whether it takes for a photo the first file, in any folder, whose path ends with its name."""
    needs_points: bool = False
    without_points: str | None = _RANDOM_START
    """What it does when there are no sparse points; None if it never uses any."""


_3DGS = Trainer(
    target="3dgs",
    title="the 3DGS trainer",
    basis="follows from its loader's source; not run",
    command="python train.py -s DIR",
    options={"model": "pinhole"},
    needs_centre=True,
    model_folder="sparse/0",
    needs_points=True,
    without_points="has no splats to start from",
)
_BRUSH = Trainer(
    target="brush",
    title="Brush",
    basis="follows from its loader's source; not run",
    command="brush DIR",
    tolerated=(*_OPENCV, *_FISHEYES, "FULL_OPENCV", "THIN_PRISM_FISHEYE"),
    caveat="needs a build that has its lens models, as of August 2026",
    finds_by_ends=True,
    masks=True,
)

TRAINERS = (
    _3DGS,
    # The same trainer, for a folder whose photos are already in place.
    _3DGS._replace(target="inria", takes_photos=False),
    Trainer(
        target="gsplat",
        title="gsplat",
        basis="loaded by its examples' COLMAP parser",
        command="python simple_trainer.py default --data_dir DIR",
        options={"downscale": 4},  # Its trainer looks for images_4 unless it is told otherwise.
        models=_OPENCV,
        tolerated=("OPENCV_FISHEYE",),
        caveat="needs --camera_model fisheye, and then ignores the principal point",
        model_folder="sparse",
        needs_points=True,
        without_points="stops with an error",
    ),
    Trainer(
        target="nerfstudio",
        title="nerfstudio",
        basis="loaded by nerfstudio 1.1.5",
        command="ns-train splatfacto --data DIR",
        format="nerfstudio",
        options={"downscale": 8},  # It takes the largest photos of 1,600 pixels or fewer.
        models=(*_OPENCV, "FULL_OPENCV", *_FISHEYES),
        terms=("k1", "k2", "k3", "p1", "p2"),
        tolerated=("EQUIRECTANGULAR",),
        caveat="can train a NeRF on them, but no splats",
        masks=True,
        depths=True,
        flat_names=True,
    ),
    _BRUSH,
    _BRUSH._replace(format="nerfstudio", is_default=False, tolerated=(*_OPENCV, *_FISHEYES)),
    Trainer(
        target="lichtfeld",
        title="LichtFeld Studio",
        basis="follows from its loader's source; not run",
        command="LichtFeld-Studio -d DIR -o OUTPUT",
        tolerated=(*_OPENCV, *_FISHEYES, "FULL_OPENCV"),
        caveat="needs --gut",
        masks=True,
        depths=True,
    ),
    Trainer(
        target="instant-ngp",
        title="instant-ngp",
        basis="follows from its loader's source; not run",
        command="instant-ngp DIR",
        format="nerfstudio",
        options={"dialect": "instant-ngp"},
        models=(*_OPENCV, *_FISHEYES, "EQUIRECTANGULAR"),
        without_points=None,
    ),
)
