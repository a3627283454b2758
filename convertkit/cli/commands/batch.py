"""Convert many files at once, here or on a Dask cluster.

Each INPUT is a file, a folder or a quoted glob, as a path or a URL. Folders are mirrored
under --out. A file that fails is named and the rest go on; the exit status is then 1.
A rerun converts only what is missing or stale, and with --force everything.
--to takes a format's name, or one of its suffixes, such as gltf or png.
"""

import argparse
import sys
from collections.abc import Callable

from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.cli.progress import showing_progress
from convertkit.errors import UsageError
from convertkit.plugin.registry import Registry
from convertkit.report import Note

_PASSED_OVER_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.usage = "convertkit batch INPUT... --to FORMAT --out DIR [options] [edits]"
    add = parser.add_argument
    add("inputs", nargs="*", help=argparse.SUPPRESS)
    add("--out", type=flags.path, metavar="DIR", help="the folder or URL for the outputs")
    add(
        "--report",
        type=flags.path,
        metavar="FILE",
        help="write a line of JSON there for each input",
    )
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at tcp://HOST:PORT")
    flags.add_display_flags(parser)
    flags.add_conversion_flags(parser, registry)


def run(arguments: argparse.Namespace) -> int:
    from convertkit.api.batch import batch
    from convertkit.batching.report_file import as_line
    from convertkit.batching.tasks import BatchResult

    if not (arguments.inputs and arguments.target_format and arguments.out):
        raise UsageError(
            "give inputs, --to and --out, as in: convertkit batch scans --to sog --out web"
        )

    def show(result: BatchResult) -> None:
        if arguments.json:
            print(as_line(result), flush=True)
        if result.status == "failed":
            cause = str(result.error).removeprefix(f"{result.input}: ")
            line = display.printable(f"failed: {result.input}: {cause}")
            # Through the progress display, the line does not break up a bar.
            print(line, file=sys.stderr) if arguments.quiet else progress(line, 0, 0)

    with showing_progress(arguments.quiet) as progress:
        outcome = batch(
            arguments.inputs,
            arguments.out,
            scheduler=arguments.scheduler,
            report=arguments.report,
            on_result=show,
            threads=arguments.threads,
            progress=progress,
            **flags.conversion_keywords(arguments),
        )
    notes = outcome.notes
    for line in _lines(notes, lambda n: n.kind == "warning" or (arguments.quiet and n.is_loss)):
        print(line, file=sys.stderr)
    if not (arguments.json or arguments.quiet):
        print(f"{outcome} in {outcome.seconds:.1f} s")
        if outcome.bytes_written:
            print(f"  {display.size(outcome.bytes_read)} -> {display.size(outcome.bytes_written)}")
        for result in outcome.passed_over[:_PASSED_OVER_SHOWN]:
            print(display.printable(f"  passed over: {result.input}: {result.reason}"))
        if (more := len(outcome.passed_over) - _PASSED_OVER_SHOWN) > 0:
            print(f"  and {more:,} more passed over; --report lists them all")
        for line in _lines(notes, lambda note: note.kind != "warning"):
            print(f"  {line}")
    return 1 if outcome.failed else 0


def _lines(notes: dict[Note, int], wanted: Callable[[Note], bool]) -> list[str]:
    return [
        display.printable(f"{note}, in {inputs:,} input{'s' * (inputs > 1)}")
        for note, inputs in notes.items()
        if wanted(note)
    ]
