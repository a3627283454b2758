"""Tells viewers that a picture is a panorama, in Google's Photo Sphere XMP."""

import math

import numpy as np

from convertkit.model import Place
from convertkit.rendering import View


def panorama_xmp(view: View, place: Place | None) -> bytes:
    """For a whole sphere. With a place, it also gives the compass heading of the middle."""
    width, height = view.size
    properties = {
        "ProjectionType": "equirectangular",
        "UsePanoramaViewer": "True",
        "FullPanoWidthPixels": width,
        "FullPanoHeightPixels": height,
        "CroppedAreaImageWidthPixels": width,
        "CroppedAreaImageHeightPixels": height,
        "CroppedAreaLeftPixels": 0,
        "CroppedAreaTopPixels": 0,
    }
    if place:
        east, north, _ = np.array(place.axes) @ view.rotation[2]
        properties["PoseHeadingDegrees"] = round(math.degrees(math.atan2(east, north)), 2) % 360
    elements = "".join(f"<GPano:{key}>{value}</GPano:{key}>" for key, value in properties.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/">'
        f"{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()
