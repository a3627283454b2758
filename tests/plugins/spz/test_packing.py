import numpy as np

from convertkit_plugins.spz.deflate.stream import deflated
from convertkit_plugins.spz.packing import pack_rows


def test_zlib_takes_the_harmonics_from_a_palette_that_it_packs_better():
    rng = np.random.default_rng(0)
    rows = rng.choice(np.uint8([112, 128]), (300, 45))[rng.integers(0, 300, 3000)]
    ours, _ = deflated(rows.ravel(), 8, 3)
    assert len(pack_rows(rows, "harmonics", 45).deflated) < 0.9 * len(ours)
