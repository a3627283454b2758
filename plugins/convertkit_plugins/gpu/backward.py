"""Weights and gradients: what the backward pass says of each splat."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from convertkit.rendering import Gradients, Loss, Picture, Target, View, Weights
from convertkit.runtime import allocate
from convertkit_plugins.gpu import rows
from convertkit_plugins.gpu.calls import Call
from convertkit_plugins.gpu.device import Buffer
from convertkit_plugins.gpu.layers import Layer, Splats, run_on
from convertkit_plugins.gpu.raster import Raster
from convertkit_plugins.gpu.rows import SLOPE_COLUMNS, TERMS, Chunk

Shows: TypeAlias = Callable[[Target], Splats | Picture]
"""What a target shows, in terms that the device can take."""

VIEWS_AT_ONCE = 32
"""Views that are queued before the host looks at the status."""


def weigh(
    call: Call, splats: Splats, views: Sequence[View | Target], coverage: float, shows: Shows
) -> Weights:
    device, count = call.device, len(splats.cloud)
    # With this loss, a pixel's slope is twice its difference from the target.
    squares = Loss(l1=0, l2=1, holes=coverage**2, spills=coverage**2)
    totals, whole = allocate((count, TERMS)), None
    for number, each in enumerate(views, 1):
        wanted = call.wanted(each, shows(each)) if isinstance(each, Target) else None
        raster = call.raster(splats, each.view if isinstance(each, Target) else each)
        pictures = raster.blend(raster.scratch("picture"))
        if wanted:
            pulls = raster.compare(pictures, wanted, squares, device.scratch("loss", 4), 0)
        else:
            pulls = [device.clear(buffer) for buffer in raster.scratch("pulls")]
        for index, layer in enumerate(raster.layers):
            if layer.chosen is None:
                whole = whole or _cleared_terms(call, layer)
                raster.trace(layer, index == 0, pictures, pulls, whole, coverage)
            else:
                sums = totals[layer.chosen]
                terms = device.write(device.scratch("terms of a layer", sums.nbytes), sums)
                raster.trace(layer, index == 0, pictures, pulls, terms, coverage)
                totals[layer.chosen] = device.read(terms, sums)
        device.submit()
        if number % VIEWS_AT_ONCE == 0 or number in (1, len(views)):
            call.check()
    if whole:
        totals += device.read(whole, allocate((count, TERMS)))
    return Weights(*(totals[:, term].copy() for term in range(len(Weights._fields))))


def gradients(
    call: Call, splats: Splats, target: Target, loss: Loss, of: Collection[str], shows: Shows
) -> Gradients:
    device, cloud = call.device, splats.cloud
    stride = rows.slope_stride_of(cloud, "sh_rest" in of)
    found = {name: allocate((len(cloud), *rows.shape_of(cloud, name))) for name in {*of, "shown"}}
    losses = device.clear(device.scratch("loss", 4))
    wanted = call.wanted(target, shows(target))
    raster = call.raster(splats, target.view)
    for layer, terms in traced(call, raster, wanted, loss, losses, 0):
        for chunk in layer.chunks:
            table = np.empty((chunk.rows.stop - chunk.rows.start, stride), np.float32)
            slopes = device.clear(device.scratch("slopes", table.nbytes), table.nbytes)
            find_slopes(call, raster, chunk, terms, slopes, stride, 0)
            device.read(slopes, table)
            where = chunk.rows if layer.chosen is None else layer.chosen
            for name, values in found.items():
                values[where] = rows.part_of(table, SLOPE_COLUMNS[name], values.shape[1:])
    call.check()
    total = float(device.read(losses, np.empty(1, np.float32))[0])
    return Gradients(total, found["shown"], {name: found[name] for name in of})


def traced(
    call: Call, raster: Raster, wanted: list[Buffer], loss: Loss, losses: Buffer, step: int
) -> Iterator[tuple[Layer, Buffer]]:
    """Draw, add the loss to `losses[step]`, and give each layer with its splats' terms."""
    pictures = raster.blend(raster.scratch("picture"))
    pulls = raster.compare(pictures, wanted, loss, losses, step)
    for index, layer in enumerate(raster.layers):
        terms = _cleared_terms(call, layer)
        raster.trace(layer, index == 0, pictures, pulls, terms)
        yield layer, terms


def find_slopes(
    call: Call, raster: Raster, chunk: Chunk, terms: Buffer, slopes: Buffer, stride: int, step: int
) -> None:
    given = raster.layers.lens | {"slope_stride": stride, "step_number": step}
    buffers = {"terms": terms, "slopes": slopes, "status": call.status}
    run_on(call.device, "slopes.main", chunk, **given, **buffers)


def _cleared_terms(call: Call, layer: Layer) -> Buffer:
    size = 4 * TERMS * layer.splats
    return call.device.clear(call.device.scratch("terms", size), size)
