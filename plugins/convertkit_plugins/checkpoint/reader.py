"""A checkpoint to a cloud. Only the splats' own tensors are read, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from convertkit import ConvertkitError, GaussianCloud, InputError, Limits, Report, UsageError
from convertkit.model.cloud import Block, Parameters, decoded_on_demand
from convertkit.plugin import Context, Fault, Source
from convertkit.runtime import copy_rows
from convertkit_plugins.checkpoint.container import Container, Tensor, as_floats
from convertkit_plugins.checkpoint.ranks import files_of
from convertkit_plugins.checkpoint.run import Run
from convertkit_plugins.checkpoint.saves import run_around


@dataclass(frozen=True)
class _Share:
    """The splats in one file."""

    file: Source
    container: Container
    parameters: Parameters

    @property
    def tensors(self) -> list[Tensor]:
        layers = self.parameters.network
        return [*self.parameters.tensors.values(), *(each for layer in layers for each in layer)]


def _shares(source: Source, limits: Limits) -> list[_Share]:
    shares = [_share(file, limits) for file in files_of(source)]
    if (
        len({(each.parameters.sh_degree, *each.parameters.metadata.values()) for each in shares})
        > 1
    ):
        raise InputError("its ranks hold different kinds of splats, so they are not of one run")
    limits.check("splats", sum(len(each.parameters) for each in shares))
    return shares


def _share(file: Source, limits: Limits) -> _Share:
    try:
        container = Container(file, limits)
        return _Share(file, container, Parameters.within(container.state))
    except ValueError as error:
        raise InputError(str(error)[:300], file.name) from error
    except ConvertkitError as error:
        error.file = error.file or file.name
        raise


def _run_of(source: Source, limits: Limits) -> Run:
    return Run.in_folder(run_around(source.parent), limits)


def inspect(source: Source, context: Context) -> dict[str, Any]:
    shares = _shares(source, context.limits)
    first = shares[0].parameters
    return {
        "trainer": first.trainer,
        **({"ranks": len(shares)} if len(shares) > 1 else {}),
        "count": sum(len(each.parameters) for each in shares),
        "sh_degree": first.sh_degree,
        "render_mode": _run_of(source, context.limits).render_mode or first.metadata["render_mode"],
        **first.metadata["space"].describe(),
    }


def read(source: Source, context: Context) -> GaussianCloud:
    shares, run = _shares(source, context.limits), _run_of(source, context.limits)
    first = shares[0].parameters
    _report(source, shares, context.report)
    views = {tensor: each.container.view(tensor) for each in shares for tensor in each.tensors}
    starts = [0, *accumulate(len(each.parameters) for each in shares)]

    def decode(rows: slice, block: Block) -> None:
        for share, (start, stop) in zip(shares, pairwise(starts), strict=True):
            low, high = max(rows.start, start), min(rows.stop, stop)
            if low >= high:
                continue
            with np.errstate(all="ignore"):
                fields = share.parameters.fields(
                    slice(low - start, high - start),
                    lambda each, part: as_floats(views[each][part]),
                )
            fields["sh_rest"] = fields["sh_rest"][:, :, : block.sh_rest.shape[2]]
            for name, target in block._asdict().items():
                copy_rows(target[low - rows.start : high - rows.start], fields[name])
        if run.render_mode == "2dgs":  # gsplat keeps a third scale, which it never trains.
            block.log_scales[:, 2] = -np.inf

    cloud = decoded_on_demand(starts[-1], first.sh_degree, decode, **first.metadata)
    return run.applied_to(cloud, first.trainer)


def _report(source: Source, shares: list[_Share], report: Report) -> None:
    first = shares[0].parameters
    if len(shares) > 1:
        names = [each.file.name for each in shares]
        named = report.details.setdefault("checkpoint", {}).setdefault("read_with", {})
        # The shell turns rank*.pt into several inputs, which would give every splat several times.
        if named.setdefault(names[0], source.name) != source.name:
            message = f"{source.name} is read with {named[names[0]]} already; name only one rank"
            raise UsageError(message)
        report.add("info", "ranks", f"the splats of {len(shares)} ranks were joined")
    if first.unknown:
        listed = ", ".join(name[:60] for name in first.unknown[:10])
        report.add("dropped", "extras", f"what the trainer keeps beside each splat: {listed}")
    if first.network:
        message = "colours that a network gave for each photo and direction are now fixed"
        report.add("changed", "colors", message)


def check(source: Source, context: Context) -> Iterator[Fault]:
    for share in _shares(source, context.limits):
        for name in dict.fromkeys(map(share.container.member_of, share.tensors)):
            if not share.container.members.is_intact(name):
                message = f"{name} in {share.file.basename} does not match its checksum"
                yield Fault(message, "copy the checkpoint again from where it was trained")
