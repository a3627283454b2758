"""Undoes the turning, centring and scaling that nerfstudio applies before it trains."""

from convertkit import CloudSequence, GaussianCloud, InputError
from convertkit.codecs import camera_values as values
from convertkit.codecs.typed_json import checked
from convertkit.maths import Similarity
from convertkit.model import change_coordinates
from convertkit.plugin import Context


def undo(
    model: GaussianCloud | CloudSequence, location: str, context: Context
) -> GaussianCloud | CloudSequence:
    back = _dataparser_transform(location, context).inverse()
    return change_coordinates(model, back, context.report)


def _dataparser_transform(location: str, context: Context) -> Similarity:
    """X′ = scale · (transform · X)"""
    source = context.open(location)
    if source.is_folder:
        source = source.child("dataparser_transforms.json")
    try:
        document = checked(source.json(context.limits), dict, "the file")
        if "transform" not in document:
            raise InputError(
                "has no 'transform'; give the dataparser_transforms.json that lies "
                "beside the config.yml of the training run"
            )
        with values.located("transform"):
            motion = Similarity.from_matrix(values.matrix(document["transform"], "transform", 4))
        return motion.then(Similarity(scale=values.positive(document.get("scale"), "scale")))
    except InputError as error:
        error.file = source.name
        raise
