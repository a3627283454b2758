"""Draw size against PSNR for our SOG quality scale, with the peers' recorded files."""

import argparse
import tempfile
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.bench import Bench, ours
from benchmarks.sog_peers import LEICA, RECORDED, SKULL

_QUALITIES = (45, 52, 60, 67, 75, 85)
_TITLES = {LEICA: "leica: 8,192 splats, real", SKULL: "skull: 94,936 splats, derived"}


def _draw(axes: Axes, bench: Bench, scene: str) -> None:
    source = bench.scene(scene)
    files = [bench.scratch / f"{quality}.sog" for quality in _QUALITIES]
    sizes = [
        bench.run(ours(source, file, "--sog-quality", quality), file).size / 1e6
        for quality, file in zip(_QUALITIES, files, strict=True)
    ]
    decibels = bench.psnr(source, *files)
    axes.plot(sizes, decibels, "o-", label="convertkit, by --sog-quality")
    for quality, size, psnr in zip(_QUALITIES, sizes, decibels, strict=True):
        print(f"{source.name}, quality {quality}: {size:.3f} MB, {psnr:.1f} dB")
        axes.annotate(str(quality), (size, psnr), (-16, 4), textcoords="offset points")
    for peer in (peer for peer in RECORDED if peer.scene == scene):
        style = "sC1" if peer.on_gpu else "^C3" if "splat-transform" in peer.encoder else "DC2"
        axes.plot(peer.size / 1e6, peer.psnr, style, label=peer.encoder)
    axes.set(title=_TITLES[scene], xlabel="MB", ylabel="PSNR, dB", xlim=(0, None))
    axes.margins(y=0.1)
    axes.grid(alpha=0.3)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sog_curve", description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--scenes", type=Path, default=Path("scenes"), help="for derived scenes")
    arguments = parser.parse_args()
    figure = Figure((10, 4.4), layout="constrained")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.scenes, Path(scratch), runs=1, inputs=[])
        for axes, scene in zip(figure.subplots(1, 2), _TITLES, strict=True):
            _draw(axes, bench, scene)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
