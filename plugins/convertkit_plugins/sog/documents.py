"""The JSON of meta.json, as typed records. Unknown keys are ignored."""

from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from msgspec import Meta, Struct, field

from convertkit import InputError
from convertkit.codecs.typed_json import checked

Record = TypeVar("Record")

_LARGEST = float(np.finfo(np.float32).max)
Number = Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]
Count = Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]
Triple = Annotated[list[Number], Meta(min_length=3)]
OneFile = Annotated[list[str], Meta(min_length=1)]
TwoFiles = Annotated[list[str], Meta(min_length=2)]
Codebook = Annotated[list[Number | None], Meta(min_length=1)]
FieldType = Literal["u8", "u16", "u24", "u32", "f16", "f32", "unorm8", "unorm16"]


class Index(Struct):
    """What a file of any version may say of the whole scene."""

    version: int | None = None
    model: str | None = None
    antialias: Any = None
    extras: Any = None
    comments: list[str] | None = None
    asset: Any = None

    @property
    def credit(self) -> str:
        credit = self.asset.get("copyright") if isinstance(self.asset, dict) else None
        return credit if isinstance(credit, str) else ""


class Image(Struct):
    files: OneFile


class Means(Struct):
    files: TwoFiles
    mins: Triple
    maxs: Triple


class Coded(Image):
    codebook: Codebook


class Harmonics(Struct):
    files: TwoFiles
    codebook: Codebook
    # The first writers of version 2 gave neither of these.
    bands: Annotated[int, Meta(ge=1, le=4)] | None = None
    count: Annotated[int, Meta(ge=0, le=1 << 24)] | None = None


class Scene(Struct):
    """meta.json from version 2 on."""

    count: Count
    means: Means
    scales: Coded
    quats: Image
    sh0: Coded
    harmonics: Harmonics | None = field(default=None, name="shN")
    opacity: Any = None


class BlindField(Struct):
    name: str
    type: FieldType
    range: Annotated[list[Number], Meta(min_length=2)] | None = None


class BlindImage(Image):
    fields: list[BlindField]


class SceneV3(Scene):
    blind: list[BlindImage] | None = None


class MeansV1(Means):
    shape: Annotated[list[Count], Meta(min_length=1)]


class ScalesV1(Image):
    mins: Triple
    maxs: Triple


class ColorsV1(Image):
    """Red, green, blue and the opacity logit."""

    mins: Annotated[list[Number], Meta(min_length=4)]
    maxs: Annotated[list[Number], Meta(min_length=4)]


class HarmonicsV1(Struct):
    files: TwoFiles
    mins: Number
    maxs: Number


class SceneV1(Struct):
    """Version 1 has a range for each channel in place of the codebooks."""

    means: MeansV1
    scales: ScalesV1
    quats: Image
    sh0: ColorsV1
    harmonics: HarmonicsV1 | None = field(default=None, name="shN")


def typed(value: Any, shape: type[Record], file: str) -> Record:
    """`value` as `shape`, or an error that names the file, the key and the cause."""
    try:
        return checked(value, shape)
    except InputError as error:
        raise InputError(f"in {file}, {error.message}") from error
