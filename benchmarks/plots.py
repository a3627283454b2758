"""The plot of bytes against PSNR."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter


def plot_bytes_against_psnr(
    curves: Mapping[str, Mapping[str, list[tuple[int, float]]]],
    own_psnrs: Mapping[str, float],
    path: Path,
) -> None:
    """`curves` has (bytes, PSNR) by scene and series. `own_psnrs` are those of the scenes' PLYs."""
    figure = Figure((9, 4.4), layout="constrained")
    names = list(dict.fromkeys(series for each in curves.values() for series in each))
    legend = {}
    for axes, (scene, each) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        legend["the PLY"] = axes.axhline(own_psnrs[scene], color="black", linewidth=0.8)
        for series, points in each.items():
            is_peer, place = series.startswith("splat-transform"), names.index(series)
            sizes, psnrs = zip(*sorted(points), strict=True)
            style = f"C{place}" + ("s--" if is_peer else "o-")
            [legend[series]] = axes.semilogx([size / 1e6 for size in sizes], psnrs, style)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set(title=scene, xlabel="MB", ylabel="dB against held-out photos")
        axes.grid(alpha=0.3)
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "convertkit"}):
        figure.savefig(path, metadata={"Date": None})
