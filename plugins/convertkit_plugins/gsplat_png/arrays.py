"""Reads the images and .npz files, each only if it is of the size that the index gives."""

import io
import math
import tokenize
import warnings
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from convertkit import InputError, Limits
from convertkit.codecs.zip_members import ZipMembers
from convertkit.plugin import Source
from convertkit.runtime import allocate

_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_MOST_DEFLATED = 8 * 1100
"""No PNG has more pixels for each of its bytes, even at one bit a pixel."""
_LONGEST_NPY_HEADER = 4096


def _present(file: Source) -> Source:
    if not file.exists():
        raise InputError(f"{file.basename} is missing; the folder needs all of its files")
    file.refuse_if_interrupted()
    return file


def read_image(file: Source, count: int, channels: int) -> NDArray[np.uint8]:
    """(count, channels): the pixels, by rows."""
    data = _present(file).read()
    try:
        # The class is used directly, as `Image.open` has a limit of its own in place of ours.
        with PngImageFile(io.BytesIO(data)) as image:
            if image.width * image.height != count or count > _MOST_DEFLATED * len(data):
                size = f"{image.width} × {image.height}"
                raise InputError(f"has {size} pixels for {count:,} splats", file.name)
            if image.mode.startswith("I"):
                raise InputError("has 16 bits a pixel, not 8", file.name)
            codes = allocate((count, channels), np.uint8)
            # A PNG optimiser may have kept the same pixels in a palette, or in fewer channels.
            codes[...] = np.asarray(image.convert(_MODES[channels])).reshape(codes.shape)
            return codes
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"is not a sound PNG image ({error})", file.name) from error


def read_arrays(file: Source, names: list[str], limits: Limits) -> list[NDArray[Any]]:
    """Arrays of numbers from an .npz. `np.load` would allocate whatever a header claims."""
    try:
        members = ZipMembers(_present(file), limits)
        return [_array(members.read(f"{name}.npy"), name) for name in names]
    except InputError as error:
        error.file = error.file or file.name
        raise


def _array(data: memoryview, name: str) -> NDArray[Any]:
    header = io.BytesIO(data[:_LONGEST_NPY_HEADER])
    try:
        is_first = npy.read_magic(header) == (1, 0)
        read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):
            shape, by_columns, dtype = read(header)
        if dtype.kind not in "biuf" or min(shape, default=0) < 0:
            raise ValueError("it does not hold numbers")
        values = np.frombuffer(data, dtype, math.prod(shape), header.tell())
        return values.reshape(shape, order="F" if by_columns else "C")
    except (ValueError, TypeError, SyntaxError, OverflowError, tokenize.TokenError) as error:
        raise InputError(f"its array {name} is damaged ({str(error)[:200]})") from error
