"""Puts the kernels' machine code into the wheel, and tags the wheel for the system that it is for.

Compiling every kernel takes a minute or two, so this hook is off unless HATCH_BUILD_HOOKS_ENABLE=1
is set. Without it the wheel is pure Python, and each kernel is compiled at its first use.
numba brings its own LLVM, so neither way needs a compiler.
"""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PRECOMPILE = [sys.executable, "-m", "convertkit.runtime.native.precompile"]


def platform_tag() -> str:
    """The systems that can run code compiled here. It calls the C library, and never Python."""
    machine = platform.machine()
    if sys.platform == "darwin":
        # sysconfig may say universal2, but the kernels are for this processor alone.
        return f"macosx_{platform.mac_ver()[0].partition('.')[0]}_0_{machine}"
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        # Kernels find functions such as `expf` by name, so the builder's glibc sets no minimum.
        return f"manylinux_2_28_{machine}"
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        paths = [self.root, str(Path(self.root, "plugins")), *sys.path]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        command = [*_PRECOMPILE, self._folder.name, "convertkit", "convertkit_plugins"]
        subprocess.run(command, env=environment, check=True)
        build_data["force_include"][self._folder.name] = "convertkit/runtime/native/compiled"
        build_data["tag"] = f"py3-none-{platform_tag()}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
