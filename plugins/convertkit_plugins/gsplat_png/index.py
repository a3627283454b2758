"""meta.json: the shape of each array, and the range that its codes stand for."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.codecs.typed_json import checked
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.plugin import Source

CHANNELS = {"means": 3, "scales": 3, "quats": 4, "opacities": 1, "sh0": 3}
"""The arrays that are kept in images."""
HARMONICS = "shN"

_Bound = Annotated[float, msgspec.Meta(ge=-1e38, le=1e38)]


class Entry(msgspec.Struct):
    shape: Annotated[
        list[Annotated[int, msgspec.Meta(ge=0, le=1 << 40)]],
        msgspec.Meta(min_length=1, max_length=8),
    ]
    mins: _Bound | list[_Bound] | None = None
    maxs: _Bound | list[_Bound] | None = None
    quantization: Annotated[int, msgspec.Meta(ge=1, le=8)] | None = None

    def values(self, codes: NDArray[Any], bits: int) -> NDArray[np.float64]:
        """What codes (..., channels) of so many bits stand for."""
        low, high = np.array(self.mins, np.float32), np.array(self.maxs, np.float32)
        return np.asarray(codes / (2**bits - 1) * (high - low) + low)


def files_of(name: str) -> list[str]:
    """The files that hold an array."""
    if name == "means":
        return ["means_l.png", "means_u.png"]
    return [f"{name}.png" if name in CHANNELS else f"{name}.npz"]


@dataclass(frozen=True)
class Index:
    entries: dict[str, Entry]
    count: int
    sh_degree: int

    @property
    def others(self) -> list[str]:
        return [name for name in self.entries if name not in (*CHANNELS, HARMONICS)]

    @property
    def columns(self) -> list[str]:
        """The other arrays that have one number for each splat."""
        shapes = ([self.count], [self.count, 1])
        return [name for name in self.others if self.entries[name].shape in shapes]


def read_index(file: Source, limits: Limits) -> Index:
    try:
        limits.check("header_bytes", file.size)
        return _index_of(checked(file.json(limits), dict[str, Any]), limits)
    except InputError as error:
        error.file = file.name
        raise


def _index_of(listed: dict[str, Any], limits: Limits) -> Index:
    entries = {name: checked(each, Entry, name[:80]) for name, each in listed.items()}
    if missing := [name for name in CHANNELS if name not in entries]:
        raise InputError(f"lacks {', '.join(missing)}")
    if not (count := entries["means"].shape[0]):
        raise InputError("lists no splats")
    limits.check("splats", count)
    for name, channels in CHANNELS.items():
        if (shape := entries[name].shape)[0] != count or math.prod(shape[1:]) != channels:
            raise InputError(f"{name} has the shape {shape}, not {count:,} rows of {channels}")
        _check_range(name, entries[name], channels)
    rest = entries.get(HARMONICS, Entry([count, 0, 3]))
    if rest.shape not in [[count, each, 3] for each in REST_COUNTS]:
        raise InputError(f"{HARMONICS} has the shape {rest.shape}, which is of no SH degree")
    if degree := REST_COUNTS.index(rest.shape[1]):
        _check_range(HARMONICS, rest, 1)
        if rest.quantization is None:
            raise InputError(f"{HARMONICS} lacks its quantization")
    return Index(entries, count, degree)


def _check_range(name: str, entry: Entry, channels: int) -> None:
    if any(each is None or np.size(each) != channels for each in (entry.mins, entry.maxs)):
        raise InputError(f"{name} needs mins and maxs of {channels} each")
