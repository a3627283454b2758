"""Measure a scene against another, or against photos, in PSNR and SSIM.

The two may be in any formats and splat orders, or be sequences of one length. If B is a capture,
A is drawn from its cameras and compared with each photo. Two captures are compared by the poses
and lenses of their images, and by pictures of their frustums and points.
The exit status is 1 if the PSNR of any frame is below --min-psnr.
"""

from __future__ import annotations

import argparse
import math
import sys
from typing import TYPE_CHECKING

import convertkit
from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.cli.progress import showing_progress
from convertkit.errors import UsageError
from convertkit.plugin.devices import DEVICE
from convertkit.plugin.registry import Registry

if TYPE_CHECKING:
    from convertkit.comparison import Comparison


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    add = parser.add_argument
    add("a", metavar="A", help="the reference, which decides the views")
    add("b", metavar="B", help="the scene to measure, or a capture with photos")
    add("--min-psnr", type=float, metavar="DB", help="fail below this many decibels")
    add(
        "--picture",
        type=flags.path,
        metavar="FILE",
        help="write the view that differs most, with a difference map",
    )
    add("-f", "--force", action="store_true", help="replace an existing picture")
    add("--frame", type=int, metavar="N", help="take one frame of each sequence, from 0")
    flags.add_display_flags(parser)
    flags.add_input_flags(parser)
    add("--b-from", metavar="FORMAT", help="B's format, where --from does not suit both")
    flags.add_options(parser, registry, DEVICE)


def run(arguments: argparse.Namespace) -> int:
    least = arguments.min_psnr
    if least is not None and not math.isfinite(least):
        raise UsageError(f"--min-psnr {least}: expected a finite number")
    with showing_progress(arguments.quiet) as progress:
        comparison = convertkit.compare(
            arguments.a,
            arguments.b,
            a_format=arguments.source_format,
            b_format=arguments.b_from or arguments.source_format,
            frame=arguments.frame,
            picture=arguments.picture,
            force=arguments.force,
            limits=flags.limits(arguments),
            threads=arguments.threads,
            progress=progress,
            **flags.given_options(arguments),
        )
    if arguments.json:
        print(display.as_json(comparison.as_dict()))
    elif not arguments.quiet:
        _print_summary(comparison)
    if least is not None and min(comparison.frame_psnr) < least:
        print(f"convertkit: {_lowest(comparison)} is below --min-psnr {least:g}", file=sys.stderr)
        return 1
    return 0


def _print_summary(comparison: Comparison) -> None:
    for label, facts in (("A", comparison.a), ("B", comparison.b)):
        print(display.printable(f"{label}: {facts['name']}: {display.contents(facts)}"))
    if "paired" in comparison.b:
        print(f"  {comparison.b['paired']:,} images have the same name in both")
    width = max(map(len, comparison.images), default=0)
    for name, image in comparison.images.items():
        print(display.printable(f"  {name:{width}}  {image['psnr']:6.2f} dB  {image['ssim']:.5f}"))
    print(f"  PSNR {comparison.psnr:.2f} dB, SSIM {comparison.ssim:.5f}, {comparison.views} views")
    print(display.printable(f"  seen from {comparison.seen_from}"))
    for note in comparison.notes:
        print(display.printable(f"  {note}"))
    if len(comparison.frame_psnr) > 1:
        print(f"  lowest: {_lowest(comparison)}")
    if comparison.errors:
        print(display.errors_table(comparison.errors))


def _lowest(comparison: Comparison) -> str:
    lowest = min(figures := comparison.frame_psnr)
    where = f" in frame {figures.index(lowest)}" if len(figures) > 1 else ""
    return f"{lowest:.2f} dB{where}"
