"""The keys that give a frame's lens, in every dialect."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convertkit import InputError, Report, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.maths import Lens
from convertkit.model.cameras import PhotoFolder
from convertkit.photos import photo_sizes
from convertkit.plugin import Context
from convertkit_plugins.nerfstudio.document import Document, Frame

DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")
"""In the order of `distortion_params`."""

_PINHOLE_KEYS = ("w", "h", "fl_x", "fl_y", "cx", "cy")
_PERSPECTIVE = ("OPENCV", "SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "PERSPECTIVE")
_MODELS = dict.fromkeys(_PERSPECTIVE, "OPENCV")
_MODELS |= {name: name for name in ("OPENCV_FISHEYE", "EQUIRECTANGULAR")}
_FLAGS = {"latlong": "EQUIRECTANGULAR", "equirectangular": "EQUIRECTANGULAR"}
_FLAGS |= {"is_fisheye": "OPENCV_FISHEYE"}


def overruled_keys(document: Document, frame: Frame) -> list[str]:
    """The keys of a frame that nerfstudio ignores, because the top level says otherwise."""
    if document.is_instant_ngp:
        return []
    top, own = document.given(), frame.given()
    keys = [key for key in _PINHOLE_KEYS if key in top]
    if top.keys() & {"k1", "k2", "k3", "p1", "p2", "distortion_params"}:
        keys += [*DISTORTION, "distortion_params"]
    return [key for key in keys if key in own and own[key] != top.get(key, 0)]


@dataclass(frozen=True)
class FrameKeys:
    """The intrinsics that hold for one frame: its own, and those at the top level."""

    document: Mapping[str, Any]
    own: Mapping[str, Any]
    where: str

    def __contains__(self, key: str) -> bool:
        return self[key][0] is not None

    def __getitem__(self, key: str) -> tuple[Any, str]:
        """The value, and its place for messages."""
        if key in self.own:
            return self.own[key], f"{self.where}.{key}"
        return self.document.get(key), key

    def number(self, key: str, default: float) -> float:
        return float(self[key][0]) if key in self else default


def frame_lens(keys: FrameKeys, photo: str, folder: PhotoFolder | None, context: Context) -> Lens:
    if "w" in keys or "h" in keys:
        width, height = values.size(*keys["w"]), values.size(*keys["h"])
    else:
        width, height = context.options["size"] or _photo_size(photo, folder)
    model = _model(keys, context.report)
    if model == "EQUIRECTANGULAR":
        return Lens(model, width, height, {"w": width, "h": height})
    fx, fy = _focal(keys, "x", width), _focal(keys, "y", height)
    if not (focal := fx or fy):
        raise InputError(f"{keys.where} has no focal length: there is no fl_x or camera_angle_x")
    terms = {"fx": fx or focal, "fy": fy or focal}
    terms |= {"cx": keys.number("cx", width / 2), "cy": keys.number("cy", height / 2)}
    if "distortion_params" in keys:
        distortion = keys["distortion_params"][0]
    else:
        distortion = [keys.number(name, 0.0) for name in DISTORTION]
    return Lens(model, width, height, terms | dict(zip(DISTORTION, distortion, strict=True)))


def _model(keys: FrameKeys, report: Report) -> str:
    for key in ("orthographic", "ftheta_p0"):
        if key in keys and keys[key][0] is not False:
            raise UnsupportedError(f"{keys[key][1]} marks a kind of camera that cannot be read")
    if keys["equirectangular"][0] and not keys["latlong"][0]:
        message = (
            'frames marked "equirectangular", read with rows evenly spaced in latitude, as in a '
            '360° photo; instant-ngp calls that "latlong", and spaces these rows by equal area'
        )
        report.add("changed", "intrinsics", message, 1)
    if flagged := next((model for flag, model in _FLAGS.items() if keys[flag][0]), None):
        return flagged
    if "camera_model" not in keys:
        return "OPENCV"
    name, where = keys["camera_model"]
    if (model := _MODELS.get(str(name).strip().upper())) is None:
        raise UnsupportedError(
            f"{where} is {name!r:.60}, which cannot be read; "
            "the models that can are OPENCV and its subsets, OPENCV_FISHEYE and EQUIRECTANGULAR"
        )
    return model


def _focal(keys: FrameKeys, axis: str, pixels: int) -> float | None:
    """The focal length by the first of three spellings, in the frame or else at the top level."""
    spellings = {f"{axis}_fov": 180.0, f"fl_{axis}": None, f"camera_angle_{axis}": math.pi}
    for key in sorted(spellings, key=lambda key: key not in keys.own):
        if key not in keys:
            continue
        value, half_turn = values.positive(*keys[key]), spellings[key]
        if half_turn is None:
            return value
        if value >= half_turn:
            raise InputError(f"{keys[key][1]} is {value:g}, but must be below {half_turn:g}")
        return pixels / (2 * math.tan(value * (math.pi / half_turn) / 2))
    return None


def _photo_size(path: str, folder: PhotoFolder | None) -> tuple[int, int]:
    if size := folder and photo_sizes(folder, [path])[0]:
        return size
    raise InputError(
        f"has no w and h, and the photo {path!r} is not beside it or cannot be opened; "
        "give the size with --nerfstudio-size WxH"
    )
