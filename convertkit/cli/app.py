"""Builds the parser and runs the chosen command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from convertkit import __version__
from convertkit.errors import ConvertkitError, UsageError
from convertkit.plugin.registry import installed

COMMANDS = (
    "convert",
    "info",
    "check",
    "compare",
    "view",
    "batch",
    "formats",
    "plugins",
    "completion",
)


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a plugin adds a flag.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # By itself argparse takes the value in `--translate -1,2,3` or `--up -y` for a flag.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|[xyzXYZ]$)")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def add_command(parser: argparse.ArgumentParser, name: str) -> None:
    module = import_module(f"convertkit.cli.commands.{name}")
    parser.description = module.__doc__
    module.add_arguments(parser, installed())
    parser.set_defaults(run=module.run)


def summary(name: str) -> str:
    return str(import_module(f"convertkit.cli.commands.{name}").__doc__).splitlines()[0]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = Parser(prog=f"convertkit {name}")
    else:
        name = "convert"
        listing = "".join(f"\n  {each:<12}{summary(each)}" for each in COMMANDS)
        parser = Parser(prog="convertkit", epilog=f"commands, each with its own --help:{listing}")
        parser.add_argument("--version", action="version", version=f"convertkit {__version__}")
    add_command(parser, name)
    try:
        arguments = parser.parse_intermixed_args(words)
        return int(arguments.run(arguments))
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except ConvertkitError as error:
        if os.environ.get("CONVERTKIT_DEBUG"):
            raise
        print(f"convertkit: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
