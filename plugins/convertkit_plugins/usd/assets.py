"""Finds and vets every file that OpenUSD would open for a stage, before it opens any.

Left to itself, OpenUSD follows absolute paths and links, searches the working folder, and treats a
missing value clip as empty.
"""

import math
import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from pxr import Ar, Sdf

from convertkit import InputError
from convertkit.plugin import Context, Source
from convertkit_plugins.usd.screening import screen

FLATTEN = "flatten the stage first, as `usdcat --flatten` does"
_FRAME_NUMBER = re.compile(r"#+(\.#+)?")
_TEMPLATE_RANGE = ("templateStartTime", "templateEndTime", "templateStride")


class _Layer(NamedTuple):
    layer: Sdf.Layer
    folder: str | None
    """Where it lies, from the input's folder; None inside a package."""
    paths: list[Sdf.Path]


class Assets:
    """Sublayers, references, payloads and value clips, in files and in packages."""

    def __init__(self, root: Path, source: Source, context: Context) -> None:
        self._source, self._context = source, context
        self.files: dict[str, Source] = {}
        """Those beside the input, by their paths from its folder."""
        self._layers: dict[str, _Layer] = {}
        self.root = (first := self._opened(str(root), "")).layer
        pending, seen = [first], {self.root.identifier}
        while pending:
            holder = pending.pop()
            for asset in filter(None, holder.layer.GetCompositionAssetDependencies()):
                if (found := self._required(asset, holder, "layer")).layer.identifier not in seen:
                    seen.add(found.layer.identifier)
                    pending.append(found)
            for clips in _clip_sets(holder):
                self._vet_clips(clips, holder)

    def _vet_clips(self, clips: dict[str, Any], holder: _Layer) -> None:
        listed = clips.get("assetPaths")
        for asset in chain(
            listed if isinstance(listed, Sdf.AssetPathArray) else (),
            [clips.get("manifestAssetPath")],
        ):
            if isinstance(asset, Sdf.AssetPath) and asset.path:
                self._required(asset.path, holder, "value clip")
        if isinstance(template := clips.get("templateAssetPath"), str) and not listed:
            found = [self._find(each, holder) for each in self._expanded(template, clips)]
            if not any(found):
                raise InputError(f"the value clips {template!r:.200}, which it uses, are missing")
            message = f"value clips that {template!r:.200} names, but that are missing"
            self._context.report.add("dropped", "frames", message, found.count(None))

    def _expanded(self, template: str, clips: dict[str, Any]) -> Iterator[str]:
        """The names that a pattern such as "frame.###.usd" stands for."""
        folder, name = posixpath.split(template)
        digits, span = _FRAME_NUMBER.search(name), [clips.get(key) for key in _TEMPLATE_RANGE]
        start, end, stride = (each if isinstance(each, float | int) else math.nan for each in span)
        if not (digits and stride > 0 and 0 <= (steps := (end - start) / stride) < math.inf):
            raise InputError(
                f"the value clips {template!r:.200} need a # in their name, and a start, end and "
                f"stride in the same layer; if the stage is sound, {FLATTEN}"
            )
        self._context.limits.check("frames", count := int(steps + 1e-9) + 1)
        whole, _, fraction = digits[0].partition(".")
        for time in (round(start + index * stride, 9) for index in range(count)):
            number = f"{int(time):0{len(whole)}d}"
            if fraction:
                number += "." + f"{time:.{len(fraction)}f}".partition(".")[2]
            yield posixpath.join(folder, name[: digits.start()] + number + name[digits.end() :])

    def _required(self, asset: str, holder: _Layer, role: str) -> _Layer:
        if found := self._find(asset, holder):
            return found
        where = " from the package" if holder.folder is None else ""
        raise InputError(f"the {role} {asset!r:.200}, which it uses, is missing{where}")

    def _find(self, asset: str, holder: _Layer) -> _Layer | None:
        if Sdf.VariableExpression.IsExpression(asset) or ":SDF_FORMAT_ARGS:" in asset:
            raise InputError(f"the path {asset!r:.200} is worked out as it is used; {FLATTEN}")
        if holder.folder is None:
            return self._in_package(asset, holder.layer)
        # "a.usdz[b.usdc]" names a file inside the package a.usdz.
        outer, inner = Ar.SplitPackageRelativePathOuter(asset)
        name = outer if ":" in outer else posixpath.normpath(posixpath.join(holder.folder, outer))
        file = self.files.get(name) or self._source.sibling(name)
        if name not in self.files:
            if not file.exists() or file.is_folder:
                return None
            screen(file)
            self.files[name] = file
        path = Ar.JoinPackageRelativePath(str(file.local_path()), inner)
        return self._opened(path, posixpath.dirname(name))

    def _in_package(self, asset: str, layer: Sdf.Layer) -> _Layer | None:
        package, _ = Ar.SplitPackageRelativePathOuter(layer.identifier)
        path = Sdf.ComputeAssetPathRelativeToLayer(layer, asset)
        outer, inner = Ar.SplitPackageRelativePathOuter(path)
        if outer == package and inner and Ar.GetResolver().Resolve(path):
            return self._opened(path, None)
        if re.match(r"[/\\]|[\w+.-]+:", asset) or re.search(r"(^|\[)\.\./", inner):
            raise InputError(
                f"refers to {asset.rpartition('@')[2].partition('?')[0]!r:.200}, which is outside "
                "its own package; a .usdz may read only the files in it"
            )
        return None

    def _opened(self, path: str, folder: str | None) -> _Layer:
        if path not in self._layers:
            layer, paths = open_layer(path)
            is_packed = layer.GetFileFormat().IsPackage() or Ar.IsPackageRelativePath(path)
            self._layers[path] = _Layer(layer, None if is_packed else folder, paths)
        return self._layers[path]


def _clip_sets(holder: _Layer) -> Iterator[dict[str, Any]]:
    for path in holder.paths:
        if (prim := holder.layer.GetPrimAtPath(path)) and prim.HasInfo("clips"):
            yield from (each for each in prim.GetInfo("clips").values() if isinstance(each, dict))


def open_layer(path: str) -> tuple[Sdf.Layer, list[Sdf.Path]]:
    """A layer, with the paths of its prims and variants."""
    # OpenUSD shares open layers by path, so an earlier read may hold what the file used to be.
    if (layer := Sdf.Layer.Find(path)) and not layer.dirty:
        # Unforced, it goes by the modification time, which on Windows it knows only to a second.
        layer.Reload(force=True)
    if not (layer := Sdf.Layer.FindOrOpen(path)):
        raise InputError("OpenUSD cannot open it; the copy may be incomplete")
    # OpenUSD ends the whole process if it looks for references in a prim that is listed but absent.
    paths: list[Sdf.Path] = []
    layer.Traverse(Sdf.Path.absoluteRootPath, paths.append)
    paths = [each for each in paths if not each.ContainsPropertyElements()]
    if not all(map(layer.GetObjectAtPath, paths)):
        raise InputError("is damaged: it lists a prim that it does not hold")
    return layer, paths
