import io

import numpy as np
import pytest
from PIL import Image

from convertkit_plugins.sog import webp
from convertkit_plugins.sog.packing import encode_image
from convertkit_plugins.sog.webp import encode_webp

RNG = np.random.default_rng(0)


def noise(height, width, top=256):
    return RNG.integers(0, top, (height, width, 4), np.uint8)


def walk(height, width):
    return noise(height, width, 3).reshape(-1, 4).cumsum(0, np.uint8).reshape(height, width, 4)


def grey(height, width):
    return noise(height, width)[:, :, :1] + noise(height, width, 4)


def skewed():
    """Counts that double from symbol to symbol, whose Huffman tree is deeper than WebP allows."""
    values = np.repeat(np.arange(19, dtype=np.uint8) * 13, [1, *2 ** np.arange(18)])
    return np.repeat(RNG.permutation(values), 4).reshape(512, 512, 4) * np.uint8([1, 0, 0, 1])


def runs(height, width, longest):
    lengths = RNG.integers(1, longest, height * width)
    texels = noise(1, height * width // (longest // 4))[0]
    return np.repeat(texels, lengths[: len(texels)], 0)[: height * width].reshape(height, width, 4)


IMAGES = {
    "one texel": noise(1, 1),
    "one row": noise(1, 70),
    "one column": walk(70, 1),
    "constant": np.full((8, 8, 4), 200, np.uint8),
    "symbols 0 and 1": noise(9, 9, 2),
    "transparent": noise(20, 20) * np.uint8([1, 1, 1, 0]),
    "every symbol equally often": np.arange(256, dtype=np.uint8).repeat(4).reshape(16, 16, 4),
    "noise": noise(300, 300),
    "predictable": walk(90, 70),
    "correlated channels": grey(90, 70),
    "unlike bands": np.vstack([noise(40, 600, 4), noise(40, 600), noise(33, 600, 1)]),
    "skewed": skewed(),
    "short runs": runs(90, 70, 40),
    "runs past the longest": np.repeat(noise(16, 1), 2500, 1),
    "few colours": noise(1, 40)[0][RNG.integers(0, 40, (90, 200))],
}


@pytest.mark.parametrize("name", IMAGES)
def test_libwebp_decodes_every_texel(name, monkeypatch):
    monkeypatch.setattr(webp, "_PIECE", 1000)  # so that pieces meet inside a word
    decoded = Image.open(io.BytesIO(encode_webp(IMAGES[name]))).convert("RGBA")
    assert np.array_equal(decoded, IMAGES[name])


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("predictable", 9),
        ("correlated channels", 24),
        ("unlike bands", 16.5),
        ("short runs", 6),
        ("few colours", 11),
    ],
)
def test_the_transforms_bands_runs_and_cache_save_bytes(name, bits):
    assert 8 * len(encode_webp(IMAGES[name])) < bits * IMAGES[name][:, :, 0].size


def test_an_image_that_repeats_itself_is_left_to_libwebp():
    image = np.tile(noise(10, 200), (8, 1, 1))
    assert len(encode_image(image)) < len(encode_webp(image)) / 6
