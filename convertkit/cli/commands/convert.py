"""Convert a file to another format (the default command).

IN is a file, a URL, a SOG or COLMAP folder, or a folder or quoted glob of frames.
OUT is a file, a folder, or a pattern for frames such as out/frame_%04d.ply.
Either may be - for standard input or output.
For the edits, see `convertkit help edits`.
"""

import argparse
import glob
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import convertkit
from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.cli.progress import showing_progress
from convertkit.errors import ConvertkitError, UsageError
from convertkit.plugin.registry import Registry

_FAILURE_START = b'{\n  "error":'
_REPORT_STARTS = (b'{\n  "input":', _FAILURE_START)


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.usage = "convertkit [convert] IN OUT [options] [edits]"
    parser.add_argument("paths", nargs="*", type=flags.path, metavar="PATH", help=argparse.SUPPRESS)
    parser.add_argument(
        "--also",
        action="append",
        default=[],
        type=flags.path,
        metavar="OUT",
        help="write this output too, from the same read and edits; all are written, or none",
    )
    parser.add_argument(
        "--report", type=flags.path, metavar="FILE", help="also write the report there, as JSON"
    )
    parser.add_argument("--merge", action="store_true", help="join several inputs into one scene")
    flags.add_display_flags(parser)
    flags.add_conversion_flags(parser, registry)


def run(arguments: argparse.Namespace) -> int:
    from convertkit.pipeline.inputs import Edited
    from convertkit.storage.opening import open_output

    if len(arguments.paths) < 2:
        raise UsageError(
            "give an input and an output, as in: convertkit in.ply out.sog (or --help)"
        )
    *sources, target = arguments.paths
    own_edits, shared_edits = _edits_by_input(arguments, len(sources))
    if sys.platform == "win32" and arguments.merge and len(sources) == 1:
        # Windows' shells do not expand globs, and one input alone leaves nothing to merge.
        sources = sorted(glob.glob(sources[0])) or sources  # noqa: PTH207
        own_edits *= len(sources)
    if len(sources) > 1 and not arguments.merge:
        raise UsageError(
            f"there are {len(sources)} inputs; add --merge to join them into one scene, "
            "quote a glob to read it as frames, or use `convertkit batch`"
        )
    if len(sources) > 1 and arguments.repeated:
        raise flags.given_twice(arguments.repeated[0], "all the inputs")
    if target == "-" and arguments.json:
        raise UsageError("the output and --json cannot share standard output; use --report FILE")
    if "-" in arguments.also:
        raise UsageError("--also needs a path; only the first output can be standard output")
    inputs = [
        Edited(sys.stdin.buffer if source == "-" else source, edits)
        for source, edits in zip(sources, own_edits, strict=True)
    ]
    keywords = flags.conversion_keywords(arguments)
    keywords["edits"] = shared_edits
    quiet = arguments.quiet or target == "-"
    with ExitStack() as stack:
        if arguments.report:
            _protect_from_report(arguments.report, sources, [target, *arguments.also])
            # The report of a failure must not stand in the way of the corrected command.
            force = arguments.force or _head(Path(arguments.report)).startswith(_FAILURE_START)
            # Opened first, so that a report that cannot be written stops the job before it starts.
            report_file = stack.enter_context(open_output(arguments.report, force=force))
        try:
            report = convertkit.convert(
                inputs,
                sys.stdout.buffer if target == "-" else target,
                also=arguments.also,
                threads=arguments.threads,
                progress=stack.enter_context(showing_progress(arguments.quiet)),
                **keywords,
            )
        except ConvertkitError as error:
            if arguments.report:
                report_file.deliver(_as_file(display.failure(error)))
            raise
        if arguments.report:
            written = [name for each in (report, *report.also) for name in each.output["files"]]
            _protect_from_report(arguments.report, [], written)
            report_file.deliver(_as_file(report.as_dict()))
    for each in (report, *report.also):
        display.print_warnings(each, losses_too=quiet)
    if arguments.json:
        print(display.as_json(report.as_dict()))
    elif not quiet:
        for each in (report, *report.also):
            display.print_summary(each)
    return 0


def _edits_by_input(arguments: argparse.Namespace, count: int) -> tuple[list[list[Any]], list[Any]]:
    """The edits of each of `count` inputs, which follow its name, and the edits for them all."""
    own: list[list[Any]] = [[] for _ in range(count)]
    shared: list[Any] = []
    for edit, paths in zip(arguments.edits, arguments.paths_before_edit, strict=True):
        is_own = count > 1 and 1 <= paths <= count
        (own[paths - 1] if is_own else shared).append(edit)
    if any(own) and 0 in arguments.paths_before_edit:
        raise UsageError(
            "an edit comes before the first input; put it after the input that it is for, "
            "or after the output if it is for all of them"
        )
    return own, shared


def _as_file(result: dict[str, Any]) -> bytes:
    return (display.as_json(result) + "\n").encode()


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # Reading from a pipe or a terminal would wait.
            with path.open("rb") as file:
                return file.read(32)
    return b""


def _protect_from_report(report: str, sources: list[str], outputs: list[str]) -> None:
    """Refuse a report that would replace an input or an output, or a file that is part of one."""
    place, inputs = Path(report).resolve(), [Path(each).resolve() for each in sources]
    clashes = place in (*inputs, *(Path(each).resolve() for each in outputs))
    if place.is_file() and not clashes:
        is_old_report = _head(place).startswith(_REPORT_STARTS)
        # An index, such as meta.json, stands for its whole folder.
        folders = [each.parent if each.suffix.lower() == ".json" else each for each in inputs]
        is_part = any(map(place.is_relative_to, folders)) and not is_old_report
        clashes = is_part or any(place in each.parents for each in inputs)  # an archive
    if clashes:
        raise UsageError("--report names the input or the output; give it its own file")
