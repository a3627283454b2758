"""Print a completion script for a shell.

It has the flags of every installed plugin.
For bash, add to ~/.bashrc:  eval "$(convertkit completion bash)"
"""

import argparse

from convertkit.cli.parser import COMMANDS, Parser, add_command
from convertkit.plugin.registry import Registry


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"])


def run(arguments: argparse.Namespace) -> int:
    import shtab

    from convertkit.cli.helping import summary

    parser = Parser(prog="convertkit")
    commands = parser.add_subparsers(parser_class=Parser)
    _add_with_all_flags(parser, "convert")
    for name in COMMANDS:
        _add_with_all_flags(commands.add_parser(name, help=summary(name)), name)
    script = shtab.complete(parser, arguments.shell)
    # Where no flag or command fits, file names do.
    print(script.replace("complete -o filenames", "complete -o default -o filenames"))
    return 0


def _add_with_all_flags(parser: argparse.ArgumentParser, command: str) -> None:
    """shtab passes over the flags that `--help` leaves to `convertkit help`."""
    add_command(parser, command)
    for action in parser._actions:
        if action.option_strings and action.help == argparse.SUPPRESS:
            action.help = ""
