"""Where a conversion goes and in what format, worked out before anything is read."""

from dataclasses import replace
from typing import NamedTuple

from convertkit.errors import UsageError
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.detect import output_format
from convertkit.pipeline.frames.writing import is_frame_pattern, name_of_frame
from convertkit.pipeline.goal import Goal
from convertkit.pipeline.presets import preset_for, preset_options, presets_of
from convertkit.pipeline.recognition import name_match
from convertkit.pipeline.request import Request
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.values import flag
from convertkit.plugin import Format, Kind, Preset
from convertkit.plugin.guard import guarded, resolve
from convertkit.report import Report
from convertkit.storage.opening import Target, open_output
from convertkit.storage.output import Output


class Destination(NamedTuple):
    """One output of a conversion."""

    output: Output
    format: Format
    scope: Scope
    """It has the options that the preset suggests for this format, and this output's report."""
    preset: Preset | None = None
    goal: Goal | None = None

    @property
    def by_frame(self) -> bool:
        """Whether the output's name is a pattern that asks for one file a frame."""
        return _is_by_frame(self.output, self.format)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of model that can be written here without a bridge."""
        return ("sequence",) if self.by_frame else self.format.written_kinds

    def prepared(self, model: Model, scope: Scope) -> Model:
        """`model` after the changes that the preset's target program needs."""
        if not (self.preset and self.preset.prepare):
            return model
        with guarded(f"--for {self.preset.target}", None):
            context = scope.context_of(self.format, wanted=self.kinds)
            prepared: Model = resolve(self.preset.prepare)(model, context)
        return prepared


def choose_destinations(request: Request, frame: int | None, scope: Scope) -> list[Destination]:
    """The main output, and then those of `--also`, each of which has a report of its own.

    `--for` and `--target-size` must suit the main output. A further output that they do not suit
    goes without them, so that a picture or a page can be added to any conversion.
    """
    main = _choose(request.target, request.format, request, frame, scope)
    if request.preset is not None and main.preset is None:
        preset_for(request.preset, main.format, scope.registry)  # raises, and lists what would do
    if request.goal and not main.goal:
        needs = f"{request.goal.flag} needs an output that holds splats"
        raise UsageError(f"{needs}, and {main.format.name} does not")
    others = [
        _choose(each, None, request, frame, scope.reporting_to(Report())) for each in request.also
    ]
    if main.preset and main.preset.prepare:
        # A trainer's preset may undistort the photos. A second camera file that went without the
        # preset would describe the old lenses beside the new photos, so it is refused.
        for other in (each for each in others if each.format.kind == main.format.kind):
            preset_for(main.preset.target, other.format, scope.registry)
    return [main, *others]


def wanted_kinds(destinations: list[Destination]) -> tuple[Kind, ...]:
    """The kinds of model that the readers are asked for.

    A 4D trainer's PLY can be read as a still scene or as a moving one. If any output takes only
    moving scenes, "cloud" is left out, so that such a file is read with its motion.
    """
    must_move = any("sequence" in each.kinds and "cloud" not in each.kinds for each in destinations)
    kinds = (kind for each in destinations for kind in each.kinds)
    return tuple(kind for kind in kinds if not (must_move and kind == "cloud"))


def _choose(
    target: Target, format_name: str | None, request: Request, frame: int | None, scope: Scope
) -> Destination:
    output = open_output(target, force=request.force)
    format_name = format_name or _usual_format(request.preset, output.sink.basename, scope)
    format = output_format(output.sink.basename, scope.registry, format_name)
    if frame is not None and _is_by_frame(output, format):
        if frame < 0:
            raise UsageError("a pattern needs --frame to count from 0, since that names the file")
        output = open_output(name_of_frame(str(target), frame), force=request.force)
    goal = _goal_for(format, request.goal, scope)
    presets = {} if request.preset is None else presets_of(request.preset, scope.registry)
    if preset := presets.get(format.name):
        scope = scope.suggesting(preset_options(preset, format))
        if request.sh_degree is None and preset.sh_degree is not None:
            format = _with_sh_up_to(preset.sh_degree, format, scope)
    return Destination(output, format, scope.for_outputs(scope.holds(format)), preset, goal)


def _is_by_frame(output: Output, format: Format) -> bool:
    return format.kind == "cloud" and is_frame_pattern(output.sink.basename)


def _goal_for(format: Format, goal: Goal | None, scope: Scope) -> Goal | None:
    """The goal, if an output in this format can be read back and measured against it."""
    if not (goal and behaviour_of(format.kind).has_splats and (format.reader or format.viewer)):
        return None
    if format.quality:
        option = next(each for each in format.options if each.name == format.quality.option)
        if (key := format.option_key(option)) in scope.settings.given:
            raise UsageError(f"{goal.flag} chooses {flag(key)}; give only one")
    return goal


def _with_sh_up_to(degree: int, format: Format, scope: Scope) -> Format:
    """The format as the target program knows it, so that SH that it cannot show count as lost."""
    holds = scope.holds(format)
    limited = replace(holds, sh_degree=min(holds.sh_degree, degree))
    return replace(format, holds=limited, holds_as=None)


def _usual_format(target: str | None, basename: str, scope: Scope) -> str | None:
    """The format that the program of `--for` prefers, if the output's name does not tell one."""
    formats = scope.registry.formats.values()
    if target is None or any(name_match(each, basename) for each in formats):
        return None
    presets = presets_of(target, scope.registry).values()
    return next((preset.format for preset in presets if preset.default), None)
