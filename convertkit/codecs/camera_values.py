"""Checks the values in camera files. Each `where` names a value's place, for error messages."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit.codecs.typed_json import checked
from convertkit.errors import InputError
from convertkit.maths.lenses import MAX_PIXELS
from convertkit.storage.names import UNSAYABLE, shown

__all__ = [
    "FROM_OPENGL",
    "LARGEST",
    "RENAME",
    "Number",
    "Positive",
    "Side",
    "check_rotations",
    "located",
    "matrix",
    "names_not_in_utf8",
    "number",
    "numbers",
    "path",
    "positive",
    "size",
]

LARGEST = 1e100
"""No real value comes near this, and products of values below it stay finite."""
FROM_OPENGL = np.array([1.0, -1.0, -1.0])
"""Multiplies a camera's axes, as columns, to go from y up and z backward to ours, or back."""
RENAME = "give the photos plain ASCII names, in their folder and in a text export of the cameras"
"""The repair for `names_not_in_utf8`."""

Number: TypeAlias = Annotated[float, msgspec.Meta(gt=-LARGEST, lt=LARGEST)]
"""For a field of a `msgspec.Struct`: a finite number."""
Positive: TypeAlias = Annotated[float, msgspec.Meta(ge=1 / LARGEST, lt=LARGEST)]
"""For a field of a `msgspec.Struct`: a finite number above 0, such as a focal length."""
Side: TypeAlias = Annotated[int, msgspec.Meta(gt=0, le=MAX_PIXELS)]
"""For a field of a `msgspec.Struct`: a width or a height in pixels."""

_ROWS = {
    3: Annotated[list[tuple[Number, Number, Number]], msgspec.Meta(min_length=3, max_length=3)],
    4: Annotated[
        list[tuple[Number, Number, Number, Number]], msgspec.Meta(min_length=3, max_length=4)
    ],
}
_UNEVEN = 1e-2
_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python keeps bytes that are not UTF-8
_ESCAPED = "backslashreplace"


@contextmanager
def located(where: str) -> Iterator[None]:
    """Turn the `ValueError` of a model's constructor into an error about the file."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error


def path(value: Any, where: str) -> str:
    """A photo's name or path, with forward slashes. A URL loses its login and query."""
    if not isinstance(value, str) or not value or UNSAYABLE.search(value):
        raise _refusal(value, where, "the name of a file")
    return shown(value).replace("\\", "/")


def names_not_in_utf8(names: Iterable[str]) -> str | None:
    """A message about the photo names whose bytes are in some other encoding, if there are any."""
    legacy = [name for name in names if _UNDECODED.search(name)]
    shown = [name.encode("utf-8", "surrogateescape").decode("ascii", _ESCAPED) for name in legacy]
    return (
        f"{len(legacy):,} photo names are not UTF-8, but probably in a Windows code page: "
        f"{', '.join(shown[:3]):.300}{', …' if len(shown) > 3 else ''}"
        if legacy
        else None
    )


def _refusal(value: Any, where: str, wanted: str) -> InputError:
    if value is None:
        return InputError(f"{where} is missing")
    return InputError(f"{where} should be {wanted}, not {value!r:.60}")


def number(value: Any, where: str) -> float:
    """A finite number from the text of an XML or CSV file.

    msgspec cannot do this: it takes only JSON's spellings, and not "+1", ".5" or " 2".
    """
    try:
        parsed = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if not abs(parsed) < LARGEST:
        raise _refusal(value, where, "a finite number")
    return parsed


def positive(value: Any, where: str) -> float:
    """A `number` above 0."""
    if (parsed := number(value, where)) < 1 / LARGEST:
        raise _refusal(value, where, "above 0")
    return parsed


def size(value: Any, where: str) -> int:
    """A `number` of pixels, which may be spelt 1080.0."""
    parsed = number(value, where)
    if not (parsed.is_integer() and 0 < parsed <= MAX_PIXELS):
        raise _refusal(value, where, "a whole number of pixels")
    return int(parsed)


def numbers(value: Any, where: str, count: int) -> list[float]:
    """A list of exactly `count` of `number`."""
    if len(items(value, where)) != count:
        raise InputError(f"{where} should have {count} numbers, not {len(value)}")
    return [number(each, f"{where}[{index}]") for index, each in enumerate(value)]


def record(value: Any, where: str) -> Mapping[str, Any]:
    """A JSON object."""
    return checked(value, dict, where)


def items(value: Any, where: str) -> list[Any]:
    """A JSON list."""
    if value is None:
        raise _refusal(value, where, "a list")
    return checked(value, list, where)


def matrix(value: Any, where: str, columns: int) -> NDArray[np.float64]:
    """(3, columns) from a list of rows. With four columns, a fourth row 0 0 0 1 may follow."""
    rows = checked(value, _ROWS[columns], where)
    if rows[3:] and max(map(abs, [*rows[3][:3], rows[3][3] - 1])) > 1e-4:
        raise InputError(f"the last row of {where} should be 0 0 0 1; is the matrix transposed?")
    return np.array(rows[:3])


def check_rotations(matrices: NDArray[np.float64], wheres: list[str]) -> None:
    """Refuse any of (N, 3, 3) that is not close to a rotation, or to one scaled evenly."""
    stretches = np.linalg.svd(matrices, compute_uv=False)
    for index in np.flatnonzero(~(stretches[:, 2] > stretches[:, 0] * (1 - _UNEVEN))):
        lengths = "{:.4g}, {:.4g} and {:.4g}".format(*stretches[index])
        raise InputError(f"{wheres[index]} is not a rotation: it stretches by {lengths}")
    for index in np.flatnonzero(np.linalg.slogdet(matrices).sign < 0):
        raise InputError(
            f"{wheres[index]} is a mirror, not a rotation: one axis has the wrong sign"
        )
