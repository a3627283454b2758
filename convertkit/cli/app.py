"""Runs the chosen command, and turns its errors into an exit status."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from convertkit import __version__
from convertkit.cli import display
from convertkit.cli.parser import COMMANDS, Parser, add_command, suggestion
from convertkit.errors import ConvertkitError, UsageError
from convertkit.storage.names import without_secrets


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv`, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        return _run(["--help"] if words == ["help"] else words)
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except ConvertkitError as error:
        if os.environ.get("CONVERTKIT_DEBUG"):
            raise
        print(f"convertkit: error: {without_secrets(str(error))}", file=sys.stderr)
        if "--json" in words:
            # A batch prints one line of JSON for each input, so its error is one line too.
            print(display.as_json(display.failure(error), one_line=words[0] == "batch"))
        return 2 if isinstance(error, UsageError) else 1


def _run(words: list[str]) -> int:
    if words and words[0] in COMMANDS:
        name, *words = words
        add_command(parser := Parser(prog=f"convertkit {name}"), name)
    else:
        _refuse_misspelt_command(words)
        add_command(parser := _MainParser(prog="convertkit"), "convert")
        parser.add_argument(
            "--version", action=_Version, nargs=0, help="print the version, and how kernels are run"
        )
    arguments = parser.parse_command_line(words)
    return int(arguments.run(arguments))


class _Version(argparse.Action):
    """argparse's own action needs its text beforehand, and working that out imports numpy."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from convertkit.runtime.native.status import describe_kernels

        print(f"convertkit {__version__}\n{describe_kernels()}")
        parser.exit()


class _MainParser(Parser):
    def format_help(self) -> str:
        from convertkit.cli.helping import overview

        return overview(self)


def _refuse_misspelt_command(words: list[str]) -> None:
    first = words[0] if words else ""
    if first.isalpha() and not Path(first).exists() and (hint := suggestion(first, COMMANDS)):
        raise UsageError(f"there is no command or file called {first!r}{hint}")
