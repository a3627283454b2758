"""The command line: the only code that prints or exits."""

from convertkit.cli.app import main
from convertkit.cli.process import run

__all__ = ["main", "run"]
