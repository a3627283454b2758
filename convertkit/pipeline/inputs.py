"""The inputs of one conversion, as one model."""

from dataclasses import dataclass
from typing import Any

from convertkit.errors import UnsupportedError, UsageError
from convertkit.model import CameraSet, CloudSequence, GaussianCloud, Model
from convertkit.model.merge import merge_clouds
from convertkit.pipeline.bridges import pick_frame
from convertkit.pipeline.detect import input_format
from convertkit.pipeline.job import Job
from convertkit.pipeline.reading import inspect, read_model
from convertkit.plugin import Source


@dataclass(frozen=True)
class Inputs:
    sources: list[Source]
    format: str | None
    frame: int | None

    def __post_init__(self) -> None:
        if not self.sources:
            raise UsageError("there is no input")

    def headers(self, job: Job) -> list[dict[str, Any]]:
        """What each input's header tells. `extra_columns` is absent where that is not known."""
        found = []
        for source in self.sources:
            format = input_format(source, job.registry, self.format)
            facts = inspect(source, self.format, job.unreported()) if format.inspector else {}
            holds = format.capabilities(job.for_format(format).options)
            if format.kind == "cloud" and not holds.extra_columns:
                facts.setdefault("extra_columns", [])
            found.append(facts)
        return found

    def read(self, job: Job) -> Model:
        """Read and merge the inputs, and describe them in the report."""
        models, formats = [], []
        for source in self.sources:
            model, format = read_model(source, self.format, job)
            # Among several inputs, a still scene goes with every frame of the others.
            if self.frame is not None and (model.kind != "cloud" or len(self.sources) == 1):
                model = pick_frame(model, self.frame)
            models.append(model)
            formats.append(format.name)
        model = models[0] if len(models) == 1 else _merged(models, job)
        job.report.input = {
            "name": " + ".join(source.name for source in self.sources),
            "format": " + ".join(dict.fromkeys(formats)),
            **model.describe(),
        }
        return model

    def bytes_read(self) -> int:
        return sum(sum(source.sizes_read.values()) for source in self.sources)


def _merged(models: list[Model], job: Job) -> Model:
    if any(isinstance(model, CameraSet) for model in models):
        raise UnsupportedError("--merge joins splats, and an input holds cameras")

    def frame(index: int, frame_job: Job) -> GaussianCloud:
        clouds = [pick_frame(model, 0 if model.kind == "cloud" else index) for model in models]
        job.limits.check("splats", sum(map(len, clouds)))
        return merge_clouds(clouds, frame_job.report)

    sequences = [model for model in models if isinstance(model, CloudSequence)]
    if not sequences:
        return frame(0, job)
    if len({(len(each), each.fps) for each in sequences}) > 1:
        shapes = ", ".join(f"{len(each)} frames at {each.fps:g} fps" for each in sequences)
        raise UnsupportedError(f"--merge needs sequences of one length and rate, not {shapes}")
    for_frame = job.once_per_frame()
    return CloudSequence(
        frame_count=len(sequences[0]),
        load=lambda index: frame(index, for_frame(index)),
        fps=sequences[0].fps,
    )
