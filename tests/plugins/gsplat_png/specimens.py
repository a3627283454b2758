import io
import json

import numpy as np
from PIL import Image

from tests.support.clouds import random_cloud, vectors
from tests.support.specimens import Specimen, written


def npz(**arrays):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return file.getvalue()


def png(pixels):
    pixels = np.array([pixels], np.uint8)
    image = Image.fromarray(pixels if pixels.shape[2] > 1 else pixels[..., 0])
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def example_files():
    given = vectors("gsplat-png")
    files = {name: png(pixels) for name, pixels in given["pixels"].items()}
    arrays = {
        "centroids": np.array(given["centroids"], "u1"),
        "labels": np.array(given["labels"], "u2"),
    }
    return files | {"shN.npz": npz(**arrays), "meta.json": json.dumps(given["meta"]).encode()}


def gsplat_png():
    labelled = random_cloud(12, 0, extras={"label": np.arange(12)})
    return [Specimen("meta.json", example_files()), written(labelled, "a/", "gsplat-png")]


MAKERS = [gsplat_png]
