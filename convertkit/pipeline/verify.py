"""Reads an output back before it is published, and measures it against what was written."""

from dataclasses import replace

from convertkit.errors import InputError, PluginError
from convertkit.model import CameraSet, CloudSequence, GaussianCloud, Model
from convertkit.model.deviations import Tally, tally_errors
from convertkit.pipeline.job import Job
from convertkit.pipeline.writing import Written
from convertkit.plugin import Format, Source
from convertkit.runtime import task


def read_back(source: Source, format: Format, job: Job) -> Model:
    unset = {format.option_key(option) for option in format.options if option.input_only}
    settings = {key: value for key, value in job.settings.items() if key not in unset}
    try:
        return replace(job.unreported(), settings=settings).read(source, format.name)
    except InputError as error:
        message = f"the {format.name} writer's output cannot be read back: {error.message}"
        raise PluginError(message) from error


def splat_errors(written: Written, found: Model) -> list[dict[str, Tally]]:
    expected_frames, found_frames = _frames(written.model), _frames(found)
    if len(found_frames) != len(expected_frames):
        raise PluginError(f"{len(expected_frames)} frames read back as {len(found_frames)}")
    tallies = []
    with task("verifying", len(expected_frames)) as advance:
        for expected, actual in zip(expected_frames, found_frames, strict=True):
            count = len(expected if written.order is None else written.order)
            if len(actual) != count:
                raise PluginError(f"{count:,} splats read back as {len(actual):,}")
            tallies += tally_errors(expected, actual, written.order)
            advance(1)
    return tallies


def _frames(model: Model) -> CloudSequence:
    assert not isinstance(model, CameraSet)
    return CloudSequence.of([model]) if isinstance(model, GaussianCloud) else model
