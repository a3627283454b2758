"""The process that `ahead` starts. It compiles the kernels of some modules into the cache."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module

from convertkit.runtime.native.fingerprint import source_length
from convertkit.runtime.native.functions import Kernel
from convertkit.runtime.native.targets import this_cpu


def compile_kernels(skipped: str, modules: Sequence[str]) -> None:
    members = (member for name in modules for member in vars(import_module(name)).values())
    kernels = dict.fromkeys(each for each in members if isinstance(each, Kernel))
    # The longest go first. They save the job most, and it gets through the short ones by itself.
    for kernel in sorted(kernels, key=source_length, reverse=True):
        if kernel.__name__ != skipped:
            kernel.machine_code([this_cpu(kernel.wide)])


def _end_with_the_job() -> None:
    """The job holds the other end of stdin, which closes however the job ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)  # This is a guess, so it gets only the time that nothing else wants.
    gc.set_threshold(200_000)  # numba keeps most of its objects, so collecting often is wasted.
    threading.Thread(target=_end_with_the_job, daemon=True).start()
    compile_kernels(sys.argv[1], sys.argv[2:])
