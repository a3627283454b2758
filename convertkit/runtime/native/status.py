"""Says where this installation's kernels come from, and how they are loaded."""

from importlib.metadata import version

from convertkit.runtime.native import loader, store
from convertkit.runtime.native.targets import SYSTEM, this_cpu


def describe_kernels() -> str:
    """The lines that `convertkit --version` shows. Nothing is compiled or written for them."""
    cpu = this_cpu()
    shipped = store.names_in(store.SHIPPED, cpu)
    if shipped:
        origin = f"{len(shipped)} came compiled with the install"
    else:
        origin = f"compiled at first use by numba {version('numba')}"
    folder = store.cache_folder()
    cached = store.names_in(folder, cpu) if folder else []
    return "\n".join(
        [
            f"kernels: {origin}, for {SYSTEM} ({cpu})",
            f"kernel cache: {len(cached)} in {folder}"
            if folder
            else f"kernel cache: {store.NO_CACHE}",
            f"kernel loader: {_loader_in_use([*shipped, *cached])}",
        ]
    )


def _loader_in_use(names: list[str]) -> str:
    """Load one of these kernels, if there is any, since a system can forbid that."""
    codes = (code for name in names if (code := store.find(name)) and code.object_file)
    if code := next(codes, None):
        try:
            loader.load(code.object_file)
        except OSError as error:
            return f"numba, on every run, because {error.strerror or error}"
    return "built-in (ELF)" if loader.LOADS_ELF else "LLVM"
