"""three.js's loaders decode what its preset writes to the splats that we read."""

import json
import subprocess
from pathlib import Path

import numpy as np

import convertkit
from convertkit.plugin.registry import installed
from tests.support.clouds import random_cloud

BANDS = {1: slice(0, 3), 2: slice(3, 8), 3: slice(8, 15)}


def test_its_loaders_find_the_same_splats(node_modules, tmp_path):
    paths = []
    for format in installed().presets["threejs"]:
        paths.append(tmp_path / f"a.{format}".replace("gltf", "glb"))
        convertkit.write(random_cloud(20), paths[-1], preset="threejs")
    command = ["node", Path(__file__).parent / "engines/three.mjs", node_modules, *paths]
    results = json.loads(subprocess.check_output(command))
    for path, found in zip(paths, results, strict=True):
        cloud = convertkit.read(path)
        if path.suffix == ".glb":  # The file holds the scene after a half turn, with y up.
            cloud = convertkit.edit(cloud, ("rotate", "0,0,180"))
        expected = {
            "position": (cloud.positions, 1e-5),
            "covariance": (cloud.covariances[:, *np.triu_indices(3)], 1e-5),
            "color": (255 * np.column_stack([cloud.colors.clip(0, 1), cloud.alphas]), 1),
        }
        for name, (values, step) in expected.items():
            np.testing.assert_allclose(found[name], values.ravel(), atol=step, err_msg=path.name)
        for degree in range(1, cloud.sh_degree + 1):
            values = cloud.sh_rest[:, :, BANDS[degree]].transpose(0, 2, 1).reshape(20, -1)
            packed = np.uint32(found[f"sphericalHarmonics{degree}"]).view(np.uint8).reshape(20, -1)
            decoded = packed[:, : values.shape[1]] / 128 - 1
            np.testing.assert_allclose(decoded, values, atol=1 / 128, err_msg=path.name)
