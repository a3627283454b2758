"""Reads the keyframes, in ARKit's world: metres, with Y up."""

import posixpath
from functools import partial

import msgspec
import numpy as np

from convertkit import CameraSet, InputError, Report
from convertkit.codecs import camera_values as values
from convertkit.codecs.camera_values import Number, Positive, Side
from convertkit.codecs.typed_json import checked
from convertkit.maths import Lens
from convertkit.model import Space
from convertkit.model.cameras import Picture, capture_of, listed
from convertkit.photos import depth_file, mask_file
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder

# Polycam's own undistortion leaves black pixels along the edges. nerfstudio crops as many.
_BLANK_MARGIN = 15
_POSE_KEYS = [f"t_{row}{column}" for row in range(3) for column in range(4)]
_Pose = msgspec.defstruct("_Pose", [(key, Number) for key in _POSE_KEYS])


class _Keyframe(msgspec.Struct):
    width: Side
    height: Side
    fx: Positive
    fy: Positive
    cx: Number
    cy: Number
    blur_score: float | None = None

    @property
    def lens(self) -> Lens:
        terms = {"fx": self.fx, "fy": self.fy, "cx": self.cx, "cy": self.cy}
        return Lens("PINHOLE", self.width, self.height, terms)


def read(source: Source, context: Context) -> CameraSet:
    root = source.child("keyframes") if source.child("keyframes").exists() else source
    corrected = bool(files := _camera_files(root, "corrected_cameras"))
    if not (files := files or _camera_files(root, "cameras")):
        raise InputError("has no keyframes/cameras; export it from Polycam as raw data")
    if not corrected:
        message = "there are no corrected cameras, so ARKit's poses are used, and those drift"
        context.report.add("warning", "positions", message)
    else:
        _report_uncorrected(root, files, context.report)
    least = context.options["min-blur-score"]
    frames = [(file.basename[:-5] + ".jpg", *_keyframe(file, context)) for file in files]
    sharp = [each for each in frames if each[1].blur_score is None or each[1].blur_score >= least]
    if not sharp:
        raise InputError(f"none of its photos has a blur score of {least:g} or more")
    context.report.add("info", "images", "blurred photos left out", len(frames) - len(sharp))
    names, keyframes, matrices = zip(*sharp, strict=True)
    poses = np.reshape(matrices, (-1, 3, 4))
    values.check_rotations(poses[:, :, :3], [f"the pose of {name}" for name in names])
    cameras = capture_of(
        [each.lens for each in keyframes],
        context.report,
        axes=poses[:, :, :3] * values.FROM_OPENGL,
        centers=poses[:, :, 3],
        names=names,
    )
    # Some exports have corrected poses for the original photos, and no corrected photos.
    redrawn = corrected and root.child("corrected_images").exists()
    folder = photo_folder(
        root,
        context,
        places=("corrected_images" if redrawn else "images",),
        depth_of=partial(_depth, root),
        margin=_BLANK_MARGIN * redrawn,
    )
    return cameras.replace(folder=folder, space=Space(up="y", meters_per_unit=1))


def _report_uncorrected(root: Source, corrected: list[Source], report: Report) -> None:
    """ARKit's own poses drift away from the corrected ones, so a mix would blur the scene."""
    known = {file.basename for file in corrected}
    others = [file.basename for file in _camera_files(root, "cameras")]
    others = [name[:-5] for name in others if name not in known]
    message = f"keyframes whose poses Polycam did not correct: {listed(others)}"
    report.add("dropped", "images", message, len(others))


def _camera_files(root: Source, name: str) -> list[Source]:
    """In the order of their names, which are timestamps of differing length."""
    names = folder.names() if (folder := root.child(name)).is_folder else []
    found = [each for each in names if each.lower().endswith(".json") and each[0] != "."]
    return [folder.child(each) for each in sorted(found, key=lambda each: (len(each), each))]


def _keyframe(file: Source, context: Context) -> tuple[_Keyframe, tuple[float, ...]]:
    try:
        document = file.json(context.limits)
        return checked(document, _Keyframe), msgspec.structs.astuple(checked(document, _Pose))
    except InputError as error:
        error.file = file.name
        raise


def _depth(root: Source, photo: str) -> Picture | None:
    """Without the depths that ARKit gives its lowest confidence, which are mostly guesses."""
    name = posixpath.splitext(photo)[0] + ".png"
    if not (file := root.child(f"depth/{name}")).exists():
        return None
    depth, confidence = depth_file(file), root.child(f"confidence/{name}")
    if not confidence.exists() or (trust := mask_file(confidence)).size != depth.size:
        return depth
    return depth.changed(lambda depths: depths * (trust.load() > 0))
