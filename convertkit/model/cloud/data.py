"""A static scene of Gaussian splats."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from convertkit.maths import harmonics, quaternions
from convertkit.maths.activation import alpha_to_logit, logit_to_alpha
from convertkit.model.base import Model
from convertkit.model.cloud.finite import mark_valid
from convertkit.model.space import Space
from convertkit.model.terms import Kind, RenderMode
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks, packed, take_rows

Floats: TypeAlias = NDArray[np.float32]
Real = TypeVar("Real", bound=np.floating[Any])

_ROW_SHAPES = {
    "positions": (3,),
    "log_scales": (3,),
    "rotations": (4,),
    "opacity_logits": (),
    "sh_dc": (3,),
}
_CHECKED = (*_ROW_SHAPES, "sh_rest")
# Some files store σ and α rather than their logarithms. Those arrays are kept beside the trained
# fields, so that such a file can be written again bit for bit.
_LINEAR_TWINS = {"linear_scales": "log_scales", "linear_alphas": "opacity_logits"}

_NATURAL = {"colors": "sh_dc", "alphas": "opacity_logits", "scales": "log_scales"}
_UNKNOWN = Space()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GaussianCloud(Model):
    """N splats in the trainer's own terms and axes, so that PLY to PLY is bit-exact.

    The arrays are read-only, and may be strided views of a memory-mapped file. Slicing
    (`cloud[rows]`) is free, so work on a large cloud block by block.
    """

    kind: ClassVar[Kind] = "cloud"

    positions: Floats
    """float32 (N, 3): centres, relative to `origin`."""
    log_scales: Floats
    """float32 (N, 3): ln σ along each local axis; −∞ is a flat axis."""
    rotations: Floats
    """float32 (N, 4): quaternions w, x, y, z, of whatever length they were read with."""
    opacity_logits: Floats
    """float32 (N,): α = 1 / (1 + e^−logit)."""
    sh_dc: Floats
    """float32 (N, 3): the constant harmonic of R, G, B; colour = ½ + 0.28209·dc."""
    sh_rest: Floats = None  # type: ignore[assignment]
    """float32 (N, 3, K): the higher harmonics of each channel; K is 0 (default), 3, 8, 15 or 24."""
    extras: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Further columns by name, each (N,) of any type."""
    render_mode: RenderMode = "plain"
    origin: tuple[float, float, float] = None  # type: ignore[assignment]
    """float64: added to `positions`, gives a georeferenced scene's own coordinates.

    It is always the same as `space.origin`. If both are given, this one is used.
    """
    space: Space = _UNKNOWN
    """Which way is up, the unit, the origin, the place on the Earth and the credit."""
    comments: tuple[str, ...] = ()

    linear_scales: Floats | None = field(default=None, init=False)
    """float32 (N, 3): σ as a file stored it, which a float32 logarithm would not give back."""
    linear_alphas: Floats | None = field(default=None, init=False)
    """float32 (N,): α as a file stored it; the only way to hold an α above 1."""

    _all_valid = False
    """Whether it is known that `valid` would find nothing, which spares it a pass."""

    def __post_init__(self) -> None:
        count = len(self.positions)
        for name, shape in _ROW_SHAPES.items():
            self._store(name, getattr(self, name), (count, *shape))
        rest = np.empty((count, 3, 0)) if self.sh_rest is None else self.sh_rest
        if np.shape(rest)[-1] not in harmonics.REST_COUNTS:
            raise ValueError(f"sh_rest has shape {np.shape(rest)}; K must be 0, 3, 8, 15 or 24")
        self._store("sh_rest", rest, (count, 3, np.shape(rest)[-1]))
        if self.render_mode not in get_args(RenderMode):
            raise ValueError(f"render_mode must be one of {get_args(RenderMode)}")
        if self.origin is not None and self.origin is not self.space.origin:
            object.__setattr__(self, "space", self.space.replace(origin=self.origin))
        extras = {name: _frozen(name, column, (count,)) for name, column in self.extras.items()}
        object.__setattr__(self, "extras", MappingProxyType(extras))
        object.__setattr__(self, "origin", self.space.origin)
        object.__setattr__(self, "comments", tuple(self.comments))

    def _store(self, name: str, values: ArrayLike, shape: tuple[int, ...]) -> None:
        object.__setattr__(self, name, _frozen(name, np.asarray(values, np.float32), shape))

    @classmethod
    def from_physical(
        cls,
        *,
        positions: ArrayLike,
        scales: ArrayLike,
        rotations: ArrayLike,
        alphas: ArrayLike,
        colors: ArrayLike,
        **others: Any,
    ) -> GaussianCloud:
        """A cloud from σ (N, 3), α (N,) and RGB (N, 3) in 0…1. `others` are the other fields."""
        fields = _in_trained_terms({"scales": scales, "alphas": alphas, "colors": colors})
        linear_alphas = fields.pop("linear_alphas", None)
        cloud = cls(
            positions=np.asarray(positions, np.float32),
            rotations=np.asarray(rotations, np.float32),
            **fields,
            **others,
        )
        return cloud.replace(linear_alphas=linear_alphas)

    @classmethod
    def from_torch(cls, tensors: Any, **others: Any) -> GaussianCloud:
        """From the parameters or checkpoint of gsplat, splatfacto or the original 3DGS trainer.

        The tensors may be on any device and need gradients. `others` are the other fields.
        """
        from convertkit.model.cloud.tensors import fields_of

        return cls(**fields_of(tensors) | others)

    def to_torch(self, device: Any = None) -> dict[str, Any]:
        """New tensors, named and laid out as gsplat's trainer has them. Needs torch.

        They are `means` (N, 3), from `origin`; `scales` (N, 3) as logarithms; `quats` (N, 4), w
        first; `opacities` (N,) as logits; `sh0` (N, 1, 3) and `shN` (N, K, 3).
        """
        from convertkit.model.cloud.tensors import tensors_of

        return tensors_of(vars(self), device)

    def replace(self, **changes: Any) -> GaussianCloud:
        """A cloud with some fields changed.

        It also takes `colors` (RGB in 0…1), `alphas` and `scales` (σ), in those natural units, each
        as an array or as one value for all the splats.
        """
        for name, field_name in _NATURAL.items():
            if name in changes:
                if field_name in changes:
                    raise ValueError(f"give {name} or {field_name}, not both")
                shape = (len(changes.get("positions", self)), *_ROW_SHAPES[field_name])
                changes |= _in_trained_terms({name: np.broadcast_to(changes.pop(name), shape)})
        if "space" in changes:
            changes.setdefault("origin", None)
        # An exact linear array would be stale once the field that it stands beside has changed.
        linear = {
            name: changes.pop(name, None if twin in changes else getattr(self, name))
            for name, twin in _LINEAR_TWINS.items()
        }
        cloud = dataclasses.replace(self, **changes)
        for name, values in linear.items():
            if values is not None:
                cloud._store(name, values, getattr(cloud, _LINEAR_TWINS[name]).shape)
        return cloud if changes.keys() & _CHECKED else cloud._as_valid_as(self)

    def _as_valid_as(self, source: GaussianCloud) -> GaussianCloud:
        """For a cloud that was just made of some of the values of `source`."""
        if source._all_valid:
            vars(self)["_all_valid"] = True
        return self

    def map_space(self, change: Callable[[Space], Space]) -> GaussianCloud:
        return self.replace(space=change(self.space))

    def with_columns(self, **columns: ArrayLike) -> GaussianCloud:
        """A cloud with extra columns added or replaced, each (N,) or one value for all."""
        added = {name: np.broadcast_to(values, len(self)) for name, values in columns.items()}
        return self.replace(extras={**self.extras, **added})

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | ArrayLike) -> GaussianCloud:
        """The splats in a slice (a view), or chosen by a mask or indices (a copy)."""
        if isinstance(rows, slice):
            return self._map_arrays(lambda array: array[rows])
        chosen = np.atleast_1d(rows)
        indices = np.arange(len(self))[chosen] if chosen.dtype == bool else chosen
        return self._map_arrays(lambda array: take_rows(array, indices))

    def _map_arrays(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> GaussianCloud:
        arrays = {name: getattr(self, name) for name in [*_CHECKED, *_LINEAR_TWINS]}
        return self.replace(
            **{name: change(array) for name, array in arrays.items() if array is not None},
            extras={name: change(column) for name, column in self.extras.items()},
        )._as_valid_as(self)

    def __repr__(self) -> str:
        return f"<GaussianCloud of {len(self):,} splats, SH degree {self.sh_degree}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, ({**vars(self), "extras": dict(self.extras)},)

    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives."""
        facts = {"kind": self.kind, "count": len(self), "sh_degree": self.sh_degree}
        return facts | {"render_mode": self.render_mode} | self.space.describe()

    @property
    def sh_degree(self) -> int:
        return harmonics.REST_COUNTS.index(self.sh_rest.shape[2])

    def limited_to_sh_degree(self, degree: int) -> GaussianCloud:
        """Without the bands above `degree`."""
        rest = self.sh_rest[:, :, : harmonics.REST_COUNTS[degree]]
        return self.replace(sh_rest=rest)._as_valid_as(self)

    @property
    def scales(self) -> Floats:
        """float32 (N, 3): σ."""
        if self.linear_scales is not None:
            return self.linear_scales
        # A float32 exp differs between CPUs in its last bit; one rounded from float64 does not.
        return _read_only(np.exp(packed(self.log_scales), dtype=np.float64).astype(np.float32))

    @property
    def alphas(self) -> Floats:
        """float32 (N,): opacity, in 0…1 unless `linear_alphas` says more."""
        if self.linear_alphas is not None:
            return self.linear_alphas
        return _read_only(logit_to_alpha(self.opacity_logits))

    @property
    def colors(self) -> Floats:
        """float32 (N, 3): RGB without view dependence; may lie outside 0…1."""
        return _read_only(packed(self.sh_dc) * np.float32(harmonics.C0) + np.float32(0.5))

    @property
    def covariances(self) -> NDArray[np.float64]:
        """float64 (N, 3, 3)."""
        axes = quaternions.to_matrices(self.rotations) * self.scales[:, None, :]
        return _read_only(axes @ axes.transpose(0, 2, 1))

    def colors_along(self, directions: ArrayLike) -> NDArray[np.float64]:
        """float64 (N, 3): RGB, unclamped, seen along unit vectors (3,) or (N, 3) from a camera."""
        basis = harmonics.basis(np.broadcast_to(directions, (len(self), 3)), self.sh_degree)
        return np.asarray(self.colors + np.einsum("nck,nk->nc", self.sh_rest, basis))

    def valid(self) -> NDArray[np.bool_]:
        """(N,): false for a splat with a NaN, an infinite value or a zero quaternion.

        Two infinities are valid: an opacity logit, and the log scale −∞ of a flat axis.
        """
        if self._all_valid:
            return np.ones(len(self), np.bool_)
        valid = allocate(len(self), np.bool_)

        def check(rows: slice) -> None:
            arrays = (getattr(self, name)[rows] for name in _CHECKED)
            mark_valid(*arrays, valid[rows])  # type: ignore[call-arg]

        map_blocks(check, len(self), size=NARROW_ROWS // 4)
        return valid


def _in_trained_terms(natural: Mapping[str, ArrayLike]) -> dict[str, Any]:
    """The fields that stand for any of `colors`, `alphas` and `scales`."""
    fields: dict[str, Any] = {}
    if "colors" in natural:
        fields["sh_dc"] = (np.asarray(natural["colors"], np.float64) - 0.5) / harmonics.C0
    if "alphas" in natural:
        alphas = np.asarray(natural["alphas"], np.float32)
        fields["opacity_logits"] = alpha_to_logit(alphas)
        fields["linear_alphas"] = alphas if (alphas > 1).any() else None
    if "scales" in natural:
        with np.errstate(divide="ignore"):
            fields["log_scales"] = np.log(np.asarray(natural["scales"], np.float64))
    return fields


def _read_only(derived: NDArray[Real]) -> NDArray[Real]:
    """A derived array is a fresh copy, so writing to it must raise rather than do nothing."""
    derived.flags.writeable = False
    return derived


def _frozen(name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    view = np.asarray(values).view()
    if view.shape != shape:
        raise ValueError(f"{name} has shape {view.shape}, but should have {shape}")
    view.flags.writeable = False
    return view


def _unpickle(fields: dict[str, Any]) -> GaussianCloud:
    fields.pop("_all_valid", None)
    linear = {name: fields.pop(name, None) for name in _LINEAR_TWINS}
    return GaussianCloud(**fields).replace(**linear)
