"""Say what a file is and holds, from its header alone."""

import argparse
from typing import Any

import convertkit
from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.plugin.registry import Registry

_COORDINATES = ("place", "origin", "crs_offset")
"""These are given in full, since six digits of a longitude can be 26 m off."""


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--stats", action="store_true", help="read the data too: bounds and more")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    flags.add_input_flags(parser)
    flags.add_options(parser, registry)


def run(arguments: argparse.Namespace) -> int:
    facts = convertkit.info(
        arguments.file,
        arguments.source_format,
        stats=arguments.stats,
        limits=flags.limits(arguments),
        **flags.given_options(arguments),
    )
    if arguments.json:
        print(display.as_json(facts))
    else:
        facts |= facts.pop("stats", {})
        rows = [
            (name.replace("_", " "), _exact(value) if name in _COORDINATES else _text(value))
            for name, value in facts.items()
        ]
        print(display.table([row for row in rows if row[1]]))
    return 0


def _exact(numbers: list[float] | None) -> str:
    return ", ".join(f"{number:.15g}" for number in numbers or ())


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e4 else f"{value:.4f}"
    if isinstance(value, dict):
        return ", ".join(f"{name} {_text(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ("; " if any(isinstance(item, str) for item in value) else ", ").join(
            map(_text, value)
        )
    return "" if value is None else str(value)
