import numpy as np
import pytest

from convertkit_plugins.sog.indices import Indexer

RNG = np.random.default_rng(0)
CODEBOOKS = {
    "one entry": [2],
    "even": np.linspace(-1, 1, 256),
    "dense in places": np.cumsum(np.exp(RNG.normal(-4, 2, 200))),
    "with wild ends": [-3e38, -50, *np.linspace(0, 1, 9), 3e38],
}


@pytest.mark.parametrize("name", CODEBOOKS)
def test_each_value_gets_its_nearest_entry(name):
    codebook = np.array(CODEBOOKS[name], np.float32)
    values = (RNG.choice(codebook, (900, 3)) + RNG.normal(0, 0.3, (900, 3))).astype(np.float32)
    texels = np.zeros((900, 4), np.uint8)
    Indexer(codebook, np.ones((1, 3), int), 0).fill(texels, values, np.zeros(900, np.uint8))
    errors = np.abs(values[:, :, None].astype(float) - codebook)
    chosen = np.take_along_axis(errors, texels[:, :3, None], 2)[:, :, 0]
    np.testing.assert_allclose(chosen, errors.min(2), atol=1e-5)
