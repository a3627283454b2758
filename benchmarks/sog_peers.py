"""What other SOG encoders wrote, at version 2 with SH. PSNR is as `Bench.psnr` measures it."""

from dataclasses import dataclass

LEICA = "ply/brush-leica-sofort-8192.ply"
SKULL = "skull.ply"


@dataclass(frozen=True)
class Recorded:
    scene: str
    encoder: str
    palette: int
    size: int
    psnr: float
    matched_by: int
    """A `--sog-quality` that reaches this PSNR."""
    cpu_seconds: float | None = None

    @property
    def on_gpu(self) -> bool:
        return self.encoder.endswith("GPU")


RECORDED = [
    Recorded(LEICA, "splat-transform 3.13.1, CPU", 8_192, 462_698, 50.8, 70),
    Recorded(LEICA, "splat-transform 3.13.1, GPU", 8_128, 414_794, 45.9, 58),
    Recorded(LEICA, "GaussForge 0.6.0", 8_192, 366_663, 50.4, 69),
    Recorded(SKULL, "GaussForge 0.6.0", 65_536, 3_089_562, 46.4, 61, cpu_seconds=550),
    Recorded(SKULL, "splat-transform 3.13.1, GPU", 65_536, 3_778_923, 44.3, 57),
]
