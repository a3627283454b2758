"""Parses the edits that were asked for, and applies them in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from convertkit.errors import PluginError, UnsupportedError, UsageError
from convertkit.model import GaussianCloud, Model
from convertkit.model.cloud.fit import sh_bands
from convertkit.model.kinds import behaviour_of, map_clouds
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.values import as_text, one_or_many, unknown
from convertkit.plugin import Kind, Operation
from convertkit.plugin.guard import guarded, resolve
from convertkit.plugin.registry import Registry
from convertkit.report import Report
from convertkit.storage.names import without_secrets

Edit: TypeAlias = str | tuple[str, Any]
"""The name of an operation, with its value if it takes one: `("rotate", (0, 90, 0))`."""


class Step(NamedTuple):
    operation: Operation
    value: Any = None
    text: str = ""


def listed_edits(edits: Edit | Iterable[Edit], registry: Registry) -> tuple[Edit, ...]:
    """One edit or many, as many. `("mirror", "x")` is one, and `("recenter", "sort")` are two."""

    def operation_of(edit: Any) -> Operation | None:
        name = edit[0] if isinstance(edit, tuple | list) and edit else edit
        return registry.operations.get(name.replace("_", "-")) if isinstance(name, str) else None

    match items := one_or_many(edits):
        case [str(name), value] if operation_of(value) is None:
            operation = operation_of(name)
            return ((name, value),) if operation and operation.parse else items
    return items


def parse_edits(edits: Edit | Iterable[Edit], registry: Registry) -> tuple[Step, ...]:
    steps = []
    for edit in listed_edits(edits, registry):
        match edit:
            case str():
                steps.append(_parse(edit, None, registry))
            case [str(name), value]:
                steps.append(_parse(name, value, registry))
            case _:
                raise UsageError(f"an edit is a name or a (name, value), not {edit!r:.80}")
    return tuple(steps)


def _parse(name: str, value: Any, registry: Registry) -> Step:
    operation = registry.operations.get(name.replace("_", "-"))
    if operation is None:
        raise unknown("edit", name, registry.operations)
    value = operation.default if value is None else value
    if (operation.parse is None) != (value is None):
        wanted = f"a value: {operation.metavar}" if operation.parse else "no value"
        raise UsageError(f"--{operation.name} takes {wanted}")
    if operation.parse is None:
        return Step(operation)
    text = as_text(value)
    with _refusing(operation, text):
        return Step(operation, resolve(operation.parse)(text), text)


@contextmanager
def _refusing(operation: Operation, text: str) -> Iterator[None]:
    with guarded(f"--{operation.name}", None):
        try:
            yield
        except ValueError as error:
            raise UsageError(without_secrets(f"--{operation.name} {text}: {error}")) from error


def precheck(steps: Iterable[Step], facts: Callable[[], list[dict[str, Any]]]) -> None:
    """Refuse edits that the inputs' headers already rule out."""
    for step in steps:
        if step.operation.precheck:
            headers = facts()
            with _refusing(step.operation, step.text):
                resolve(step.operation.precheck)(step.value, headers)


def apply_steps(
    model: Model, steps: Sequence[Step], wanted: tuple[Kind, ...], scope: Scope
) -> Model:
    """Edit `model`. If an edit cannot take its kind, it is first bridged to a `wanted` one."""
    for done, step in enumerate(steps, 1):
        operation = step.operation
        # A tiled scene, say, is one cloud to an edit that knows nothing of tiles.
        stand_ins = (*wanted, behaviour_of(model.kind).read_as)
        goals = tuple(kind for kind in operation.kinds if kind in stand_ins)
        if model.kind not in operation.kinds and goals:
            model = bridge(model, goals, scope)
        if model.kind not in operation.kinds:
            raise UnsupportedError(
                f"--{operation.name} works on {' or '.join(operation.kinds)} input, "
                f"and this is {model.kind} input"
            )
        invalid_before = _invalid_count(scope.report)
        before, later = model, tuple(each.operation.name for each in steps[done:])
        options = scope.settings.of_shared(operation.options)
        context = scope.context(options, wanted=wanted, later_edits=later)
        with guarded(f"--{operation.name}", None):
            model = resolve(operation.apply)(model, step.value, context)
        if not isinstance(model, Model):
            raise PluginError(f"--{operation.name} returned {model!r:.80}, not a model")
        invalid = _invalid_count(scope.report) - invalid_before
        _report_removed(before, model, invalid, operation, scope.report)
    return model


def _invalid_count(report: Report) -> int:
    return sum(note.count or 0 for note in report.notes if note.subject == "invalid_splats")


def _report_removed(
    before: Model, after: Model, invalid: int, operation: Operation, report: Report
) -> None:
    """`invalid` is the number of splats that the edit has already reported as invalid."""
    if before.kind == after.kind:
        had, has = map(behaviour_of(before.kind).splat_count, (before, after))
        if had and not has:
            leaves = f"--{operation.name} leaves none of the {had:,} splats"
            raise UnsupportedError(leaves + _whereabouts(before))
        message = f"splats removed by --{operation.name}"
        report.add("info", operation.name, message, max(0, had - has - invalid))


def _whereabouts(model: Model) -> str:
    """What a user needs in order to choose a better crop or threshold."""
    stats = behaviour_of(model.kind).statistics(model)
    spans = [
        f"{name} {stats[name]['p5']:.{digits}g} to {stats[name]['p95']:.{digits}g}"
        for name, digits in {"x": 7, "y": 7, "z": 7, "opacity": 2, "size": 2}.items()
        if name in stats
    ]
    return f"; before this edit, nine in ten had {', '.join(spans)}" if spans else ""


def limit_sh(model: Model, degree: int, report: Report) -> Model:
    """Remove the SH above `degree`. It was asked for, so it is not counted as a loss."""

    def limited(cloud: GaussianCloud, report: Report) -> GaussianCloud:
        if cloud.sh_degree > degree:
            bands = sh_bands(degree + 1, cloud.sh_degree)
            report.add("info", "sh", f"{bands} dropped, as asked")
        return cloud.limited_to_sh_degree(degree)

    return map_clouds(model, limited, report)
