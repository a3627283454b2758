"""Finds the masks and depth maps that are named after the photos, as a.jpg.png or a.png."""

import posixpath
import re
from itertools import product
from typing import NamedTuple

from convertkit.model.cameras.folders import without_suffix
from convertkit.photos.listing import Listing, is_picture
from convertkit.photos.matching import UNOPENED, Matcher
from convertkit.photos.pairing import Key, Pairing, in_any_case, with_any_suffix
from convertkit.storage.source import Source

_MASK_MARK = re.compile(r"[._-]mask\Z")


class Companions(NamedTuple):
    """The masks or the depth maps of a capture, by the index of their photo."""

    files: dict[int, Source]
    contested: set[int]
    unmatched: list[str]
    """The paths of those that no photo got."""


def without_mask_mark(path: str) -> str:
    return _MASK_MARK.sub("", with_any_suffix(path))


def find_companions(kind: str, matcher: Matcher, root: Source) -> Companions:
    """The "masks" or "depths" in that folder of `root`. Masks may also lie beside their photos."""
    if kind == "depths":
        return _in_folders(["depths"], [with_any_suffix], matcher, root)
    inside = _in_folders(["masks", "mask"], [with_any_suffix, without_mask_mark], matcher, root)
    beside = _beside_photos(matcher)
    files = beside.files | inside.files
    return Companions(files, inside.contested | (beside.contested - files.keys()), inside.unmatched)


def _in_folders(places: list[str], keys: list[Key], matcher: Matcher, root: Source) -> Companions:
    listing = Listing(root)
    # A server may list no folders, so in the usual one the usual names are asked for one by one.
    usual = [f"{each}.png" for name in matcher.paths() for each in (name, without_suffix(name))]
    listed = {place: listing.below(place) for place in places}
    listed[places[0]] += filter(is_picture, listing.beside(places[0], usual))
    if listing.refusal:
        raise listing.refusal
    if not any(listed.values()):
        return Companions({}, set(), [])
    listed = {place: sorted(set(paths)) for place, paths in listed.items()}
    names = _all_photos(matcher)
    whole, stems = list(map(in_any_case, names)), list(map(with_any_suffix, names))
    pairing = Pairing(len(names))
    for place, by_ends, key, spelling in product(places, (False, True), keys, (whole, stems)):
        pairing.offer(spelling, place, listed[place], key, by_ends=by_ends)
    files = {index: listing.at(*found) for index, found in pairing.found.items()}
    of_stem = {stems[index]: file for index, file in files.items()}

    def is_unmatched(place: str, path: str) -> bool:
        if pairing.is_taken(place, path):
            return False
        # An earlier conversion into this folder may have copied a.jpg.png to a.png.
        used = of_stem.get(with_any_suffix(path))
        return used is None or used.read() != listing.at(place, path).read()

    left = [
        (place, path) for place in places for path in listed[place] if is_unmatched(place, path)
    ]
    return Companions(files, pairing.contested, [posixpath.join(*each) for each in left])


def _all_photos(matcher: Matcher) -> list[str]:
    """The paths of the capture's photos, and then those of the photos there that no pose uses.

    These have a claim to their own masks, which must be neither given away nor called strays.
    """
    names, listing = matcher.paths(), matcher.listing
    others = set()
    for place in {place for place, _ in matcher.found.values()}:
        paths = filter(is_picture, listing.below(place) if place else listing.beside(place, names))
        others |= {path for path in paths if not (UNOPENED.search(path) or _is_mask(path))}
    return names + sorted(others.difference(names))


def _is_mask(path: str) -> bool:
    return _MASK_MARK.search(with_any_suffix(path)) is not None


def _beside_photos(matcher: Matcher) -> Companions:
    """RealityScan's a.jpg.mask.png, and Metashape's a_mask.png."""
    found = Companions({}, set(), [])
    for place in {place for place, _ in matcher.found.values()}:
        photos = {index: path for index, (where, path) in matcher.found.items() if where == place}
        beside = matcher.listing.beside(place, (f"{path}.mask.png" for path in photos.values()))
        masks = sorted(set(filter(_is_mask, beside)).difference(photos.values()))
        pairing, indices = Pairing(len(photos)), list(photos)
        for key in (in_any_case, with_any_suffix) if masks else ():
            pairing.offer(list(map(key, photos.values())), place, masks, without_mask_mark)
        found.files.update({indices[i]: matcher.listing.at(*at) for i, at in pairing.found.items()})
        found.contested.update(indices[i] for i in pairing.contested)
    return found
