import json

from tests.support.clouds import random_cloud, vectors
from tests.support.specimens import Specimen, written
from tests.support.vectors import zipped


def project_files(*layers, **document):
    """Each layer is a cloud, or None for no PLY, and what differs from an untouched layer."""
    splats = [vectors("ssproj")["layer"] | changes for _, changes in layers]
    files = {"document.json": json.dumps({"version": 0, "splats": splats} | document).encode()}
    for number, (cloud, _) in enumerate(layers):
        if cloud is not None:
            files[f"splat_{number}.ply"] = written(cloud, "a.ply").data
    return files


def ssproj():
    edited = {"scale": [1, 2, 3], "saturation": 0.5, "transparency": 2}
    files = project_files((random_cloud(3, 1), edited), (random_cloud(2, 0), {}))
    unpacked = {f"a/{name}": data for name, data in files.items()}
    return [Specimen.of("a.ssproj", zipped(files)), Specimen("a", unpacked)]


MAKERS = [ssproj]
