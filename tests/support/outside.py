"""Where the tests and benchmarks find what is not part of the project."""

import importlib.util
import shutil
import sysconfig
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
NODE_MODULES = ROOT / "tests" / "peers" / "node_modules"


def splat_transform_command():
    """The start of its command line, or None if it is not installed."""
    program = NODE_MODULES / ".bin" / "splat-transform"
    return [str(program), "-w", "-q"] if program.exists() and shutil.which("node") else None


def splat4d_program():
    """The reference encoder of .splat4d, or None if it is not installed."""
    return shutil.which("splat4d", path=sysconfig.get_path("scripts"))


@cache
def shared_tool(name):
    spec = importlib.util.spec_from_file_location(name, SHARED / "tools" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
