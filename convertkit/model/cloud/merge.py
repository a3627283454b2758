"""Joins clouds into one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from convertkit.model.cloud.adjoining import adjoined
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.trainer_columns import motion_layout
from convertkit.report import Report
from convertkit.runtime import allocate, copy_rows

_LOG_OF_FOREVER = 80


def merge_clouds(clouds: Sequence[GaussianCloud], report: Report) -> GaussianCloud:
    """The splats of each cloud in turn. SH of a lower degree are padded with zeros.

    The clouds must have the same up, unit and place; only their origins may differ.
    """
    if (whole := adjoined(clouds)) is not None:
        return whole
    first = clouds[0]
    starts = [0, *accumulate(map(len, clouds))]
    spans = [slice(*pair) for pair in pairwise(starts)]

    def joined(parts: list[NDArray[Any] | None], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        shape = max(part.shape[1:] for part in parts if part is not None)
        whole = allocate((starts[-1], *shape), dtype)
        for span, part in zip(spans, parts, strict=True):
            if part is not None:
                copy_rows(whole[(span, *map(slice, part.shape[1:]))], part)
        return whole

    names = ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "sh_rest")
    arrays = {name: joined([getattr(cloud, name) for cloud in clouds]) for name in names}
    for span, cloud in zip(spans, clouds, strict=True):
        if cloud.origin != first.origin:
            arrays["positions"][span] += np.subtract(cloud.origin, first.origin)
            report.add("changed", "origin", "positions rounded to the first input's origin")
    if any(cloud.linear_alphas is not None for cloud in clouds):
        arrays["linear_alphas"] = joined([cloud.alphas for cloud in clouds])
    if all(cloud.linear_scales is not None for cloud in clouds):
        arrays["linear_scales"] = joined([cloud.linear_scales for cloud in clouds])
    extras = {}
    for name in dict.fromkeys(name for cloud in clouds for name in cloud.extras):
        parts = [cloud.extras.get(name) for cloud in clouds]
        extras[name] = joined(parts, np.result_type(*(p.dtype for p in parts if p is not None)))
        if any(part is None for part in parts):
            report.add("info", "extras", f"the column {name} is 0 for the inputs that lack it")
    if layout := motion_layout(extras):
        for span, cloud in zip(spans, clouds, strict=True):
            if layout.log_lifetime not in cloud.extras:
                extras[layout.log_lifetime][span] = _LOG_OF_FOREVER  # With 0, they would fade.
    restyled = sum(len(cloud) for cloud in clouds if cloud.render_mode != first.render_mode)
    message = f"splats given the first input's render mode, {first.render_mode}"
    report.add("changed", "render_mode", message, restyled)
    comments = dict.fromkeys(comment for cloud in clouds for comment in cloud.comments)
    credits = dict.fromkeys(cloud.space.credit for cloud in clouds if cloud.space.credit)
    space = first.space.replace(credit="; ".join(credits))
    return first.replace(**arrays, extras=extras, space=space, comments=tuple(comments))
