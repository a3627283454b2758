"""Builds the argument parser of each command."""

import argparse
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, NoReturn

from convertkit.errors import UsageError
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
    "help",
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

    def parse_command_line(self, words: list[str]) -> argparse.Namespace:
        """The arguments. `paths_before_edit` has the number of paths that precede each edit."""
        words = list(self._with_values_filled_in(words))
        arguments, unknown = self.parse_known_intermixed_args(words)
        if unknown:
            self.error(self._unknown(unknown))
        arguments.paths_before_edit = list(self._paths_before_edits(words))
        return arguments

    def _with_values_filled_in(self, words: list[str]) -> Iterator[str]:
        """A flag whose value may be left out must not take the file name that follows it."""
        for word, following in zip(words, [*words[1:], ""], strict=False):
            action = self._option_string_actions.get(word)
            is_bare = action and action.nargs == "?" and not _is_value(following, action)
            yield f"{word}={action.const}" if action and is_bare else word

    def _paths_before_edits(self, words: list[str]) -> Iterator[int]:
        paths, remaining = 0, iter(words)
        for word in remaining:
            if word == "--":
                return
            flag, has_value, _ = word.partition("=")
            if action := self._option_string_actions.get(flag):
                if action.dest == "edits":
                    yield paths
                if action.nargs != 0 and not has_value:
                    next(remaining, None)
            elif not re.fullmatch("-[a-z]{2,}", word):  # short switches run together, as in -fq
                paths += 1

    def _unknown(self, words: list[str]) -> str:
        flag = next((word.partition("=")[0] for word in words if word.startswith("--")), None)
        if flag is None:
            return f"unrecognized arguments: {' '.join(words)}"
        return f"there is no flag {flag}{suggestion(flag, self._option_string_actions)}"

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _is_value(word: str, action: argparse.Action) -> bool:
    """Whether it is one of the flag's choices, or numbers with commas between them."""
    try:
        [float(part) for part in word.split(",")]
    except ValueError:
        return word.lower() in str(action.metavar).split("|")
    return True


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers what `word` may have meant; empty if nothing is near."""
    import difflib

    names, part = list(known), word.lstrip("-")
    containing = [name for name in names if f"-{part}-" in f"-{name}-"]
    near = containing[:4] or difflib.get_close_matches(word, names, 1, cutoff=0.7)
    return f"; did you mean {' or '.join(near)}?" if near else ""


def add_command(parser: argparse.ArgumentParser, name: str) -> None:
    module = import_module(f"convertkit.cli.commands.{name}")
    parser.description = module.__doc__
    module.add_arguments(parser, installed())
    parser.set_defaults(run=module.run)
