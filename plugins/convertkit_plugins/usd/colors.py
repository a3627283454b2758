"""Brings colours that a stage declares to be in another colour space to sRGB."""

import numpy as np
from numpy.typing import NDArray
from pxr import Gf, Usd

from convertkit import GaussianCloud, Report
from convertkit.maths.harmonics import C0
from convertkit.runtime import allocate, map_blocks

_SRGB = "srgb_rec709_scene"
_OLDER_NAMES = {"srgb": _SRGB, "srgb_texture": _SRGB, "lin_rec709": "lin_rec709_scene"}
_NOT_COLOR_SPACES = ("", "auto", "data", "identity", "raw", "unknown")


def declared_space(harmonics: Usd.Attribute) -> str:
    """That of the attribute, or else of the nearest prim with a ColorSpaceAPI; or ""."""
    # OpenUSD's own search rejects the name that NVIDIA's exporter writes, srgb_rec709_display.
    name, prim = harmonics.GetColorSpace(), harmonics.GetPrim()
    while prim and not name:
        if prim.HasAPI(Usd.ColorSpaceAPI):
            name = Usd.ColorSpaceAPI(prim).GetColorSpaceNameAttr().Get()
        prim = prim.GetParent()
    return str(name or "")


def in_srgb(cloud: GaussianCloud, space: str, report: Report) -> GaussianCloud:
    """Exact for a splat's mean colour; its change with direction is scaled to match."""
    name = _OLDER_NAMES.get(space.lower(), space.replace("_display", "_scene"))
    if name == _SRGB or name in _NOT_COLOR_SPACES:
        return cloud
    if not Gf.ColorSpace.IsValid(name):
        message = f"the colour space {space!r:.60}; the values are kept, and will be shown as sRGB"
        report.add("dropped", "color", message)
        return cloud
    message = f"colours are converted from {space} to sRGB, in which splats blend a little darker"
    report.add("changed", "color", message)
    own, srgb = Gf.ColorSpace(name), Gf.ColorSpace(_SRGB)
    mixing = np.linalg.solve(np.array(srgb.GetRGBToXYZ()), np.array(own.GetRGBToXYZ()))
    dc, rest = allocate(cloud.sh_dc.shape), allocate(cloud.sh_rest.shape)

    def convert(rows: slice) -> None:
        colors, bands = cloud[rows].colors, cloud.sh_rest[rows]
        linear = _decoded(colors, own)
        linear_bands: NDArray[np.floating] = bands
        if own.GetGamma() != 1:
            swing = _swing(bands)
            slopes = (_decoded(colors + swing, own) - _decoded(colors - swing, own)) / (2 * swing)
            linear_bands = bands * slopes[..., None]
        linear, linear_bands = linear @ mixing.T, mixing @ linear_bands
        swing = _swing(linear_bands)
        slopes = (_encoded(linear + swing, srgb) - _encoded(linear - swing, srgb)) / (2 * swing)
        dc[rows], rest[rows] = (_encoded(linear, srgb) - 0.5) / C0, linear_bands * slopes[..., None]

    map_blocks(convert, len(cloud))
    return cloud.replace(sh_dc=dc, sh_rest=rest)


def _swing(bands: NDArray[np.floating]) -> NDArray[np.floating]:
    """(N, 3): the root mean square of each channel's change over all directions."""
    return np.asarray(C0 * np.linalg.norm(bands, axis=2) + 1e-4)


def _decoded(values: NDArray[np.floating], space: Gf.ColorSpace) -> NDArray[np.floating]:
    """Light, from the values of a space whose curve is a power with a straight toe."""
    (toe, slope), bias = space.GetTransferFunctionParams(), space.GetLinearBias()
    curve = (np.maximum(values + bias, 0) / (1 + bias)) ** space.GetGamma()
    return np.asarray(np.where(values < toe, values / slope, curve))


def _encoded(light: NDArray[np.floating], space: Gf.ColorSpace) -> NDArray[np.floating]:
    (toe, slope), bias = space.GetTransferFunctionParams(), space.GetLinearBias()
    curve = (1 + bias) * np.maximum(light, 0) ** (1 / space.GetGamma()) - bias
    return np.asarray(np.where(light < toe / slope, np.maximum(light, 0) * slope, curve))
