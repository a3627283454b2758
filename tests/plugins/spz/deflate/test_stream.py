import zlib

import numpy as np
import pytest

from convertkit_plugins.spz.deflate.stream import deflated

SEARCHES = [(3, 1), (4, 1), (3, 3), (4, 4), (8, 3), (8, 8)]


def round_trip(text, *search):
    """The size of the deflated text, which zlib must give back."""
    packed = bytes(deflated(text, *search)[0])
    assert packed.endswith(b"\0\0\xff\xff")
    assert zlib.decompress(packed + b"\3\0", -15) == text.tobytes()
    return len(packed)


def patchwork(rng, size):
    """Noise, runs, and copies of any length from near, from far and from beyond the window."""
    text = rng.integers(0, rng.choice([2, 16, 256]), size, np.uint8)
    for at in np.sort(rng.integers(1, max(size, 2), size // 100)):
        distance = min(
            at, rng.choice([1, 3, 256, 257, 32767, 32768, 32769, rng.integers(1, 40000)])
        )
        part = text[at : at + rng.choice([3, 257, 258, 259, rng.integers(1, 300)])]
        part[:] = np.resize(text[at - distance : at][: len(part)], len(part))
    return text


@pytest.mark.parametrize("search", SEARCHES)
def test_zlib_inflates_texts_of_every_kind(search):
    rng = np.random.default_rng(search)
    for size in [0, 1, 2, 3, 9, 259, 32767, 32768, 32769, 32771, 140_000]:
        round_trip(patchwork(rng, size), *search)
        assert round_trip(np.zeros(size, np.uint8), *search) < 20 + size // 200


def test_noise_is_stored_as_it_is():
    noise = np.random.default_rng(0).integers(0, 256, 100_000, np.uint8)
    assert round_trip(noise, 4, 1) <= len(noise) + 5 * 5


def test_codes_stay_within_15_bits():
    counts = [1, 2]  # Fibonacci's numbers make the deepest tree.
    while len(counts) < 20:
        counts.append(counts[-1] + counts[-2])
    text = np.arange(20, dtype=np.uint8).repeat(counts)
    round_trip(np.random.default_rng(0).permutation(text), 8, 1 << 20)


def test_sparse_harmonics_are_smaller_than_by_zlib():
    rng = np.random.default_rng(0)
    levels = rng.laplace(0, 0.2, (4000, 15, 1)) + rng.normal(0, 0.05, (4000, 15, 3))
    text = (128 + 16 * np.rint(levels)).astype(np.uint8).ravel()
    assert round_trip(text, 8, 3) < len(zlib.compress(text, 6))


def test_rows_from_a_palette_are_found_again():
    rng = np.random.default_rng(0)
    text = rng.integers(0, 256, (100, 45), np.uint8)[rng.integers(0, 100, 3000)].ravel()
    assert round_trip(text, 8, 3) < len(text) / 8
