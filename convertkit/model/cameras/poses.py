"""A capture's cameras, as the pinholes from which a scene that was trained on it is seen."""

import numpy as np

from convertkit.maths import Similarity
from convertkit.model.cameras.data import CameraSet
from convertkit.model.stations import Poses


def poses_of(capture: CameraSet, name: str) -> Poses:
    """In the order of the images' names. A panorama gives four views round its horizon."""
    images, rows = capture.images, []
    rotations, eyes = images.axes.transpose(0, 2, 1), images.centers
    for index in sorted(range(len(images)), key=images.names.__getitem__):
        camera = capture.camera_of(index)
        if "fx" in camera.terms:
            lens = [camera.width, camera.height, *map(camera.terms.get, ("fx", "fy", "cx", "cy"))]
            rows.append([*rotations[index].ravel(), *eyes[index], *lens])
            continue
        half = max(camera.width // 8, 1)
        for degrees in (0, 90, 180, 270):
            turned = Similarity.from_degrees(0, degrees, 0).orthogonal @ rotations[index]
            rows.append([*turned.ravel(), *eyes[index], 2 * half, 2 * half, *[half] * 4])
    table = np.array(rows, np.float64).reshape(-1, 18)
    table = table[np.isfinite(table).all(1) & (table[:, 12:16] > 0).all(1)]
    return Poses(
        name=name,
        rotations=table[:, :9].reshape(-1, 3, 3),
        eyes=table[:, 9:12],
        lenses=table[:, 12:],
    )
