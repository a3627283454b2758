"""Captures with photos: of a painted sphere around the cameras, or built from spec/vectors."""

import io
import json
from dataclasses import replace

import numpy as np
from PIL import Image

import convertkit
from convertkit.maths import Camera
from tests.support import vectors
from tests.support.cameras import example_camera, random_cameras
from tests.support.specimens import Specimen

RADIUS = 12
POINT = [-2.4, -1, -0.4]
"""The point that every camera vector projects."""


def small_camera(model="OPENCV", shrink=4, **terms):
    """`example_camera` with fewer pixels."""
    size = (640 // shrink, 480 // shrink)
    return example_camera(model, **terms).lens.resized(size).as_model(model)


def rays(camera: Camera):
    """(H, W, 3): the unit direction of each pixel, by pycolmap and not by our own maths."""
    import pycolmap

    x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
    if camera.model == "EQUIRECTANGULAR":
        across, down = (x / camera.width - 0.5) * 2 * np.pi, (y / camera.height - 0.5) * np.pi
        level = np.cos(down)
        return np.stack([level * np.sin(across), np.sin(down), level * np.cos(across)], -1)
    slopes = pycolmap.Camera(**vars(camera)).cam_from_img(np.column_stack([x.ravel(), y.ravel()]))
    ahead = np.dstack([slopes.reshape(*x.shape, 2), np.ones_like(x)])
    return ahead / np.linalg.norm(ahead, axis=-1, keepdims=True)


def paint(places, waves=1.0):
    return np.rint(128 + 100 * np.sin(waves * places + [0, 1, 2])).astype(np.uint8)


def photograph(cameras, image, waves=1.0):
    """The colours and depths of the sphere as one image sees it, ray by ray."""
    camera, center = cameras.camera_of(image), cameras.images.centers[image]
    local = rays(camera)
    world = local @ cameras.images.axes[image].T
    along = world @ center
    distances = np.sqrt(along**2 + RADIUS**2 - center @ center) - along
    depths = distances if camera.model == "EQUIRECTANGULAR" else distances * local[..., 2]
    return paint(center + world * distances[..., None], waves), depths


def small_capture(camera=None, images=2, suffix=".png", points=40):
    cameras = random_cameras(images, points).replace(cameras={3: camera or small_camera()})
    names = tuple(f"{chr(97 + index)}{suffix}" for index in range(images))
    return cameras.replace(images=replace(cameras.images, names=names), tracks=None)


def save_image(pixels, path, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **settings)


def load_image(path):
    with Image.open(path) as image:
        return np.asarray(image)


def save_capture(cameras, folder, *, masks=False, depths=False, waves=1.0):
    """As a COLMAP workspace. A mask hides whatever is less than half red."""
    convertkit.write(cameras, folder, "colmap")
    for index, name in enumerate(cameras.images.names):
        colors, depth = photograph(cameras, index, waves)
        save_image(colors, folder / "images" / name, quality=95)
        if masks:
            save_image((colors[..., 0] > 128) * np.uint8(255), folder / f"masks/{name}.png")
        if depths:
            save_image(np.rint(1000 * depth).astype(np.uint16), folder / f"depths/{name}.png")
    return folder


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-9))


def specimen_of(case):
    """The files of a case in spec/vectors/captures.json, with a grey photo."""

    def encoded(name, content):
        if name.endswith(".npy"):
            np.save(array := io.BytesIO(), np.array(content, np.float64))
            return array.getvalue()
        return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()

    Image.new("RGB", (640, 480), "grey").save(photo := io.BytesIO(), "jpeg")
    files = {name: encoded(name, content) for name, content in case["files"].items()}
    return Specimen(case["entry"], files | {case["photo"]: photo.getvalue()})


def vector(name):
    return specimen_of(vectors.case_named("captures", name))


def in_folder(specimen):
    """For the mutation test, which needs a name for the folder that it opens."""
    files = {f"capture/{name}": data for name, data in specimen.files.items()}
    return Specimen(f"capture/{specimen.entry}", files)


def named_capture(folder, names, size=(32, 24)):
    """A transforms.json with no photos yet. Image i stands at x = i."""
    frames = [
        {"file_path": name, "transform_matrix": (np.eye(4) + index * np.eye(4, k=3)).tolist()}
        for index, name in enumerate(names)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    lens = {
        "w": size[0],
        "h": size[1],
        "fl_x": 30,
        "fl_y": 30,
        "cx": size[0] / 2,
        "cy": size[1] / 2,
    }
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": frames}))
    return folder


def save_greys(folder, greys, size=(32, 24)):
    """Pictures of one grey each, by their paths. The grey tells later which file was taken."""
    for path, grey in greys.items():
        save_image(np.full((*size[::-1], 3), grey, np.uint8), folder / path)


def copied(source, output, **options):
    """By the x of each camera in a new dataset, its frame with loaded pictures; and the notes."""
    path = output / "transforms.json"
    report = convertkit.convert(source, path, **{"photos": "copy"} | options)
    frames = {
        round(frame["transform_matrix"][0][3]): {
            "name": frame["file_path"],
            "photo": load_image(output / frame["file_path"]),
            "mask": load_image(output / frame["mask_path"]) if "mask_path" in frame else None,
        }
        for frame in json.loads(path.read_text())["frames"]
    }
    return frames, "\n".join(map(str, report.notes))


def greys(frames, part="photo"):
    return {x: int(frame[part].flat[0]) for x, frame in frames.items()}


def oriented(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags
