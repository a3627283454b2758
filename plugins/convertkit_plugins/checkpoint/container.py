"""The file that `torch.save` writes: a ZIP of one pickle, and the numbers of each storage."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.codecs.zip_members import ZipMembers
from convertkit.plugin import Source
from convertkit_plugins.checkpoint import OLD_CONTAINER
from convertkit_plugins.checkpoint.pickles import Global, Vocabulary, load

_BFLOAT = "torch.BFloat16Storage"
_FLOATS = {"torch.FloatStorage": "f4", "torch.HalfStorage": "f2", "torch.DoubleStorage": "f8"}
_FLOATS[_BFLOAT] = "u2"  # the upper half of a float32
_WHOLE = [f"torch.{kind}Storage" for kind in ("Long", "Int", "Short", "Char", "Byte", "Bool")]
_NUMPY_SCALAR = ["numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar"]
_NUMPY_SCALAR += ["numpy.dtype", "_codecs.encode"]
_MOST_AXES = 16


@dataclass(frozen=True)
class Storage:
    type: str
    key: str


@dataclass(frozen=True, eq=False)
class Tensor:
    """Where a tensor's numbers are. The offset and the strides count elements."""

    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _storage(identity: Any) -> Storage:
    match identity:
        case ("storage", Global(name), str(key), _, _):
            return Storage(name, key)
    raise ValueError("it refers to what is not a storage")


def _tensor(storage: Any, offset: Any, shape: Any, strides: Any, *_: Any) -> Tensor:
    if not (
        isinstance(storage, Storage)
        and isinstance(shape, tuple)
        and isinstance(strides, tuple)
        and len(shape) == len(strides) <= _MOST_AXES
        and all(type(each) is int and 0 <= each < 1 << 48 for each in (offset, *shape, *strides))
    ):
        raise ValueError("a tensor has no storage, or an impossible shape")
    return Tensor(storage, offset, shape, strides)


_STAND_INS: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": lambda: {},  # noqa: PIE807 (`dict` would take arguments)
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
    **dict.fromkeys([*_FLOATS, *_WHOLE, *_NUMPY_SCALAR], lambda *_: None),
}


class Container:
    """`state` is what was saved, with a `Tensor` for each tensor. No numbers are read for it."""

    def __init__(self, source: Source, limits: Limits) -> None:
        source.refuse_if_interrupted()
        if source.head.startswith(OLD_CONTAINER, 2):
            raise InputError(
                "is in the layout of PyTorch before 1.6; load and save it in a later one"
            )
        if not source.head.startswith(b"PK"):
            raise InputError("not a checkpoint: torch.save writes a ZIP archive, and this is none")
        self.members = ZipMembers(source, limits)
        pickles = [name for name in self.members.sizes if name.partition("/")[2] == "data.pkl"]
        if len(pickles) != 1:
            raise InputError("not a checkpoint: the ZIP archive should hold one FOLDER/data.pkl")
        self._folder = pickles[0].removesuffix("data.pkl")
        limits.check("header_bytes", self.members.sizes[pickles[0]])
        self.state = load(bytes(self.members.read(pickles[0])), Vocabulary(_STAND_INS, _storage))
        order = f"{self._folder}byteorder"
        is_big = self.members.sizes.get(order) == 3 and bytes(self.members.read(order)) == b"big"
        self._byte_order = ">" if is_big else "<"

    def member_of(self, tensor: Tensor) -> str:
        return f"{self._folder}data/{tensor.storage.key}"

    def view(self, tensor: Tensor) -> NDArray[Any]:
        """The tensor's elements, as they are stored; see `as_floats`."""
        if tensor.storage.type not in _FLOATS:
            raise InputError(f"the splats are in a {tensor.storage.type}, not in floats")
        dtype = np.dtype(self._byte_order + _FLOATS[tensor.storage.type])
        if 0 in tensor.shape:
            return np.empty(tensor.shape, dtype)
        data = self.members.read(name := self.member_of(tensor))
        steps = zip(tensor.shape, tensor.strides, strict=True)
        last = tensor.offset + sum((size - 1) * stride for size, stride in steps)
        # A stride of 0 would let a few bytes stand for any number of splats.
        if max(last + 1, math.prod(tensor.shape)) * dtype.itemsize > len(data):
            raise InputError(f"{name} is too short for a tensor of the shape {tensor.shape}")
        strides = [stride * dtype.itemsize for stride in tensor.strides]
        return np.ndarray(tensor.shape, dtype, data, tensor.offset * dtype.itemsize, strides)


def as_floats(elements: NDArray[Any]) -> NDArray[np.float32]:
    """float32, from some rows of `Container.view`."""
    if elements.dtype.kind == "u":
        return (elements.astype(np.uint32) << 16).view(np.float32)
    return elements.astype(np.float32, copy=False)
