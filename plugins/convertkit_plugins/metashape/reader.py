"""Reads the aligned photos of a chunk, in the chunk's world and in float64."""

from collections import Counter
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from convertkit import CameraSet, InputError, Report, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.codecs.xml_text import parse_xml
from convertkit.maths import Lens, Similarity
from convertkit.model.cameras import capture_of, describe_cameras, richest
from convertkit.photos import with_extensions
from convertkit.plugin import Context, Source
from convertkit.plugin.photos import photo_folder
from convertkit_plugins.metashape.document import is_enabled, label, words
from convertkit_plugins.metashape.labels import photo_names
from convertkit_plugins.metashape.poses import pose_followers, pose_of
from convertkit_plugins.metashape.sensors import sensor_lens


def inspect(source: Source, context: Context) -> dict[str, Any]:
    """Unlike `read`, this also takes a chunk in which no photo is aligned."""
    root = parse_xml(source, context.limits)
    chunk = _chunk(root, context.report)
    photos = _posed_photos(chunk, context)
    facts: dict[str, Any] = {"version": root.get("version")} if "version" in root.attrib else {}
    facts |= {"count": len(photos), "images": len(photos)}
    lenses = dict.fromkeys(_lenses(chunk, photos, context.report))
    facts |= {"cameras": len(lenses), "points": 0, **describe_cameras(map(richest, lenses))}
    return facts | {"unaligned": sum(not _is_aligned(photo) for photo in _photos(chunk))}


def read(source: Source, context: Context) -> CameraSet:
    chunk = _chunk(parse_xml(source, context.limits), context.report)
    if not (photos := _posed_photos(chunk, context)):
        raise InputError(
            f"none of its {len(_photos(chunk)):,} photos is aligned and enabled; "
            "run Align Photos in Metashape, and export the cameras again"
        )
    lenses = _lenses(chunk, photos, context.report)
    poses = np.stack([pose_of(photo) for photo in photos])
    values.check_rotations(poses[:, :, :3], [f"<transform> of {label(each)}" for each in photos])
    placements = _placements(chunk, photos, context)
    for pose, photo in zip(poses, photos, strict=True):
        placement = placements[photo.get("component_id")]
        pose[:, :3], pose[:, 3] = placement.orthogonal @ pose[:, :3], placement.apply(pose[:, 3])
    named = photo_names(chunk, _photos(chunk), photos)
    names = [named.pop(photo) for photo in photos]
    folder = photo_folder(source, context, unposed=tuple(named.values()))
    names = with_extensions(names, folder, context, bare=True)
    cameras = capture_of(
        lenses, context.report, axes=poses[:, :, :3], centers=poses[:, :, 3], names=names
    )
    return cameras.replace(folder=folder)


def _chunk(root: Element, report: Report) -> Element:
    chunks = [chunk for chunk in root.iter("chunk") if chunk.find("cameras") is not None]
    if not chunks:
        raise InputError("has no <chunk> with <cameras>; make it by File > Export > Export Cameras")
    message = "chunks after the first that is enabled; export each on its own"
    report.add("dropped", "images", message, len(chunks) - 1)
    chunk = max(chunks, key=is_enabled)
    pose_followers(chunk)
    return chunk


def _photos(chunk: Element) -> list[Element]:
    """The chunk's <camera> elements, in groups or not, except the keyframes of an animation."""
    return [each for each in chunk.iterfind("cameras//camera") if each.get("type") != "keyframe"]


def _is_aligned(photo: Element) -> bool:
    return photo.find("transform") is not None


def _posed_photos(chunk: Element, context: Context) -> list[Element]:
    photos = _photos(chunk)
    aligned = list(filter(_is_aligned, photos))
    followers = sum(not _is_aligned(photo) and "master_id" in photo.attrib for photo in photos)
    enabled = list(filter(is_enabled, aligned))
    for what, count in {
        "photos that Metashape did not align": len(photos) - len(aligned) - followers,
        "photos of a multi-camera system whose leading photo or offset is unknown": followers,
        "photos that are disabled in Metashape": len(aligned) - len(enabled),
    }.items():
        context.report.add("dropped", "images", what, count)
    if (wanted := context.options["component"]) is None:
        return _in_one_world(chunk, enabled, context)
    known = sorted({photo.get("component_id", "") for photo in enabled} - {""})
    if str(wanted) not in known:
        ids = ", ".join(known) or "none"
        raise UnsupportedError(f"has no photos in component {wanted}; its components are: {ids}")
    return [photo for photo in enabled if photo.get("component_id") == str(wanted)]


def _in_one_world(chunk: Element, photos: list[Element], context: Context) -> list[Element]:
    """Components were aligned apart, so only those that are placed in the world fit together."""
    sizes = Counter(photo.get("component_id") for photo in photos)
    if len(sizes) < 2 or _placed_components(chunk, context).keys() >= sizes.keys():
        return photos
    [(largest, count)] = sizes.most_common(1)
    message = (
        f"photos of components that were aligned apart from the largest, {largest}; "
        "--metashape-component ID reads another"
    )
    context.report.add("dropped", "images", message, len(photos) - count)
    return [photo for photo in photos if photo.get("component_id") == largest]


def _placed_components(chunk: Element, context: Context) -> dict[str | None, Element]:
    components = () if context.options["local"] else chunk.iterfind("components/component")
    return {each.get("id"): each for each in components if each.findall("transform/*")}


def _lenses(chunk: Element, photos: list[Element], report: Report) -> list[Lens]:
    sensors = {sensor.get("id"): sensor for sensor in chunk.iterfind("sensors/sensor")}
    lenses: dict[str | None, Lens] = {}
    for photo in photos:
        if (key := photo.get("sensor_id")) not in sensors:
            raise InputError(f"{label(photo)} has the sensor_id {key!r:.40}, which no sensor has")
        if key not in lenses:
            lenses[key] = sensor_lens(sensors[key], report)
    return [lenses[photo.get("sensor_id")] for photo in photos]


def _placements(
    chunk: Element, photos: list[Element], context: Context
) -> dict[str | None, Similarity]:
    """From each component to the world: by its own transform, or else by the chunk's."""
    placed = _placed_components(chunk, context)
    chunk = Element("chunk") if context.options["local"] else chunk
    keys = {photo.get("component_id") for photo in photos}
    return {key: _similarity(placed.get(key, chunk)) for key in keys}


def _similarity(owner: Element) -> Similarity:
    def part(tag: str, default: list[float]) -> list[float]:
        given = words(owner, f"transform/{tag}")
        where = f"<{tag}> of the {owner.tag}"
        return default if given is None else values.numbers(given, where, len(default))

    rotation = np.reshape(part("rotation", np.eye(3).ravel().tolist()), (3, 3))
    values.check_rotations(rotation[None], [f"<rotation> of the {owner.tag}"])
    scale = values.positive(part("scale", [1.0])[0], f"<scale> of the {owner.tag}")
    return Similarity(rotation, scale, np.array(part("translation", [0.0] * 3)))
