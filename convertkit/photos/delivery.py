"""Copies, links or encodes the pictures of a capture into an output, and spares the originals."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import Semaphore

from convertkit.errors import OutputError
from convertkit.model.cameras.data import CameraSet
from convertkit.model.cameras.folders import listed
from convertkit.model.cameras.pictures import Picture
from convertkit.photos import encoding, tags
from convertkit.photos.replacing import entry_of, identity, is_mere_link, replace_old_pictures
from convertkit.plugin.context import Context
from convertkit.plugin.photos import DOWNSCALE, PHOTO_TAGS, PHOTOS
from convertkit.report import Report
from convertkit.runtime import thread_map
from convertkit.storage.local import LocalSource
from convertkit.storage.sink import Sink

_FACTORS = (2, 4, 8)
# However many cores there are, only as many photos are decoded at once as fit in this memory.
_MEMORY_BYTES = 700e6
_BYTES_PER_PIXEL = 12  # Pillow's copy and ours of a photo, before and after it is resampled


@dataclass(frozen=True)
class _File:
    picture: Picture
    folder: str
    """images, masks or depths."""
    name: str

    def path(self, factor: int = 1) -> str:
        return f"{self.folder}{f'_{factor}' if factor > 1 else ''}/{self.name}"

    @property
    def is_turned(self) -> bool:
        return self.picture.verbatim and self.picture.orientation != 1


def write_photos(
    cameras: CameraSet,
    place: Callable[[str], Sink],
    context: Context,
    *,
    old_names: Iterable[str] = (),
    index: str = "",
) -> None:
    """Write the attached pictures as the options say. `place` gives the sink for images/a.jpg.

    `old_names` are the photos of the output that is being replaced, whose pictures go with it.
    `index` is the name that this output's camera file, or its folder, has beside images/.
    """
    replace_old_pictures(cameras, place, old_names, index)
    if not (files := _files(cameras)):
        return
    link, downscale = context.options[PHOTOS.name] == "link", context.options[DOWNSCALE.name]
    keep_tags, report = context.options.get(PHOTO_TAGS.name) == "keep", context.report
    factors = [factor for factor in _FACTORS if factor <= downscale]
    in_place = _already_in_place(files, factors, place)
    _report(files, in_place, factors, report)
    largest = max(file.picture.size[0] * file.picture.size[1] for file in files)
    room = Semaphore(max(1, int(_MEMORY_BYTES / (_BYTES_PER_PIXEL * largest))))

    def write(file: _File) -> bool:
        with room:
            if encoded := factors if file.picture.verbatim else [1, *factors]:
                sinks = {each: place(file.path(each)) for each in encoded}
                _encode(file, sinks, report, keep_tags=keep_tags)
            if file.picture.verbatim and file not in in_place:
                return _copy(file, place(file.path()), link=link, keep_tags=keep_tags)
        return False

    with warnings.catch_warnings(action="ignore"):  # Pillow warns of large photos and odd EXIF.
        changed = sum(thread_map(write, files, "writing photos"))
    if keep_tags:
        return
    message = "files of the input that stay where they are, with whatever tags they have"
    report.add("info", "tags", message, len(in_place))
    advice = "--photo-tags keep keeps them"
    if link:
        message = f"files copied instead of linked, to remove their tags; {advice}, and links"
        report.add("info", "tags", message, changed)
    elif changed or not all(file.picture.verbatim for file in files):
        report.add("info", "tags", f"any GPS, owner and other tags were removed; {advice}")


def _files(cameras: CameraSet) -> list[_File]:
    images = cameras.images
    shots = images.shots or ()
    files = [_File(shot.photo, "images", images.names[i]) for i, shot in enumerate(shots)]
    for paths, kind in ((images.masks, "mask"), (images.depths, "depth")):
        pairs = zip(shots, paths or (), strict=False)
        files += [_File(getattr(shot, kind), *path.split("/", 1)) for shot, path in pairs]
    return files


def _already_in_place(
    files: list[_File], factors: list[int], place: Callable[[str], Sink]
) -> set[_File]:
    """The files whose originals lie where they should go. Refuses to replace any other original."""
    origins = {file: identity(file.picture.origin.name) for file in files if file.picture.origin}
    entries = {entry_of(file.picture.origin.name) for file in files if file.picture.origin}
    originals, in_place = set(origins.values()), set()
    for file in files:
        for factor in (1, *factors):
            sink = place(file.path(factor))
            if (found := identity(sink.name)) not in originals or is_mere_link(sink, entries):
                continue
            if factor > 1 or not file.picture.verbatim or found != origins.get(file):
                cause = "is one of the input's own pictures, which are never replaced"
                raise OutputError(f"{cause}; write the output to another folder", sink.name)
            in_place.add(file)
    return in_place


def _report(files: list[_File], in_place: set[_File], factors: list[int], report: Report) -> None:
    for folder in dict.fromkeys(file.folder for file in files):
        count = sum(file.folder == folder for file in files)
        folders = ", ".join([f"{folder}/", *(f"{folder}_{factor}/" for factor in factors)])
        report.add("info", "photos", f"files in {folders}", count)
    unusual = sum(not (file.picture.is_ordinary or file.picture.verbatim) for file in files)
    report.add("changed", "photos", "photos turned into 8-bit colour PNG or JPEG files", unusual)
    if reset := [file.name for file in files if file.is_turned and file not in in_place]:
        message = "photos whose EXIF orientation was reset, as the cameras describe stored pixels"
        report.add("info", "orientation", f"{message}: {listed(reset)}", len(reset))
    if left := [file.name for file in files if file.is_turned and file in in_place]:
        message = "photos with an EXIF orientation, by which some trainers would wrongly turn them"
        report.add("warning", "orientation", f"{message}: {listed(left)}", len(left))


def _copy(file: _File, sink: Sink, *, link: bool, keep_tags: bool) -> bool:
    """Says whether the file had to change. A link to such a file would show all its tags."""
    origin, data = file.picture.origin, None
    assert origin
    if file.is_turned or not keep_tags:
        data = tags.rewritten(original := origin.read(), origin.name, keep=keep_tags)
        if data != original:
            sink.write(data)
            return True
    if link and isinstance(origin, LocalSource):
        sink.local_path().symlink_to(origin.local_path().resolve())
    else:
        sink.write(origin.read() if data is None else data)
    return False


def _encode(file: _File, sinks: dict[int, Sink], report: Report, *, keep_tags: bool) -> None:
    paths = {factor: sink.local_path() for factor, sink in sinks.items()}
    is_photo = file.folder == "images"
    metadata = encoding.metadata_of(file.picture, keep=keep_tags) if is_photo else {}
    pixels, done = file.picture.load(), 1
    for factor, path in paths.items():
        if factor > done:
            pixels, done = encoding.reduced(pixels, factor // done), factor
        if file.folder == "depths":
            encoding.save_depths(pixels, path, report if factor == 1 else Report())
        else:
            encoding.save_photo(pixels, path, metadata)
