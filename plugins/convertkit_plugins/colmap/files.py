"""Finds the files of a model. This imports no numpy, because the format's record needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from convertkit import InputError
from convertkit.plugin import Source

REQUIRED = ("cameras", "images", "points3D")
STEMS = (*REQUIRED, "rigs", "frames")
SUFFIXES = (".bin", ".txt")
"""In COLMAP's order of preference."""

_MOST_MODELS = 100  # A server may answer every request with a page.
_PLACES = ("", "sparse/0/", "0/", "sparse/", "colmap/sparse/0/")


@dataclass(eq=False, repr=False)
class ModelFiles:
    folder: Source
    place: str
    """The path from `folder` to the files, with a closing slash unless it is empty."""
    suffix: str

    @property
    def is_text(self) -> bool:
        return self.suffix == ".txt"

    def __getitem__(self, stem: str) -> Source:
        name = stem + self.suffix
        if (file := self.folder.child(self.place + name)).exists():
            return file
        # points3d.bin passes for points3D.bin on the disks of Windows and macOS.
        alike = [each for each in self._names if each.lower() == name.lower()]
        return self.folder.child(self.place + alike[0]) if len(alike) == 1 else file

    @cached_property
    def _names(self) -> list[str]:
        try:
            return (self.folder.child(self.place) if self.place else self.folder).names()
        except InputError:
            return []

    @property
    def workspace(self) -> Source:
        """The folder that holds `sparse`, and so `images`; for a flat model, its own folder."""
        if self.place.startswith("colmap/"):
            return self.folder
        folder = self.folder if self.place.startswith("sparse") else self._above_sparse()
        # nerfstudio keeps the solver's files in colmap/, and the photos beside that.
        is_inner = folder.basename == "colmap" and not folder.child("images").exists()
        return folder.parent if is_inner and folder.parent.child("images").exists() else folder

    def _above_sparse(self) -> Source:
        folder = self.folder
        if folder.basename.isdecimal() and folder.parent.basename == "sparse":
            folder = folder.parent
        return folder.parent if folder.basename == "sparse" else folder

    def other_models(self) -> "Iterator[ModelFiles]":
        """Those in sparse/1 and on, which COLMAP writes when it cannot join all the photos."""
        for number in range(1, _MOST_MODELS) if self.place.endswith("0/") else ():
            place = f"{self.place.removesuffix('0/')}{number}/"
            choices = (ModelFiles(self.folder, place, suffix) for suffix in SUFFIXES)
            if (other := next((each for each in choices if not each.missing()), None)) is None:
                return
            yield other

    def missing(self) -> list[str]:
        return [stem + self.suffix for stem in REQUIRED if not self[stem].exists()]


def _named_suffix(file: Source) -> str | None:
    names = {stem.lower() + suffix: suffix for stem in STEMS for suffix in SUFFIXES}
    return names.get(file.basename.lower())


def _most_complete(source: Source) -> ModelFiles | None:
    if not source.is_folder:
        suffix = _named_suffix(source)
        return ModelFiles(source.parent, "", suffix) if suffix else None
    partial = None
    for files in (ModelFiles(source, place, suffix) for place in _PLACES for suffix in SUFFIXES):
        missing = files.missing()
        if not missing:
            return files
        if len(missing) == 1:
            partial = partial or files
    return partial


def sniff(source: Source) -> int:
    """Scores 2, to win over a transforms.json in the same workspace, which holds less.

    But where the model lies in colmap/, the transforms.json is the dataset that was made from it.
    """
    if (files := _most_complete(source)) is None:
        return 0
    return (
        0 if files.place.startswith("colmap/") and source.child("transforms.json").exists() else 2
    )


def find_model(source: Source) -> ModelFiles:
    """From a workspace, its sparse/ or sparse/0, or any one file of the model."""
    if (files := _most_complete(source)) is None:
        raise InputError(
            "holds no COLMAP model: cameras, images and points3D, as .bin or .txt, "
            "are not there, nor in sparse/0, sparse or colmap/sparse/0"
        )
    if files["cameras"].exists():
        files["cameras"].refuse_if_interrupted()
    if missing := files.missing():
        names = " or ".join(files.place + name for name in missing)
        raise InputError(f"the model has no {names}; COLMAP needs all three files, even if empty")
    return files
