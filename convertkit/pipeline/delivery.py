"""Takes a finished model to its target: write, verify, and publish if all is well."""

from dataclasses import dataclass, replace
from typing import Any

from convertkit.model import CameraSet, CloudSequence, Model
from convertkit.model.deviations import Tally, summarize
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.fit import on_one_origin
from convertkit.pipeline.frames import frame_sinks, is_frame_pattern
from convertkit.pipeline.job import Job
from convertkit.pipeline.settings import flag
from convertkit.pipeline.verify import read_back, splat_errors
from convertkit.pipeline.writing import refuse_losses, write_model
from convertkit.plugin import Format
from convertkit.runtime import thread_map
from convertkit.storage.output import Output


@dataclass(frozen=True)
class Delivery:
    output: Output
    format: Format
    verify: bool
    strict: bool

    def stage(self, model: Model, job: Job) -> None:
        """Write the output's files without publishing them, and fill in the report."""
        if self.verify and not self.format.reader:
            job.report.add("warning", "verify", f"{self.format.name} cannot be read back to verify")
        by_frame = self.format.kind == "cloud" and is_frame_pattern(self.output.sink.basename)
        try:
            facts = self._stage_frames(model, job) if by_frame else self._stage_whole(model, job)
            sizes = self.output.sizes()
        except OSError as error:
            raise self.output.failure(error) from error
        job.report.output = {
            "name": self.output.name,
            "format": self.format.name,
            "bytes": sum(sizes.values()),
            **facts,
            "files": list(sizes),
        }

    def publish(self, job: Job) -> None:
        if self.strict:
            refuse_losses(job.report, self.output.name)
        for key in job.settings:
            if key not in job.offered:
                job.report.add("warning", "options", f"{flag(key)} has no effect on these formats")
        self.output.commit()

    def _stage_whole(self, model: Model, job: Job) -> dict[str, Any]:
        written = write_model(model, self.output.sink, self.format, job, strict=self.strict)
        if self.verify and self.format.reader:
            found = read_back(self.output.staged_source(), self.format, job)
            if isinstance(written.model, CameraSet):
                from convertkit.pipeline.verify_cameras import camera_errors

                assert isinstance(found, CameraSet)
                job.report.errors = camera_errors(written.model, found)
            else:
                job.report.errors = summarize(splat_errors(written, found))
        return written.model.describe()

    def _stage_frames(self, model: Model, job: Job) -> dict[str, Any]:
        frames = bridge(model, "sequence", job)
        assert isinstance(frames, CloudSequence)
        if not self.format.capabilities(job.for_format(self.format).options).origin:
            frames = on_one_origin(frames)
        sinks = frame_sinks(self.output.sink, frames, job.report)

        def stage_frame(index: int) -> tuple[dict[str, Any], list[dict[str, Tally]]]:
            sink, frame_job = sinks[index], replace(job, orders=[])
            written = write_model(frames[index], sink, self.format, frame_job, strict=self.strict)
            if not (self.verify and self.format.reader):
                return written.model.describe(), []
            source = self.output.staged_source().sibling(sink.basename)
            found = read_back(source, self.format, job)
            return written.model.describe(), splat_errors(written, found)

        results = list(thread_map(stage_frame, range(len(frames)), "writing frames"))
        job.report.errors = summarize(tally for _, tallies in results for tally in tallies)
        return results[0][0] | {"kind": "sequence", "frames": len(frames), "fps": frames.fps}
