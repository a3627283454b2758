"""Between a cloud's fields and the tensors that trainers keep. torch is not a dependency."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import count, pairwise, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.maths.activation import logit_to_alpha
from convertkit.maths.harmonics import C0, REST_COUNTS
from convertkit.model.space import Space

_COMMON = {
    "means": "positions",
    "scales": "log_scales",
    "quats": "rotations",
    "opacities": "opacity_logits",
}
_GSPLAT = _COMMON | {"sh0": "sh_dc", "shN": "sh_rest"}
_GSPLAT_WITH_NETWORK = _COMMON | {"colors": "sh_dc", "features": "features"}
_SPLATFACTO = _COMMON | {"features_dc": "sh_dc", "features_rest": "sh_rest"}
_INRIA = ("positions", "sh_dc", "sh_rest", "log_scales", "rotations", "opacity_logits")
"""Items 1 to 6 of the original trainer's tuple."""
_INRIA_ITEMS = 12
_ROW_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "positions": [(3,)],
    "log_scales": [(3,), (2,)],
    "rotations": [(4,)],
    "opacity_logits": [(), (1,)],
    "sh_dc": [(3,), (1, 3)],
    "sh_rest": [(rest, 3) for rest in REST_COUNTS],
}
_NO_LAYOUT = "these are not the splats of gsplat, splatfacto or the original 3DGS trainer"
_ZONAL_AT_ZERO = {0: C0, 6: -0.31539157, 20: 0.31735664}
"""gsplat's harmonics of the zero vector, by index, which it gives its network for an export."""

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Parameters:
    """The splats among a trainer's tensors. A tensor is anything with a `shape`."""

    trainer: str
    """One of gsplat, splatfacto and inria."""
    tensors: Mapping[str, Any]
    """By the name of the cloud's field, in the trainer's own layout."""
    unknown: tuple[str, ...] = ()
    """What else the trainer keeps with them, which may have changed how they looked."""
    network: tuple[tuple[Any, Any], ...] = ()
    """The weight and bias of each layer of gsplat's network for colours, if it used one."""
    embedding: int = 0
    """How many of that network's inputs stand for the photo."""

    @classmethod
    def within(cls, state: Any) -> Parameters:
        """From a checkpoint, or the part of one that holds the splats. Raises `ValueError`."""
        found = _of_tuple(state) if isinstance(state, tuple | list) else _of_mapping(state)
        found._check()
        return found

    def __len__(self) -> int:
        return _shape(self.tensors["positions"])[0]

    @property
    def sh_degree(self) -> int:
        rest = self.tensors.get("sh_rest")
        return 0 if rest is None else REST_COUNTS.index(_shape(rest)[1])

    @property
    def metadata(self) -> dict[str, Any]:
        """The `render_mode` and `space` that the layout implies."""
        is_flat = _shape(self.tensors["log_scales"])[1] == 2
        # nerfstudio's world has z up, as the PLY that it exports says.
        up = "z" if self.trainer == "splatfacto" else None
        return {"render_mode": "2dgs" if is_flat else "plain", "space": Space(up=up)}

    def fields(self, rows: slice, read: Callable[[Any, slice], Floats]) -> dict[str, Floats]:
        """The cloud's arrays for these rows. `read(tensor, rows)` gives a tensor's numbers."""
        fields = {name: read(tensor, rows) for name, tensor in self.tensors.items()}
        dc = fields["sh_dc"].reshape(-1, 3)
        if self.network:
            dc = dc + self._color_offsets(fields.pop("features"), read)
        if self.network or (self.trainer == "splatfacto" and not self.sh_degree):
            dc = ((logit_to_alpha(dc) - 0.5) / C0).astype(np.float32)  # It is the colour's logit.
        scales, rest = fields["log_scales"], fields.get("sh_rest", np.empty((len(dc), 0, 3), "f4"))
        if scales.shape[1] == 2:
            scales = np.pad(scales, [(0, 0), (0, 1)], constant_values=-np.inf)
        return fields | {
            "log_scales": scales,
            "opacity_logits": fields["opacity_logits"].reshape(-1),
            "sh_dc": dc,
            "sh_rest": rest.transpose(0, 2, 1),
        }

    def _color_offsets(self, features: Floats, read: Callable[[Any, slice], Floats]) -> Floats:
        """The network's output for no photo and no direction, as in gsplat's own export."""
        layers = [[read(each, slice(None)) for each in layer] for layer in self.network]
        weight, bias = layers[0]
        of_features, of_direction = np.split(weight[:, self.embedding :], [features.shape[1]], 1)
        harmonics = [_ZONAL_AT_ZERO.get(index, 0) for index in range(of_direction.shape[1])]
        values: Floats = features @ of_features.T + (
            of_direction @ np.array(harmonics, "f4") + bias
        )
        for weight, bias in layers[1:]:
            values = np.maximum(values, 0) @ weight.T + bias
        return values

    def _check(self) -> None:
        shapes = {name: _shape(tensor) for name, tensor in self.tensors.items()}
        for name, shape in shapes.items():
            allowed = _ROW_SHAPES.get(name, [shape[1:2] or (1,)])
            if not shape or shape[0] != shapes["positions"][0] or shape[1:] not in allowed:
                raise ValueError(f"{_NO_LAYOUT}: the tensor for {name} has the shape {shape}")
        if "features" in shapes:
            layers = [(_shape(weight), _shape(bias)) for weight, bias in self.network]
            sizes = [self.embedding + shapes["features"][1], *(sum(bias) for _, bias in layers)]
            sizes[0] = max(sizes[0], sum(layers[0][0][1:]) if layers else 0)
            expected = [((n, m), (n,)) for m, n in pairwise(sizes)]
            if not layers or layers != expected or sizes[-1] != 3:
                raise ValueError(
                    "the colours need gsplat's app_module, which is missing or altered"
                )


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(getattr(tensor, "shape", ()))


def _of_tuple(state: tuple[Any, ...] | list[Any]) -> Parameters:
    items = state[0] if state and isinstance(state[0], tuple | list) else state
    if len(items) <= len(_INRIA):
        raise ValueError(_NO_LAYOUT)
    unknown = ("the items that a fork added to the tuple",) * (len(items) > _INRIA_ITEMS)
    return Parameters("inria", dict(zip(_INRIA, items[1:], strict=False)), unknown)


def _entries(state: Any, prefix: str = "") -> dict[str, Any]:
    """Of a dict or a torch ParameterDict: the values whose names begin with `prefix`."""
    items = state.items() if hasattr(state, "items") else ()
    return {str(key)[len(prefix) :]: each for key, each in items if str(key).startswith(prefix)}


def _of_mapping(state: Any) -> Parameters:
    top = _entries(state)
    inner = top.get("splats", top.get("pipeline", state))
    means = [name for name in _entries(inner) if name.rpartition(".")[2] == "means"]
    if not means:
        raise ValueError(f"{_NO_LAYOUT}: no tensor is called means")
    if len(means) > 1:
        raise ValueError(f"there are several sets of splats, such as {means[0]} and {means[1]}")
    named = _entries(inner, means[0].removesuffix("means"))
    trainer = "splatfacto" if "features_dc" in named or "pipeline" in top else "gsplat"
    layout = _SPLATFACTO if trainer == "splatfacto" else _GSPLAT
    if trainer == "gsplat" and "features" in named and "sh0" not in named:
        layout = _GSPLAT_WITH_NETWORK
    if missing := [name for name in layout if name not in named and layout[name] != "sh_rest"]:
        raise ValueError(f"the tensors lack {', '.join(missing)}")
    tensors = {field: named[name] for name, field in layout.items() if name in named}
    rows = _shape(named["means"])[:1]
    unknown = (name for name, each in named.items() if _shape(each)[:1] == rows)
    found = Parameters(trainer, tensors, tuple(name for name in unknown if name not in layout))
    return _with_network(found, top.get("app_module")) if "features" in tensors else found


def _with_network(found: Parameters, module: Any) -> Parameters:
    # Every other module of the sequence is a ReLU, which has no tensors.
    head = _entries(module, "color_head.")
    numbers = takewhile(lambda number: f"{number}.weight" in head, count(0, 2))
    network = tuple((head[f"{number}.weight"], head.get(f"{number}.bias")) for number in numbers)
    embedding = sum(_shape(_entries(module).get("embeds.weight"))[1:])
    return replace(found, network=network, embedding=embedding)


def fields_of(state: Any) -> dict[str, Any]:
    """The keywords of a cloud, from torch's own tensors."""
    found = Parameters.within(state)
    fields = found.fields(slice(None), lambda tensor, _: tensor.detach().float().cpu().numpy())
    # Copied, because a trainer goes on changing its parameters in place.
    return {name: np.array(each, order="C") for name, each in fields.items()} | found.metadata


def tensors_of(fields: Mapping[str, Any], device: Any) -> dict[str, Any]:
    torch = import_module("torch")
    arrays = {name: fields[field] for name, field in _GSPLAT.items()}
    arrays |= {"sh0": arrays["sh0"][:, None], "shN": arrays["shN"].transpose(0, 2, 1)}
    return {
        name: torch.as_tensor(np.array(array, order="C"), device=device)
        for name, array in arrays.items()
    }
