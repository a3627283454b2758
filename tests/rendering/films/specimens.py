"""Camera paths as their programs write them."""

import json

import numpy as np

POSITIONS = [[0, 1, 5], [4, 2, 1], [1, 3, -4], [-5, 1, 0]]
TARGETS = [[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0.2], [-0.3, 0, 0]]
FOVS = [60, 40, 75, 50]


def project(**timeline):
    """The poses are out of order, and one is past the end."""
    poses = [
        {"name": "a", "frame": frame, "position": position, "target": target, "fov": fov}
        for frame, position, target, fov in zip(
            [9, 2, 15, 40], POSITIONS, TARGETS, FOVS, strict=True
        )
    ]
    return {
        "version": 0,
        "camera": {"fov": 65},
        "timeline": {"frames": 20, "frameRate": 10, "smoothness": 0.7, "loop": True} | timeline,
        "poseSets": [{"name": "set", "poses": poses}],
        "splats": [],
    }


def settings(times=(0, 4, 11, 16), **changes):
    values = {
        "position": np.ravel(POSITIONS).tolist(),
        "target": np.ravel(TARGETS).tolist(),
        "fov": FOVS,
    }
    track = {
        "name": "path",
        "duration": 2,
        "frameRate": 10,
        "loopMode": "repeat",
        "interpolation": "spline",
        "smoothness": 1,
        "keyframes": {"times": list(times), "values": values},
    }
    return {"version": 2, "animTracks": [track | changes]}


def frame_list():
    frames = [
        {"position": position, "target": target, "fov": fov}
        for position, target, fov in zip(POSITIONS, TARGETS, FOVS, strict=True)
    ]
    frames[1]["up"] = [2, 2, 0]
    del frames[2]["fov"]
    return {"frameRate": 8, "frames": frames}


def nerfstudio(count=4, **changes):
    """The camera slides along x at y = −6, looking along +y with z up."""
    frames = [
        {
            "camera_to_world": np.ravel(
                [[1, 0, 0, x], [0, 0, -1, -6], [0, 1, 0, 0], [0, 0, 0, 1]]
            ).tolist(),
            "fov": 50,
            "aspect": 1,
        }
        for x in np.arange(count) / 4
    ]
    file = {"render_width": 96, "render_height": 64, "fps": 30, "seconds": count / 10}
    return file | {"camera_type": "perspective", "camera_path": frames} | changes


def saved(document, file):
    file.write_text(json.dumps(document))
    return file
