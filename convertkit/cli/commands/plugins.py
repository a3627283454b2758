"""List the installed plugins, and any that failed."""

import argparse
from dataclasses import asdict

from convertkit.cli import display
from convertkit.plugin.registry import Registry, installed


def add_arguments(parser: argparse.ArgumentParser, registry: Registry) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    plugins = installed().plugins
    if arguments.json:
        print(display.as_json([asdict(each) | {"built_in": each.built_in} for each in plugins]))
        return 0
    rows = [("PLUGIN", "FROM", "PROVIDES")]
    for plugin in plugins:
        origin = "built in" if plugin.built_in else plugin.module
        lines = [", ".join(plugin.provides)] if plugin.provides else []
        lines += [f"PROBLEM: {problem}" for problem in plugin.problems]
        rows += [(plugin.name, origin, line) for line in lines]
    print(display.table(rows))
    return 0
