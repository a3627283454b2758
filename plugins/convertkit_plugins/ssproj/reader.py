"""A SuperSplat project to one cloud, as the editor would export it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from convertkit import GaussianCloud, InputError, Report
from convertkit.model.cloud import merge_clouds
from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.ssproj.layers import as_shown
from convertkit_plugins.ssproj.project import Layer, Project


def _shown_layers(project: Project, report: Report) -> dict[str, Layer]:
    visible = {file: layer for file, layer in project.layers.items() if layer.visible}
    # The editor saves no PLY, or an empty file, for a layer whose splats were all deleted.
    shown = {file: layer for file, layer in visible.items() if project.size_of(file)}
    if not shown:
        raise InputError("no visible layer has any splats; show one in SuperSplat, and save again")
    hidden = len(project.document.splats) - len(visible)
    report.add("info", "layers", "hidden layers were left out, as in the editor's export", hidden)
    message = "layers without a PLY, as when all their splats were deleted"
    report.add("warning", "layers", message, len(visible) - len(shown))
    return shown


@contextmanager
def _about(file: str, layer: Layer) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"the layer {layer.name[:60]!r} ({file}): {error.message}") from error


def inspect(source: Source, context: Context) -> dict[str, Any]:
    project, headers = Project(source, context.limits), []
    for file, layer in _shown_layers(project, context.report).items():
        with _about(file, layer):
            headers.append(context.inspect(project.read(file), "ply"))
    return {
        "version": project.document.version,
        "count": sum(each["count"] for each in headers),
        "sh_degree": max(each["sh_degree"] for each in headers),
        "layers": len(project.document.splats),
        "visible_layers": len(headers),
    }


def read(source: Source, context: Context) -> GaussianCloud:
    project, clouds, count = Project(source, context.limits), [], 0
    for file, layer in _shown_layers(project, context.report).items():
        with _about(file, layer):
            cloud = context.read(project.read(file), "ply", kind="cloud", ply_activated=False)
            assert isinstance(cloud, GaussianCloud)
            context.limits.check("splats", count := count + len(cloud))
            clouds.append(as_shown(cloud, layer))
    poses = sum(len(each.poses) for each in project.document.pose_sets or ())
    context.report.add("info", "camera_path", "camera poses of the timeline were not read", poses)
    return clouds[0] if len(clouds) == 1 else merge_clouds(clouds, context.report)


def check(source: Source, context: Context) -> Iterator[Fault]:
    project = Project(source, context.limits)
    for file, layer in project.layers.items():
        if not project.size_of(file):
            message = f"the layer {layer.name[:60]!r} has no {file}, which SuperSplat would load"
            yield Fault(message, "convert the project to a PLY, and import that", "warning")
        elif project.members and not project.members.is_intact(file):
            yield Fault(f"{file} does not match its checksum", "copy or save the project again")
