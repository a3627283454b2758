"""The settings and results of fitting a scene to pictures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UsageError
from convertkit.model import GaussianCloud
from convertkit.rendering.view import View

Floats: TypeAlias = NDArray[np.float32]

FIELDS = ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "sh_rest")
"""The fields of a cloud that can be fitted."""
LEAST_SHOWN = 0.01
"""Pixels. A splat that paints no more than this of a view takes no part in that step of a refit."""


@dataclass(frozen=True, kw_only=True)
class Loss:
    """How far a picture is from its target: a sum over the pixels, not a mean.

    With c the target's coverage less the picture's, and e a channel's error plus `backdrop` × c,
    a pixel adds `l1` |e| + `l2` e² for each channel, and c² times `holes` or `spills`.
    """

    l1: float = 1
    l2: float = 10
    backdrop: float = 0
    """The grey in front of which both pictures are seen."""
    holes: float = 0
    """The weight of c² where the picture covers less than the target."""
    spills: float = 0
    """The weight of c² where it covers more."""


class Gradients(NamedTuple):
    """A loss and its derivatives. The cut-offs and the order of the splats are held constant.

    A 2DGS cloud has derivatives for colour and opacity only; those of its geometry are 0.
    """

    loss: float
    shown: Floats
    """float32 (N,): the pixels that each splat paints."""
    of: Mapping[str, Floats]
    """By name, each shaped like its field. An opacity above 1 has no logit, so that one is 0.

    Two more names may be asked for. "log_alphas", (N,), is by ln opacity. "covariances", (N, 6),
    is xx, xy, xz, yy, yz and zz of the symmetric G for which the loss changes by trace(G dΣ).
    """


@dataclass(frozen=True, kw_only=True, eq=False)
class Adam:
    """The optimiser, with bias correction. Each refit starts it afresh.

    A splat's values, moments and count of steps change only in the steps in which it shows. The
    table of a tie takes every step, by the summed derivatives of the splats that show.
    """

    rates: Mapping[str, float | Floats]
    """By field: one rate, or one for each splat (for each entry, if the field is tied).

    A field that is not named is frozen, and so is a row whose rate is 0: it keeps its bits.
    """
    decay: float = 0.1
    """The rates at step i of n are multiplied by `decay` to the power i / n."""
    betas: tuple[float, float] = (0.9, 0.999)
    epsilon: float = 1e-8


class Tie(NamedTuple):
    """A field whose values are `table[indices]`, as a quantiser stores them.

    A palette for `sh_rest` has a table (P, 3, K) and indices (N,). A codebook for `log_scales` has
    a table (P,) and indices (N, 3).
    """

    table: Floats
    indices: NDArray[np.integer[Any]]


class Refitted(NamedTuple):
    cloud: GaussianCloud
    """The splats in their old order. Quaternions are not brought back to unit length."""
    tables: Mapping[str, Floats]
    """The fitted table of each tie, whose entries `cloud` holds."""
    losses: NDArray[np.float64]
    """(steps,): the loss before each step."""


def check_fit(
    cloud: GaussianCloud,
    views: Iterable[View],
    adam: Adam | None = None,
    ties: Mapping[str, Tie] | None = None,
) -> None:
    """Raise `UsageError` for arguments that `gradients` or `refit` cannot take. For renderers."""
    rates, ties = adam.rates if adam else {}, ties or {}
    for view in views:
        if view.lens not in ("pinhole", "ortho"):
            raise UsageError(f"a refit needs pinhole or ortho views, not {view.lens}")
    for name in (*rates, *ties):
        if name not in FIELDS:
            raise UsageError(f"cannot fit {name!r}; the fields are {', '.join(FIELDS)}")
    for name, (table, indices) in ties.items():
        shape = getattr(cloud, name).shape
        if not indices.ndim or indices.shape + table.shape[1:] != shape:
            raise UsageError(f"the tie of {name} does not give values of the shape {shape}")
        if indices.size and not 0 <= indices.min() <= indices.max() < len(table):
            raise UsageError(f"the tie of {name} has indices outside its table")
    for name, rate in rates.items():
        rows = len(ties[name].table) if name in ties else len(cloud)
        if np.shape(rate) not in ((), (rows,)):
            raise UsageError(f"the rate of {name} must be one number, or {rows:,} of them")


def with_fitted(cloud: GaussianCloud, fields: Mapping[str, Floats]) -> GaussianCloud:
    """`cloud` with new values for some fields, but with its opacities above 1. For renderers."""
    fitted = cloud.replace(**fields)
    if cloud.linear_alphas is None or "opacity_logits" not in fields:
        return fitted
    kept = (cloud.linear_alphas > 1) | (fitted.opacity_logits == cloud.opacity_logits)
    return fitted.replace(linear_alphas=np.where(kept, cloud.linear_alphas, fitted.alphas))
