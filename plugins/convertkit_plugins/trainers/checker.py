"""`check --for TARGET`: whether a trainer will load a folder, and see what its cameras saw."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from convertkit import CameraSet, InputError, Report
from convertkit.model.cameras import PhotoFolder, listed
from convertkit.model.cloud import FAR_FROM_ORIGIN
from convertkit.photos import with_photos
from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.trainers.catalogue import Trainer
from convertkit_plugins.trainers.lenses import LensRules
from convertkit_plugins.trainers.preparation import SEEDING, ends_of

_DEEPEST = 4


def check(trainer: Trainer, cameras: CameraSet, source: Source, context: Context) -> list[Fault]:
    convert = f"run: convertkit {source.name} NEW/ --for {trainer.target}"
    convert += "" if trainer.takes_photos else " --photos copy"
    if not len(cameras.images):
        return [Fault("there are no posed images", "export the cameras once they are solved")]
    faults = [*_lens_faults(trainer, cameras, convert), *_photo_faults(trainer, cameras, convert)]
    if cameras.folder:
        faults += _layout_faults(trainer, cameras.folder, convert, context)
    if trainer.without_points and not len(cameras.points):
        message = f"there are no sparse points, so {trainer.title} {trainer.without_points}"
        repair = f"{convert}, with {SEEDING} unless there are depth maps"
        faults.append(Fault(message, repair, "error" if trainer.needs_points else "warning"))
    if np.abs(cameras.images.centers).max(1).min() > FAR_FROM_ORIGIN:
        message = "the cameras are so far from the origin that float32 is too coarse for them"
        faults.append(Fault(message, convert))
    return faults


def _lens_faults(trainer: Trainer, cameras: CameraSet, convert: str) -> Iterator[Fault]:
    rules = LensRules.of(trainer, cameras)
    wrong = [
        lens
        for lens in cameras.lenses_in_use().values()
        if lens.model not in trainer.models or not rules.keeps_shape(lens)
    ]
    for model in sorted({lens.model for lens in wrong}):
        if model in trainer.tolerated:
            yield Fault(
                f"with {model} cameras, {trainer.title} {trainer.caveat}", convert, "warning"
            )
        else:
            yield Fault(f"{trainer.title} refuses or misreads these {model} cameras", convert)
    if offsets := rules.ignored_offsets(cameras):
        message = f"{trainer.title} ignores the principal point, which is {max(offsets):.3g} px off"
        yield Fault(message, convert, "error" if max(offsets) > 0.5 else "warning")


def _photo_faults(trainer: Trainer, cameras: CameraSet, convert: str) -> Iterator[Fault]:
    report, find = Report(), f"put them in images/, or {convert} --photo-dir DIR"
    try:
        attached = with_photos(cameras, report)
    except InputError as error:
        yield Fault(error.message, find)
        return
    if attached is None or cameras.folder is None:
        yield Fault("none of the photos is in the folder", find)
        return
    for note in report.losses:
        if note.subject != "rigs":
            # The loaders that read COLMAP scale a camera to its photo by themselves.
            harmless = note.subject == "photo_sizes" and trainer.format == "colmap"
            yield Fault(f"it needs repair: {note}", convert, "warning" if harmless else "error")
    root, names, shots = cameras.folder.root, attached.images.names, attached.images.shots or ()
    places = ("images",) if trainer.format == "colmap" else ("images", "")
    problems = {
        "photos that are not where the cameras say": [
            not any(root.child(posixpath.join(place, name)).exists() for place in places)
            for name in names
        ],
        "photos that are not colour JPEG or PNG files": [not s.photo.is_ordinary for s in shots],
        "photos with an EXIF orientation, which their cameras do not follow": [
            shot.photo.orientation != 1 for shot in shots
        ],
    }
    for index, (what, flags) in enumerate(problems.items()):
        if found := [name for name, flag in zip(names, flags, strict=True) if flag]:
            yield Fault(f"{what}: {listed(found)}", convert, "warning" if index else "error")
    if trainer.finds_by_ends and trainer.format == "colmap" and (wrong := _mistaken(root, names)):
        yield Fault(f"{trainer.title} takes other files for the photos: {listed(wrong)}", convert)
    if not trainer.masks and any(shot.mask for shot in shots):
        repair = "use a trainer that reads masks, such as nerfstudio or Brush"
        yield Fault(f"{trainer.title} ignores the masks", repair, "warning")


def _mistaken(root: Source, names: tuple[str, ...]) -> list[str]:
    """The files, such as depths/a.png, that end with a photo's name and sort before the photo."""
    photos = {name.lower(): ["images", *name.split("/")] for name in names}
    return [
        path
        for path in _files_below(root, "", _DEEPEST)
        for end in ends_of(path.lower())
        if end in photos and path.split("/") < photos[end]
    ]


def _files_below(folder: Source, start: str, depth: int) -> Iterator[str]:
    """All but the masks, which Brush never takes for photos."""
    with suppress(InputError):
        for name in folder.names():
            if not (child := folder.child(name)).is_folder:
                yield start + name
            elif depth and name != "masks" and not name.startswith("."):
                yield from _files_below(child, f"{start}{name}/", depth - 1)


def _layout_faults(
    trainer: Trainer, folder: PhotoFolder, convert: str, context: Context
) -> Iterator[Fault]:
    root = folder.root
    if trainer.model_folder and not root.child(trainer.model_folder).exists():
        yield Fault(f"{trainer.title} looks for the model in {trainer.model_folder}", convert)
    if trainer.target == "gsplat":
        full, small = (_names(root.child(name)) for name in ("images", "images_4"))
        if not small:
            message = "there is no images_4, which gsplat needs unless it gets --data_factor 1"
            yield Fault(message, convert, "warning")
        elif full != small:
            message = "gsplat pairs images and images_4 by their order, and they hold other files"
            yield Fault(message, convert)
    if trainer.target == "brush":
        for name in root.names():
            if name.endswith(".ply") and name != "sparse_pc.ply":
                message = f"Brush may start from {name} instead of the sparse points"
                yield Fault(message, "move it away, unless that is what you want", "warning")
    if trainer.target == "instant-ngp" and not any(
        "aabb_scale" in note.message for note in context.report.notes
    ):
        message = "there is no aabb_scale, so instant-ngp trains only what lies near the origin"
        yield Fault(message, convert, "warning")


def _names(folder: Source) -> list[str]:
    """What a folder holds, without suffixes, which may differ between sizes."""
    return [posixpath.splitext(name)[0] for name in folder.names()] if folder.is_folder else []
