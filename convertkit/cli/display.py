"""Results as people read them, and as JSON."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from convertkit.errors import ConvertkitError
from convertkit.plugin.registry import installed
from convertkit.report import Deviation, Report
from convertkit.storage.names import without_secrets


def as_json(value: Any, *, one_line: bool = False) -> str:
    return json.dumps(value, indent=None if one_line else 2, allow_nan=False)


def failure(error: ConvertkitError) -> dict[str, Any]:
    """What `--json` and `--report` give in place of a result."""
    message, file = without_secrets(error.message), error.file and without_secrets(error.file)
    return {"error": {"type": type(error).__name__, "message": message, "file": file}}


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.0f} {unit}" if unit == "bytes" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def printable(text: str) -> str:
    """Text from a file, without the control characters that a terminal would act on."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def table(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return printable("\n".join(indent + line for line in lines))


def errors_table(errors: Mapping[str, Deviation]) -> str:
    rows = [(name, f"{e.worst:.3g}", f"{e.rms:.3g}", e.unit) for name, e in errors.items()]
    return table([("error", "worst", "rms", ""), *rows], "  ")


def contents(facts: Mapping[str, Any]) -> str:
    if facts["kind"] == "cameras":
        return f"{facts.get('images', 0):,} images, {facts.get('points', 0):,} points"
    if facts["kind"] == "surface":
        return f"a surface of {facts['triangles']:,} triangles"
    frames = f"{facts['frames']:,} frames of " if "frames" in facts else ""
    return f"{frames}{facts['count']:,} splats, SH {facts['sh_degree']}"


def print_warnings(report: Report, *, losses_too: bool) -> None:
    for note in report.notes:
        if note.kind == "warning" or (losses_too and note.is_loss):
            print(printable(str(note)), file=sys.stderr)


def print_summary(report: Report) -> None:
    before, after, ratio = report.input, report.output, report.ratio
    # A picture is no copy of the scene, so its size and what it leaves out say nothing.
    is_copy = bool(installed().format(after["format"]).reader)
    change = ""
    if ratio and is_copy:
        change = f" ({ratio:.1f}× smaller)" if ratio > 1 else f" ({1 / ratio:.1f}× larger)"
        change = "" if "(1.0×" in change else change
    print(printable(f"{before['name']} -> {after['name']}: {contents(after)}"))
    print(f"  {size(before['bytes'])} -> {size(after['bytes'])}{change} in {report.seconds:.2f} s")
    if is_copy and not report.losses:
        print("  nothing dropped or clamped")
    for note in report.notes:
        if note.kind != "warning":
            print(printable(f"  {note}"))
    if report.errors:
        print(errors_table(report.errors))
