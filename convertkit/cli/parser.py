"""Builds the argument parser of each command."""

import argparse
import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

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


class _Given(NamedTuple):
    """A flag as it stands on the command line."""

    action: argparse.Action
    value: str
    paths: int
    """How many paths come before it."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a plugin adds a flag.
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )
        # By itself argparse takes the value in `--translate -1,2,3` or `--up -y` for a flag.
        self._negative_number_matcher = re.compile(r"-(\.?\d|inf|[xyzXYZ]$)")

    def parse_command_line(self, words: list[str]) -> argparse.Namespace:
        """The arguments, and what argparse forgets of their order.

        `paths_before_edit` has the number of paths that precede each edit, and `repeated` has the
        flags that hold one value but were given several.
        """
        words = list(self._with_values_filled_in(words))
        arguments, unknown = self.parse_known_intermixed_args(words)
        if unknown:
            self.error(self._unknown(unknown))
        given = list(self._given(words))
        arguments.paths_before_edit = [each.paths for each in given if each.action.dest == "edits"]
        arguments.repeated = _repeated(given)
        return arguments

    def _with_values_filled_in(self, words: list[str]) -> Iterator[str]:
        """A flag whose value may be left out must not take the file name that follows it."""
        for word, following in zip(words, [*words[1:], ""], strict=False):
            action = self._option_string_actions.get(word)
            is_bare = action and action.nargs == "?" and not _is_value(following, action)
            yield f"{word}={action.const}" if action and is_bare else word

    def _given(self, words: list[str]) -> Iterator[_Given]:
        paths, remaining = 0, iter(words)
        for word in remaining:
            if word == "--":
                return
            flag, has_value, value = word.partition("=")
            if action := self._option_string_actions.get(flag):
                if action.nargs != 0 and not has_value:
                    value = next(remaining, "")
                yield _Given(action, value, paths)
            elif not re.fullmatch("-[a-z]{2,}", word):  # short switches run together, as in -fq
                paths += 1

    def _unknown(self, words: list[str]) -> str:
        flag = next((word.partition("=")[0] for word in words if word.startswith("--")), None)
        if flag is None:
            return f"unrecognized arguments: {' '.join(words)}"
        return f"there is no flag {flag}{suggestion(flag, self._option_string_actions)}"

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _repeated(given: list[_Given]) -> list[str]:
    last = {each.action: each.value for each in given}
    flags = (
        action.option_strings[-1]
        for action, value, _ in given
        if value != last[action] and not isinstance(action.default, list)
    )
    return list(dict.fromkeys(flags))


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
