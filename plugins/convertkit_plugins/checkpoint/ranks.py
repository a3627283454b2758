"""The files of one checkpoint. gsplat saves one for each GPU, with that GPU's share of splats."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile

from convertkit import InputError
from convertkit.plugin import Source

_RANKED = re.compile(r"(ckpt_[0-9]+_rank)(0|[1-9][0-9]{0,5})\.pt")


def files_of(source: Source) -> Iterator[Source]:
    """Every rank of the step that `source` belongs to, in order; or just `source`."""
    match = _RANKED.fullmatch(source.basename)
    if not match or (folder := source.parent) is source:
        yield source
        return
    stem, own = match[1], int(match[2])
    last = own
    with suppress(InputError):  # A web server need not list its folders.
        listed = map(_RANKED.fullmatch, folder.names())
        last = max([own, *(int(each[2]) for each in listed if each and each[1] == stem)])
    files = (source if rank == own else folder.child(f"{stem}{rank}.pt") for rank in count())
    found = 0
    for file in takewhile(lambda each: each.exists(), files):
        found += 1
        yield file
    if found <= last:
        raise InputError(
            f"{stem}{found}.pt is missing, and with it a share of the splats; to read one rank "
            "by itself, give its file another name"
        )
