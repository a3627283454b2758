"""Time convertkit beside the installed peers, as whole processes, in one run."""

import argparse
import pkgutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import suites
from benchmarks.bench import Bench


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(names))
    parser.add_argument("--input", type=Path, action="append", default=[], help="a PLY of your own")
    parser.add_argument("--scenes", type=Path, default=Path("scenes"), help="for derived scenes")
    parser.add_argument("--runs", type=int, default=3, help="the fastest of this many counts")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"no suite is called {unknown.pop()}")
    missed = []
    for name in arguments.suites or names:
        print(f"\n== {name}")
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(arguments.scenes, Path(scratch), arguments.runs, arguments.input)
            import_module(f"benchmarks.suites.{name}").run(bench)
        missed += bench.missed
    print(f"\n{len(missed)} targets missed")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
