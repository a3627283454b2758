"""Keeps machine code in files: those that came with the wheel, and a cache for the rest."""

import os
import threading
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from convertkit.runtime.native.targets import SYSTEM

SHIPPED = Path(__file__).with_name("compiled")
NO_CACHE = "no folder can hold compiled code; set NUMBA_CACHE_DIR to one that can"


class MachineCode(NamedTuple):
    result: str
    """The `struct` format of what the kernel returns. A leading space marks it as a tuple."""
    object_file: bytes
    """Empty for a kernel that was found to need numba's run-time library."""


def file_name(name: str, fingerprint: str, cpu: str) -> str:
    return f"{SYSTEM}-{cpu}/{name.strip('_<>')}-{fingerprint}.kernel"


def names_in(folder: Path, cpu: str) -> list[str]:
    """The names, as `find` takes them, of the kernels that a folder holds for a CPU."""
    paths = folder.glob(file_name("*", "*", cpu))
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def cache_folders() -> list[Path]:
    """In order of preference. NUMBA_CACHE_DIR names the only one, as it does for numba."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "convertkit")]
    folders = [Path(__file__).with_name("__pycache__")]
    with suppress(RuntimeError):  # A container's user may have no home.
        user = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
        folders.insert(0, Path(user or Path.home() / ".cache", "convertkit", "kernels"))
    return folders


def cache_folder() -> Path | None:
    """The folder that `cache` would save in, found without writing anything."""
    for folder in cache_folders():
        with suppress(OSError, StopIteration):
            nearest = next(each for each in (folder, *folder.parents) if each.exists())
            if nearest.is_dir() and os.access(nearest, os.W_OK):
                return folder
    return None


def find(name: str) -> MachineCode | None:
    for folder in [SHIPPED, *cache_folders()]:
        with suppress(OSError):
            data = (folder / name).read_bytes()
            # Running damaged machine code could crash, so such a file counts as missing.
            if data[4:] and data[:4] == _checksum(data[4:]):
                result, _, object_file = data[4:].partition(b"\n")
                return MachineCode(result.decode(), object_file)
    return None


def save(folder: Path, name: str, code: MachineCode) -> None:
    """Atomically, since the processes of a batch may all compile the same kernel."""
    body = code.result.encode() + b"\n" + code.object_file
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        draft.write_bytes(_checksum(body) + body)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cache(name: str, code: MachineCode) -> bool:
    """Save in the first cache folder that can be written, and say whether there was one."""
    for folder in cache_folders():
        with suppress(OSError):
            save(folder, name, code)
            return True
    return False


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "little")
