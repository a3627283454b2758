import numpy as np

from tests.plugins.checkpoint.saving import gsplat, inria, saved, splatfacto, tensors
from tests.support.clouds import random_cloud
from tests.support.specimens import Specimen, written


def with_network(splats):
    """Its colours are the sigmoid of `colors` + (2·relu(feature + C0), 0, 1)."""
    kept = {name: each for name, each in splats.items() if not name.startswith("sh")}
    kept |= {"colors": splats["sh0"][:, 0], "features": splats["opacities"][:, None]}
    module = {
        "embeds.weight": [[5, 5]],
        "color_head.0.weight": [[7, 7, 1, 1]],
        "color_head.0.bias": [0],
        "color_head.2.weight": [[2], [0], [0]],
        "color_head.2.bias": [0, 0, 1],
    }
    return gsplat(kept) | {"app_module": {k: np.array(v, "f4") for k, v in module.items()}}


def checkpoint():
    splats = tensors(random_cloud(4, 1))
    ranks = {f"ckpt_9_rank{rank}.pt": saved(gsplat(splats)) for rank in range(2)}
    singles = [
        Specimen.of("a.pt", saved(each(splats))) for each in (splatfacto, inria, with_network)
    ]
    return [Specimen("ckpt_9_rank0.pt", ranks), *singles]


def trainer_output():
    cloud = random_cloud(4, 1)
    nerfstudio = {
        "a/config.yml": b"pipeline:\n  model:\n    rasterize_mode: antialiased\n",
        "a/nerfstudio_models/step-000000009.ckpt": saved(splatfacto(tensors(cloud))),
    }
    original = {"a/point_cloud/iteration_7/point_cloud.ply": written(cloud, "a.ply").data}
    return [Specimen("a", nerfstudio), Specimen("a", original | {"a/cfg_args": b"Namespace()"})]


MAKERS = [checkpoint, trainer_output]
