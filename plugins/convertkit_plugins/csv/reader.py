"""Reads a table of splats. The text is streamed, so memory grows only with the numbers."""

import csv
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, InputError, Report
from convertkit.codecs.activated import NOT_ACTIVATED, in_trained_terms
from convertkit.codecs.ply import report_columns
from convertkit.maths import alpha_to_logit
from convertkit.model.cloud import FAR_FROM_ORIGIN
from convertkit.plugin import Context, Source
from convertkit.runtime import allocate
from convertkit_plugins.csv.numbers import EXACT_INTEGERS, Numbers
from convertkit_plugins.csv.table import Table

_SAMPLE_ROWS = 1024


def read(source: Source, context: Context) -> GaussianCloud:
    source.refuse_if_interrupted()
    with source.open_text() as file:
        try:
            table = Table(file, context.limits)
            numbers = Numbers(table)
            positions, attributes, others = _gather(table, numbers, context)
        except UnicodeDecodeError as error:
            raise InputError("is not UTF-8 text; save it as “CSV UTF-8”") from error
        except csv.Error as error:
            raise InputError(f"is not a well-formed table: {error}") from error
    columns, report = table.columns, context.report
    report.add(
        "changed", "overflow", "numbers too large for a float became infinite", numbers.overflows
    )
    extras, said = _extras(table, others, numbers, report), context.options["ply-activated"]
    if extras.pop(NOT_ACTIVATED, None) is not None:
        said = bool(said)
    ends = np.cumsum([3, len(columns.rest), 1, len(columns.scale)])
    dc, rest, opacity, scales, rotations = np.split(attributes, ends, axis=1)
    if is_flat := len(columns.scale) == 2:
        scales = np.pad(scales, [(0, 0), (0, 1)], constant_values=-np.inf)
    origin = _origin(positions)
    cloud = GaussianCloud(
        positions=(positions - origin).astype(np.float32),
        log_scales=scales,
        rotations=rotations,
        opacity_logits=(alpha_to_logit(opacity) if columns.opacity_is_linear else opacity)[:, 0],
        sh_dc=dc,
        sh_rest=rest.reshape(len(rest), 3, len(columns.rest) // 3),
        extras=extras,
        render_mode="2dgs" if is_flat else "plain",
        origin=tuple(origin),
    )
    if columns.opacity_is_linear:
        cloud = cloud.replace(linear_alphas=opacity[:, 0])
    return in_trained_terms(cloud, said, report)


def _gather(
    table: Table, numbers: Numbers, context: Context
) -> tuple[NDArray[np.float64], NDArray[np.float32], dict[int, NDArray[np.float64]]]:
    """The positions, the other splat columns side by side, and each remaining column by index."""
    required = table.columns.required
    optional = sorted(set(range(len(table.titles))) - set(required))
    doubles, floats, count = [], [], 0
    for batch in map(numbers.convert, table.batches()):
        count += len(batch)
        context.limits.check("splats", count)
        doubles.append(batch[:, required[:3] + optional])
        floats.append(batch[:, required[3:]].astype(np.float32))
    wide = _drain(doubles, allocate((count, 3 + len(optional)), np.float64))
    attributes = _drain(floats, allocate((count, len(required) - 3)))
    return wide[:, :3], attributes, dict(zip(optional, wide[:, 3:].T, strict=True))


def _drain(batches: list[NDArray[Any]], whole: NDArray[Any]) -> NDArray[Any]:
    """Move the batches into `whole`, freeing each in turn so that memory does not double."""
    end = len(whole)
    while batches:
        batch = batches.pop()
        whole[end - len(batch) : end] = batch
        end -= len(batch)
    return whole


def _origin(positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """The centre of a georeferenced scene, whose coordinates float32 would round; else zeros."""
    sample = positions[:: len(positions) // _SAMPLE_ROWS + 1]
    sample = sample[np.isfinite(sample).all(1)]
    centre = np.round(np.median(sample, 0)) if len(sample) else np.zeros(3)
    is_far = FAR_FROM_ORIGIN < np.abs(centre).max() < 1e30
    return centre if is_far and not _are_floats(sample) else np.zeros(3)


def _are_floats(values: NDArray[np.float64]) -> bool:
    """Whether these are float32 values, printed either in full or in their shortest form."""
    floats = values.astype(np.float32)
    shortest = floats.astype(str).astype(np.float64)
    return bool(((values == floats) | (values == shortest) | np.isnan(values)).all())


def _extras(
    table: Table, others: dict[int, NDArray[np.float64]], numbers: Numbers, report: Report
) -> dict[str, NDArray[Any]]:
    names = {index: name for name, index in table.columns.extras.items()}
    extras, dropped, rounded = {}, [], []
    for index, values in others.items():
        title = repr(table.titles[index]) if table.titles[index] else f"number {index + 1}"
        if index in numbers.text_columns:
            dropped.append(f"the column {title}, which holds text")
        elif index in names:
            exact = numbers.long_integers.get(index, {})
            column = extras[names[index]] = _narrowed(values, exact)
            if any(column[row].item() != number for row, number in exact.items()):
                rounded.append(
                    f"the column {title} has whole numbers so long that they are rounded"
                )
        elif not np.isnan(values).all():
            dropped.append(f"the column {title}")
    report_columns("dropped", dropped, report)
    report_columns("changed", rounded, report)
    normals = [extras.get(name) for name in ("nx", "ny", "nz")]
    if _all_zero(normals):
        # Trainers write zeros there, which are nobody's data.
        del extras["nx"], extras["ny"], extras["nz"]
    return extras


def _all_zero(columns: Iterable[NDArray[Any] | None]) -> bool:
    return all(column is not None and not column.any() for column in columns)


def _narrowed(values: NDArray[np.float64], long_integers: dict[int, int]) -> NDArray[Any]:
    """A table has no types, so a column takes the narrowest one that holds it exactly."""
    sizes = np.abs(values)
    # A large number that was written as 1e20 is a float that happens to be whole.
    if (values == np.round(values)).all() and (sizes >= EXACT_INTEGERS).sum() == len(long_integers):
        if not long_integers:
            return values.astype(np.int32 if (sizes < 2**31).all() else np.int64)
        whole = [long_integers.get(row, int(value)) for row, value in enumerate(values.tolist())]
        for dtype in (np.int64, np.uint64):
            with suppress(OverflowError):
                return np.array(whole, dtype)
    return values.astype(np.float32) if not long_integers and _are_floats(values) else values.copy()
