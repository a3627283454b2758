"""Explain a format's options, the edits, the view or a command."""

import argparse

from convertkit.plugin.registry import Registry, installed


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument(
        "topic", metavar="TOPIC", help="a format or a suffix, edits, view, place, or a command"
    )


def run(arguments: argparse.Namespace) -> int:
    from convertkit.cli.helping import topic_help

    print(topic_help(arguments.topic, installed()), end="")
    return 0
