"""The XMP files that RealityScan writes beside the photos."""

from xml.etree.ElementTree import Element

import numpy as np

from convertkit import InputError, UnsupportedError
from convertkit.codecs import camera_values as values
from convertkit.codecs.xml_text import parse_xml
from convertkit.plugin import Context, Source
from convertkit_plugins.realityscan.calibration import COEFFICIENTS, Calibration
from convertkit_plugins.realityscan.files import NAMESPACE

_MODELS = ("perspective", "division", "brown3", "brown4", "brown3t2", "brown4t2")


def read_sidecars(files: list[Source], context: Context) -> list[Calibration]:
    components: dict[str | None, list[Calibration]] = {}
    for file in files:
        fields = _fields(parse_xml(file, context.limits))
        if not fields.keys() >= {"Rotation", "Position"}:
            context.report.add("dropped", "images", "XMP files that hold no camera pose", 1)
            continue
        photos = components.setdefault(fields.get("ComponentId"), [])
        try:
            photos.append(_photo(file.basename[: -len(".xmp")] or "photo", fields))
        except (InputError, UnsupportedError) as error:
            error.file = file.name
            raise
    # Each component has a world of its own, so their poses do not fit together.
    *others, largest = sorted(components.values(), key=len) or [[]]
    message = "photos of components that were aligned apart from the largest; export each by itself"
    context.report.add("dropped", "images", message, sum(map(len, others)))
    return largest


def _fields(root: Element) -> dict[str, str]:
    """RealityScan's own properties, which XMP allows as attributes or as elements."""
    pairs = (pair for each in root.iter() for pair in (*each.items(), (each.tag, each.text or "")))
    return {key.partition("}")[2]: text for key, text in pairs if key.startswith("{" + NAMESPACE)}


def _photo(name: str, fields: dict[str, str]) -> Calibration:
    def numbers(key: str, count: int) -> list[float]:
        return values.numbers(fields.get(key, "0 " * count).split(), f"xcr:{key}", count)

    if (model := fields.get("DistortionModel", "brown3").strip().lower()) not in _MODELS:
        raise UnsupportedError(
            f"xcr:DistortionModel is {model!r:.60}; only {', '.join(_MODELS)} can be read"
        )
    to_camera = np.reshape(numbers("Rotation", 9), (3, 3))
    values.check_rotations(to_camera[None], ["xcr:Rotation"])
    coefficients = numbers("DistortionCoeficients", len(COEFFICIENTS))  # so spelt in the files
    return Calibration(
        name=name,
        axes=to_camera.T,
        center=numbers("Position", 3),
        focal=values.positive(fields.get("FocalLength35mm"), "xcr:FocalLength35mm"),
        offset=(numbers("PrincipalPointU", 1)[0], numbers("PrincipalPointV", 1)[0]),
        coefficients=[0.0] * len(COEFFICIENTS) if model == "perspective" else coefficients,
        is_division=model == "division",
        aspect=values.positive(fields.get("AspectRatio", 1), "xcr:AspectRatio"),
        skew=numbers("Skew", 1)[0],
    )
