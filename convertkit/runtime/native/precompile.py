"""Compiles every kernel of some packages ahead of time. The wheel's build hook runs this."""

import gc
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from convertkit.runtime.native import store
from convertkit.runtime.native.functions import Kernel
from convertkit.runtime.native.targets import SHIPPED_CPUS, WIDE_CPUS


def kernels_in(package: str) -> Iterator[Kernel]:
    root = Path(import_module(package).__path__[0])
    for path in sorted(root.rglob("*.py")):
        if b"\n@kernel(" in path.read_bytes():
            parts = path.relative_to(root).with_suffix("").parts
            members = vars(import_module(".".join([package, *parts]))).values()
            yield from (member for member in members if isinstance(member, Kernel))


def precompile(folder: Path, packages: Sequence[str]) -> None:
    for package in packages:
        for kernel in kernels_in(package):
            cpus = SHIPPED_CPUS + WIDE_CPUS if kernel.wide else SHIPPED_CPUS
            for name, code in kernel.machine_code(cpus).items():
                store.save(folder, name, code)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # numba keeps most of its objects, so collecting often is wasted.
    precompile(Path(sys.argv[1]), sys.argv[2:])
