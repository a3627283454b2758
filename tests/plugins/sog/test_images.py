import io
import sys

import numpy as np
import pytest
from PIL import Image

from convertkit import InputError
from convertkit_plugins.sog.images import decode_image, open_image

TEXELS = np.random.default_rng(0).integers(0, 256, (9, 14, 4), np.uint8)


def saved(texels, format="WEBP", **options):
    file = io.BytesIO()
    Image.fromarray(texels).save(file, format, lossless=True, exact=True, **options)
    return file.getvalue()


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("options", [{}, {"xmp": b"in an extended file"}, {"format": "PNG"}])
def test_every_kind_of_image_gives_the_same_texels(channels, options):
    image = open_image(saved(TEXELS[:, :, :channels], **options), "a", 126)
    expected = np.where(np.arange(4) < channels, TEXELS, 255).reshape(-1, 4)
    assert (image.height, image.width) == (9, 14)
    assert np.array_equal(decode_image(image, "a"), expected)


def test_a_size_is_refused_before_any_decoding():
    data = saved(TEXELS)
    with pytest.raises(InputError, match="16384 × 16384, far larger"):
        open_image(data[:21] + b"\xff\xff\xff\x1f" + data[25:], "a", 126)


def test_damage_inside_a_whole_file_is_an_input_error():
    data = saved(TEXELS)
    with pytest.raises(InputError, match="damaged"):
        decode_image(open_image(data[:25] + b"\xff" * (len(data) - 25), "a", 126), "a")


def test_a_pillow_without_its_private_decoder_still_reads(monkeypatch):
    data = saved(TEXELS)
    monkeypatch.setitem(sys.modules, "PIL._webp", None)  # Pillow's plugin keeps its own reference.
    assert np.array_equal(decode_image(open_image(data, "a", 126), "a"), TEXELS.reshape(-1, 4))
