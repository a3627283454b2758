"""Validate a file against its format's spec.

Each fault is named with its repair.
The exit status is 1 if there is an error, and 0 if there are only warnings.
"""

import argparse
from dataclasses import asdict

import convertkit
from convertkit.cli import arguments as flags
from convertkit.cli import display
from convertkit.plugin.registry import Registry
from convertkit.storage.names import without_secrets


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--for", dest="preset", metavar="TARGET", help="also check that this program can use it"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    flags.add_input_flags(parser)
    flags.add_options(parser, registry)


def run(arguments: argparse.Namespace) -> int:
    faults = convertkit.check(
        arguments.file,
        arguments.source_format,
        preset=arguments.preset,
        limits=flags.limits(arguments),
        **flags.given_options(arguments),
    )
    valid = not any(fault.severity == "error" for fault in faults)
    if arguments.json:
        print(display.as_json({"valid": valid, "faults": [asdict(fault) for fault in faults]}))
    else:
        lines = [f"{without_secrets(arguments.file)}: {'valid' if valid else 'not valid'}"]
        lines += [
            f"  {each.severity}: {each.message}\n    repair: {each.repair}" for each in faults
        ]
        print(display.printable("\n".join(lines)))
    return 0 if valid else 1
