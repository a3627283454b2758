"""Opens a stage, and turns OpenUSD's complaints into our errors and notes."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pxr import Ar, Tf, Usd, UsdUtils

from convertkit import InputError, Report
from convertkit.plugin import Context, Source
from convertkit_plugins.usd.assets import FLATTEN, Assets, open_layer
from convertkit_plugins.usd.screening import CRATE, ZIP, screen

_TEXT = b"#usda "
_MOST_WARNINGS = 5


@contextmanager
def diagnosed(report: Report) -> Iterator[None]:
    """Raise OpenUSD's errors as `InputError`, and report the warnings that it would print."""
    delegate = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        try:
            yield
        except Tf.ErrorException as error:
            cause = getattr(error.args[0], "commentary", error.args[0])
            raise InputError(f"OpenUSD cannot read it: {_one_line(cause)}") from error
        for warning in delegate.TakeUncoalescedDiagnostics()[:_MOST_WARNINGS]:
            report.add("warning", "usd", f"OpenUSD says: {_one_line(warning.commentary)}")
    except UnicodeDecodeError as error:  # from a name in the file, or from a message quoting one
        raise InputError("OpenUSD cannot read it: it has text that is not UTF-8") from error
    finally:
        del delegate  # It takes the whole process's warnings for as long as it lives.


class OpenedStage:
    """A composed stage, together with the files that must outlive it."""

    def __init__(self, source: Source, context: Context) -> None:
        source.refuse_if_interrupted()
        self._source = source
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.container = _container(source)
        if self.container == "usda":
            context.limits.check("text_bytes", source.size)
        screen(source)
        path = source.local_path()
        path = path if self._opens_as_it_is(path) else self._copy_of_root()
        assets = Assets(path, source, context)
        layer, files = assets.root, assets.files
        if any(file.local_path() != path.parent / name for name, file in files.items()):
            # The files came from a URL or an archive, and OpenUSD needs them side by side.
            for name, file in files.items():
                shutil.copyfile(file.local_path(), self._scratch(name))
            if path == source.local_path():
                layer, _ = open_layer(str(path := self._copy_of_root()))
        self._files = files  # A downloaded copy lasts only as long as its source.
        self._vetted = {_identity(each) for each in [path, *map(path.parent.joinpath, files)]}
        self._checked: set[str] = set()
        self.stage = Usd.Stage.Open(layer)
        self.refuse_other_layers()
        if errors := self.stage.GetCompositionErrors():
            raise InputError(f"the stage is incomplete: {_one_line(errors[0])}")

    def refuse_other_layers(self) -> None:
        """In case OpenUSD has found a file by a rule that `Assets` does not know."""
        for layer in self.stage.GetUsedLayers(includeClipLayers=True):
            if (path := layer.realPath) and path not in self._checked:
                file = Path(Ar.SplitPackageRelativePathOuter(path)[0])
                if _identity(file) not in self._vetted:
                    raise InputError(
                        f"uses {file.name!r:.200} without naming it plainly; {FLATTEN}"
                    )
                self._checked.add(path)

    @property
    def _is_untidy(self) -> bool:
        """OpenUSD allows nothing before `#usda`, not even a BOM, and no lone CR as a line's end."""
        head = self._source.head
        return self.container == "usda" and not (head.startswith(_TEXT) and b"\n" in head)

    def _opens_as_it_is(self, path: Path) -> bool:
        """OpenUSD picks its parser by the file's suffix."""
        suffixes = [".usdz"] if self.container == "usdz" else [".usd", f".{self.container}"]
        return path.suffix in suffixes and not self._is_untidy

    def _copy_of_root(self) -> Path:
        copy = self._scratch(f".root.{self.container}")
        if self._is_untidy:
            copy.write_bytes(re.sub("\r\n?", "\n", self._source.text().lstrip()).encode())
        else:
            shutil.copyfile(self._source.local_path(), copy)
        return copy

    def _scratch(self, name: str) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        path = Path(self._folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _container(source: Source) -> str:
    for start, container in [(CRATE, "usdc"), (ZIP, "usdz")]:
        if source.head.startswith(start):
            return container
    if _TEXT not in source.head:
        raise InputError("is not USD: it does not start with #usda, PXR-USDC or a ZIP header")
    return "usda"


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:300]
