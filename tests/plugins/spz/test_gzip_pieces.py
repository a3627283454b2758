import gzip
import io

import numpy as np
import pytest

import convertkit
from convertkit import InputError
from convertkit_plugins.spz.gzip_pieces import PIECE_BYTES, inflate_pieces, write_pieces
from convertkit_plugins.spz.packing import pack_bytes
from tests.support.clouds import assert_identical, random_cloud

NOISE = np.random.default_rng(0).bytes(PIECE_BYTES)


def written(*pieces):
    write_pieces(file := io.BytesIO(), map(pack_bytes, pieces))
    assert gzip.decompress(file.getvalue()) == b"".join(pieces)
    return memoryview(file.getvalue())


def test_pieces_inflate_apart():
    assert inflate_pieces(written(b"abc", NOISE), [3, PIECE_BYTES]).tobytes() == b"abc" + NOISE
    assert inflate_pieces(written(b"abc", NOISE), [4, PIECE_BYTES - 1]) is None


def test_data_that_looks_like_the_end_of_a_piece_is_left_to_the_plain_reader():
    data = written(NOISE[:500] + b"\0\0\xff\xff" + NOISE[504:])
    assert data.tobytes().count(b"\0\0\xff\xff") == 2
    assert inflate_pieces(data, [PIECE_BYTES]) is None


def test_a_large_file_reads_the_same_either_way_and_damage_is_found(tmp_path):
    convertkit.write(random_cloud(20_000), path := tmp_path / "a.spz")
    data = bytearray(path.read_bytes())
    assert_identical(
        convertkit.read(path), convertkit.read(gzip.compress(gzip.decompress(data), 1))
    )
    data[len(data) // 2] ^= 1
    with pytest.raises(InputError, match="damaged"):
        convertkit.read(bytes(data))
