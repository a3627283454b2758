"""Saves checkpoints as spec/checkpoint.md describes them, with neither torch nor `pickle`."""

import json
import pickle
import struct
from dataclasses import dataclass

import numpy as np

from tests.support.vectors import zipped

_STORAGES = {"float32": "Float", "float16": "Half", "float64": "Double", "uint16": "BFloat16"}
_STORAGES["int64"] = "Long"


@dataclass
class Call:
    """The pickle's way to say module.name(*arguments)."""

    module: str
    name: str
    arguments: tuple | None = None


@dataclass
class View:
    """A tensor that is some part of `storage`."""

    storage: np.ndarray
    offset: int
    shape: tuple
    strides: tuple


class Pickled(bytes):
    """Instructions that go into the pickle as they are."""


def pickled(value, storages):
    def each(values):
        return b"".join(pickled(one, storages) for one in values)

    match value:
        case Pickled():
            return value
        case np.ndarray():
            whole = np.ascontiguousarray(value)
            strides = tuple(step // whole.itemsize for step in whole.strides)
            return each([View(whole, 0, whole.shape, strides)])
        case View(storage, offset, shape, strides):
            storages.append(storage)
            kind = Call("torch", f"{_STORAGES[storage.dtype.name]}Storage")
            identity = ("storage", kind, str(len(storages) - 1), "cuda:0", storage.size)
            found = Pickled(each([identity]) + pickle.BINPERSID)
            arguments = (
                found,
                offset,
                shape,
                strides,
                False,
                Call("collections", "OrderedDict", ()),
            )
            return each([Call("torch._utils", "_rebuild_tensor_v2", arguments)])
        case Call(module, name, arguments):
            call = b"" if arguments is None else each([arguments]) + pickle.REDUCE
            return pickle.GLOBAL + f"{module}\n{name}\n".encode() + call
        case dict():
            pairs = each(part for pair in value.items() for part in pair)
            return pickle.EMPTY_DICT + pickle.MARK + pairs + pickle.SETITEMS
        case tuple():
            return pickle.MARK + each(value) + pickle.TUPLE
        case str():
            return pickle.BINUNICODE + struct.pack("<I", len(value.encode())) + value.encode()
    return pickle.dumps(value, 2)[2:-1]  # a number, a truth value or None


def members(state):
    data = b"\x80\x02" + pickled(state, storages := []) + pickle.STOP
    numbers = {f"a/data/{key}": storage.tobytes() for key, storage in enumerate(storages)}
    return {"a/data.pkl": data, "a/byteorder": b"little", **numbers}


def saved(state):
    return zipped(members(state))


def tensors(cloud):
    return {
        "means": cloud.positions,
        "scales": cloud.log_scales,
        "quats": cloud.rotations,
        "opacities": cloud.opacity_logits,
        "sh0": cloud.sh_dc[:, None],
        "shN": cloud.sh_rest.transpose(0, 2, 1),
    }


def gsplat(splats):
    return {"step": 9, "splats": splats}


def splatfacto(splats, prefix="_model.gauss_params."):
    named = {name: splats[name] for name in ("means", "scales", "quats")}
    named |= {"opacities": splats["opacities"][:, None], "features_dc": splats["sh0"][:, 0]}
    named["features_rest"] = splats["shN"]
    pipeline = {prefix + name: each for name, each in named.items()}
    return {"step": 9, "pipeline": pipeline, "optimizers": _optimiser(splats)}


def inria(splats):
    order = [splats[name] for name in ("means", "sh0", "shN", "scales", "quats")]
    order.append(splats["opacities"][:, None])
    trained = [Call("torch._utils", "_rebuild_parameter", (each, True, {})) for each in order]
    dtype = Call("numpy", "dtype", ("f8", False, True))
    number = Call("_codecs", "encode", ("\0" * 8, "latin1"))
    extent = Call("numpy.core.multiarray", "scalar", (dtype, number))
    return (3, *trained, *[splats["opacities"]] * 3, _optimiser(splats), extent), 9


def _optimiser(splats):
    return {"state": {0: {"exp_avg": splats["means"]}}}


def dataparser(matrix, scale):
    return json.dumps({"transform": np.asarray(matrix).tolist(), "scale": scale}).encode()
