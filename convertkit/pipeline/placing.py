"""Applies `--up`, `--crs`, `--crs-offset` and `--place` to a model's record of its space."""

from dataclasses import replace

from convertkit.errors import UsageError
from convertkit.maths import earth
from convertkit.model import Place, Space
from convertkit.model.behaviour import M
from convertkit.model.kinds import in_space
from convertkit.model.terms import USUAL_UP
from convertkit.model.upright import up_axis
from convertkit.plugin import Context


def as_described(model: M, context: Context) -> M:
    """An input that was just read, with `--up`, `--crs` and `--crs-offset` applied.

    `context.options` are the values of `SPACE_OPTIONS`.
    """
    options = context.options
    crs, offset = options["crs"], options["crs-offset"]
    up = options["up"] if options.given("up") else None
    if crs and options["place"]:
        raise UsageError("give either --place or --crs; each of them says where the scene is")
    if offset and not crs and not (crs := model.space.place and model.space.place.crs):
        raise UsageError("--crs-offset needs --crs, to say which system it is in")
    if crs:
        return _in_system(model, crs, up, offset or (0, 0, 0), context)
    return model.map_space(lambda space: _with_up(space, up)) if up else model


def at_given_place(model: M, context: Context) -> M:
    """The merged and edited model, with its origin at `--place`.

    This comes last so that `--recenter` and `--translate` choose the point that stands there, and
    so that inputs with places of their own are first merged where they stand.
    """
    if not (given := context.options["place"]):
        return model
    space, up = model.space, up_axis(model)
    unit = space.meters_per_unit or 1.0
    place = Place.at(*given, up=up, anchor=space.origin, meters_per_unit=unit)
    zero = "origin {!r}, {!r}, {!r}".format(*space.origin) if any(space.origin) else "zero point"
    where = "longitude {!r}, latitude {!r}, height {:g} m".format(*given)
    context.report.add(
        "info",
        "placement",
        f"the scene's {zero} is at {where}; its {up} axis is taken as up (--up changes that) "
        f"and its unit as {'a metre' if unit == 1 else f'{unit:.10g} m'}",
    )
    return model.with_space(up=up, place=place)


def _with_up(space: Space, up: str) -> Space:
    """A scene that has a place is stood up anew there."""
    if place := space.place:
        turn = earth.to_z_up(space.up or USUAL_UP).then(earth.to_z_up(up).inverse())
        turned = place.following(turn)
        place = replace(turned, anchor=place.anchor) if place.site else turned
    return space.replace(up=up, place=place)


def _in_system(
    model: M, crs: str, up: str | None, offset: tuple[float, ...], context: Context
) -> M:
    """A scene with a place is moved into the system. Any other is said to be in it already."""
    from convertkit.model.projection import projected_system

    system, old = projected_system(crs), model.space.place
    if old and old.crs:
        try:
            own = projected_system(old.crs)
        except ValueError:
            old = None
        else:
            # Naming the file's own system again, with a vertical one added, says what its heights
            # have always been.
            if own == system or (not own.is_vertical and own.to_2d() == system.to_2d()):
                model = model.with_space(place=replace(old, crs=crs))
    up = up or (None if old else model.space.up) or "z"
    target = Space(
        place=Place.projected(crs, up=up, offset=offset),
        meters_per_unit=system.axis_info[0].unit_conversion_factor,
    )
    if old:
        return in_space(model, target, context.report)
    return model.with_space(up=up, place=target.place, meters_per_unit=target.meters_per_unit)
