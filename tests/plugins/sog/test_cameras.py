import numpy as np

import convertkit
from convertkit.comparison.reference import Reference
from tests.detail.shrinking.scenes import painted_wall, seen_from


def test_known_cameras_put_the_precision_where_they_look(tmp_path):
    wall = painted_wall(2500)
    watched = seen_from(wall, [(-0.6, y, -0.6) for y in np.linspace(-0.6, 0.6, 4)])
    reference, sizes, psnrs = Reference(watched), [], []
    for name, cloud in ("a.sog", wall), ("b.sog", watched):
        sizes.append(convertkit.write(cloud, tmp_path / name, sog_quality=35).output["bytes"])
        psnrs.append(reference.psnr(convertkit.read(tmp_path / name)))
    assert sizes[1] < 1.1 * sizes[0]
    assert psnrs[1] > psnrs[0] + 1
