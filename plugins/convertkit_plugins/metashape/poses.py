"""The poses of photos in their chunk, including those that follow another in a rig."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from convertkit.codecs import camera_values as values
from convertkit_plugins.metashape.document import label, words


def pose_of(photo: Element) -> NDArray[np.float64]:
    """(3, 4): from camera to chunk."""
    where = f"<transform> of {label(photo)}"
    flat = values.numbers(words(photo, "transform"), where, 16)
    return values.matrix([flat[start : start + 4] for start in range(0, 16, 4)], where, 4)


def pose_followers(chunk: Element) -> None:
    """Gives a <transform> to each photo of a multi-camera system that has only a `master_id`."""
    sensors = {sensor.get("id"): sensor for sensor in chunk.iterfind("sensors/sensor")}
    photos = list(chunk.iterfind("cameras//camera"))
    aligned = {each.get("id"): each for each in photos if each.find("transform") is not None}
    for photo in photos:
        leader = aligned.get(photo.get("master_id", ""))
        if leader is None or photo.find("transform") is not None:
            continue
        own, leading = (sensors.get(each.get("sensor_id")) for each in (photo, leader))
        if own is None or leading is None or own is leading or _rig(own) != _rig(leading):
            continue
        # The sensor that offsets are measured from need not be the one whose photo has the pose.
        pose = pose_of(leader) @ np.linalg.inv(_offset(leading)) @ _offset(own)
        SubElement(photo, "transform").text = " ".join(map(str, [*pose.flat, 0, 0, 0, 1]))
        if component := leader.get("component_id"):
            photo.set("component_id", component)


def _rig(sensor: Element) -> str | None:
    return sensor.get("master_id", sensor.get("id"))


def _offset(sensor: Element) -> NDArray[np.float64]:
    """(4, 4): from this sensor's camera to that of its rig's master sensor."""
    offset = np.eye(4)
    if (rotation := words(sensor, "rotation")) is not None:
        where = f"<rotation> of {label(sensor)}"
        offset[:3, :3] = np.reshape(values.numbers(rotation, where, 9), (3, 3))
        values.check_rotations(offset[None, :3, :3], [where])
    if (location := words(sensor, "location")) is not None:
        offset[:3, 3] = values.numbers(location, f"<location> of {label(sensor)}", 3)
    return offset
