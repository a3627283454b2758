import pytest

from convertkit.storage.opening import open_output


@pytest.mark.parametrize("size", [10, 2 << 20])
def test_a_sized_file_is_filled_in_any_order_and_has_zeros_elsewhere(size, tmp_path):
    with open_output(str(tmp_path / "a.bin"), force=False) as output:
        with output.sink.open_sized(size) as put:
            put(5, b"cd")
            put(1, b"ab")
        output.commit()
    assert (tmp_path / "a.bin").read_bytes() == b"\0ab\0\0cd".ljust(size, b"\0")
