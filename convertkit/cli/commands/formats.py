"""List the formats that can be read and written."""

import argparse
from dataclasses import asdict
from typing import Any

from convertkit.cli import display
from convertkit.plugin import Capabilities, Format
from convertkit.plugin.guard import holdings
from convertkit.plugin.registry import Registry, installed


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="FORMAT", help="list only this format, with any terms of its use"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def describe(format: Format) -> dict[str, Any]:
    defaults = {option.name: option.default for option in format.options}
    holds = holdings(format, defaults)
    # A camera format that has only the default record has not said what it holds.
    unsaid = format.kind == "cameras" and isinstance(holds, Capabilities)
    keys = [format.option_key(option) for option in format.options]
    return {
        "name": format.name,
        "summary": format.summary,
        "kind": format.kind,
        "patterns": list(format.patterns),
        "read": bool(format.reader),
        "write": bool(format.writer),
        "extra": format.extra,
        "notice": format.notice,
        "holds": {} if unsaid else asdict(holds),
        "options": ["--" + key.replace("_", "-") for key in keys],
    }


def run(arguments: argparse.Namespace) -> int:
    registry = installed()
    listed = [registry.format(arguments.name)] if arguments.name else registry.formats.values()
    formats = [describe(format) for format in listed]
    if arguments.json:
        print(display.as_json(formats))
        return 0
    rows = [
        (
            each["name"],
            each["kind"],
            " ".join(verb for verb in ("read", "write") if each[verb]),
            " ".join(each["patterns"]),
            each["summary"] + (f" (extra: {each['extra']})" if each["extra"] else ""),
        )
        for each in formats
    ]
    print(display.table([("FORMAT", "KIND", "CAN", "NAMES", ""), *rows]))
    if arguments.name and (notice := formats[0]["notice"].strip()):
        print(f"\n{notice}")
    return 0
