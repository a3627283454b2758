"""The names of the photos. The file has only labels, which usually lack folder and extension."""

import posixpath
from xml.etree.ElementTree import Element

from convertkit.codecs import camera_values as values
from convertkit_plugins.metashape.document import label


def photo_names(chunk: Element, photos: list[Element], posed: list[Element]) -> dict[Element, str]:
    """The name of each of the `posed` photos, and of those other `photos` that have a label.

    Where labels repeat, the photos came from several folders. Metashape names a group after each
    folder, or in a multi-camera system a sensor, so those labels stand in for the folders.
    """
    needed = set(posed)
    names = {
        photo: values.path(photo.get("label"), f"the label of {label(photo)}")
        for photo in photos
        if photo in needed or photo.get("label")
    }
    groups = {
        photo: _folder(group)
        for group in chunk.iterfind("cameras//group")
        for photo in group.iterfind("camera")
    }
    sensors = {each.get("id"): _folder(each) for each in chunk.iterfind("sensors/sensor")}
    of_sensors = {photo: sensors.get(photo.get("sensor_id"), "") for photo in names}
    choices = [
        {photo: posixpath.join(folders.get(photo, ""), name) for photo, name in names.items()}
        for folders in ({}, groups, of_sensors)
    ]
    return max(choices, key=lambda choice: len(set(choice.values())))


def _folder(owner: Element) -> str:
    """Its label, as one part of a path."""
    return owner.get("label", "").replace("\\", "/").rstrip("/").rpartition("/")[2].strip(". ")
