"""Encodes the higher harmonics as a palette, and a label for each splat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from convertkit import Report
from convertkit.codecs.codebook import ENTRIES, distinct, fit_codebook
from convertkit.codecs.palette import Palette, Search, fit_palette, palette_seconds
from convertkit.plugin import Context
from convertkit.runtime import NARROW_ROWS, allocate, map_blocks, take_rows
from convertkit.runtime.kernels import kernel, reads, writes
from convertkit_plugins.sog.indices import Bytes, Indexer, report_wild, strides_for
from convertkit_plugins.sog.packing import in_order
from convertkit_plugins.sog.precision import PER_HARMONIC, step_for
from convertkit_plugins.sog.repeats import distinct_values, row_hashes
from convertkit_plugins.sog.splats import Splats
from convertkit_plugins.sog.texels import ENTRIES_PER_ROW
from convertkit_plugins.sog.visibility import Floats, ranked

_NOISE = 0.3
"""The share of the splats' noise that the harmonics are allowed."""
_PALETTE_SHARE = 0.45
"""The palette's error for each coefficient, in units of the noise that one stored number adds."""
_TIERS = (2.0, 0.5)
"""Entries whose weight is below these multiples of the mean get coarser steps."""
_MOST_UNEVENNESS = 4
_SAMPLE = 4096
_ABSURD = 1e6


@dataclass(frozen=True)
class Harmonics:
    count: int
    codebook: Floats
    centroids: NDArray[np.uint8]
    """The image: (H, 64·K, 4)."""
    labels: NDArray[np.uint8]
    """The image."""


def encode_harmonics(
    sh_rest: Floats,
    splats: Splats,
    noise: float,
    most: int,
    fixed: bool,
    fast: bool,
    report: Report,
    context: Context,
) -> Harmonics:
    """With `most` entries if the size is `fixed`, else as few as the noise allows."""
    size = sh_rest.shape[2]
    price = 0 if fixed or splats.measured else _entry_price(splats.weights, 3 * size, noise)
    noise *= _NOISE
    error = 0 if fixed else _PALETTE_SHARE * 3 * size * noise / PER_HARMONIC

    def fit(search: Search | None) -> Palette:
        return fit_palette(
            sh_rest,
            splats.weights,
            most,
            error,
            price=price,
            fast=fast,
            uneven=splats.measured,
            search=search,
        )

    palette = context.with_search(palette_seconds(sh_rest), fit)
    used = len(palette.entries)

    weights = palette.weights / palette.weights.mean()
    tiers = sum(weights < limit for limit in _TIERS) + np.zeros(used, np.intp)
    present, tiers = np.unique(tiers, return_inverse=True)
    steps = [
        step_for(noise, PER_HARMONIC * float(palette.weights[tiers == tier].mean()))
        for tier in range(len(present))
    ]
    sample = palette.entries[:: used // _SAMPLE + 1]
    codebook = fit_codebook(palette.entries, sample, steps[0])
    _report_cut_off(sh_rest, float(np.abs(codebook).max()), report)
    strides = [[strides_for(codebook, sample[::16], step)] * 3 for step in steps]
    return _lay_out(
        palette.entries.reshape(used, 3, size),
        palette.labels,
        tiers.astype(np.uint8),
        Indexer(codebook, np.array(strides), max(steps)),
        min(most, len(sh_rest)) if fixed else used,
        splats,
        report,
    )


def _report_cut_off(sh_rest: Floats, largest_entry: float, report: Report) -> None:
    """A palette cuts off values whose squares would overflow. Only an absurd entry hints at any."""
    if largest_entry > _ABSURD:
        counts = map_blocks(
            lambda rows: np.count_nonzero(np.abs(sh_rest[rows]) > 2 * largest_entry), len(sh_rest)
        )
        report_wild(report, "sh", "harmonics", int(sum(counts)))


def _entry_price(weights: Floats, numbers: int, noise: float) -> float:
    """The error that an entry of so many numbers must save to be worth its bytes.

    Uneven weights mark a scene as it left the trainer. Much of that is hidden or seen from one side
    only, which guessed weights do not know, so they promise more from an entry than it gives.
    """
    sample = weights[:: len(weights) // _SAMPLE + 1]
    unevenness = min(float(sample.mean() / ranked(sample, 0.5)), _MOST_UNEVENNESS)
    return unevenness * numbers * noise / PER_HARMONIC


def preserve_harmonics(
    sh_rest: Floats, splats: Splats, most: int, fixed: bool, report: Report
) -> Harmonics | None:
    """The palette that the harmonics were decoded from, unless they have none that fits."""
    if distinct_values(sh_rest[:_SAMPLE], ENTRIES) is None:
        return None
    hashes = row_hashes(sh_rest)
    known = distinct(hashes)
    if len(known) > most:
        return None
    labels, examples = allocate(len(hashes), np.uint32), np.empty(len(known), np.intp)

    def label(rows: slice) -> None:
        labels[rows] = found = known.searchsorted(hashes[rows])
        examples[found] = np.arange(rows.start, rows.stop)  # Any splat of an entry will do.

    map_blocks(label, len(labels), size=NARROW_ROWS)
    entries = take_rows(sh_rest, examples)
    if (codebook := distinct_values(entries, ENTRIES)) is None:
        return None
    indexer, one_tier = Indexer(codebook, np.ones((1, 3), int), 0), np.zeros(len(known), np.uint8)
    count = min(most, len(sh_rest)) if fixed else len(known)
    return _lay_out(entries, labels, one_tier, indexer, count, splats, report)


def _lay_out(
    entries: Floats,
    labels: NDArray[np.uint32],
    tiers: Bytes,
    indexer: Indexer,
    count: int,
    splats: Splats,
    report: Report,
) -> Harmonics:
    """Number the (entries, 3, K) by tier and first use, so a new label is often the last plus 1."""
    used, _, size = entries.shape
    label_image = in_order(labels.view(np.uint8).reshape(-1, 4), splats.order)
    texels, first_uses = label_image.view("<u4").reshape(-1), np.full(used, len(labels))
    _find_first_uses(texels[: len(labels)], first_uses)
    order = np.argsort(first_uses + tiers * np.int64(len(labels)))

    height = -(-count // ENTRIES_PER_ROW)
    centroids = np.full((height * ENTRIES_PER_ROW, size, 4), 255, np.uint8)
    centroids[used:, :, :3] = np.abs(indexer.codebook).argmin()

    def quantize(rows: slice) -> None:
        values = entries[order[rows]].transpose(0, 2, 1).reshape(-1, 3)
        wild = indexer.fill(centroids[rows].reshape(-1, 4), values, tiers[order[rows]].repeat(size))
        report_wild(report, "sh", "harmonics", wild)

    map_blocks(quantize, used, size=4096)
    words = np.empty(used, "<u4")
    words[order] = np.arange(used) | 0xFF << 24

    def renumber(rows: slice) -> None:
        texels[rows] = words.take(texels[rows])

    map_blocks(renumber, len(texels), size=NARROW_ROWS)
    return Harmonics(count, indexer.codebook, centroids.reshape(height, -1, 4), label_image)


@kernel(reads("u4", 1), writes("i8", 1))
def _find_first_uses(labels: NDArray[np.uint32], firsts: NDArray[np.int64]) -> None:
    for place in range(len(labels) - 1, -1, -1):
        firsts[labels[place]] = place
