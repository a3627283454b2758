"""Pairs names with paths, one to one. Where two would do equally well, neither is chosen."""

import posixpath
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from convertkit.model.cameras.folders import without_suffix

Key = Callable[[str], str]
"""Reduces a path to what must be equal in a name and its file."""


def in_any_case(path: str) -> str:
    """Also ignores how an accent is spelt, which differs between macOS and other systems."""
    return unicodedata.normalize("NFC", path).casefold()


def with_any_suffix(path: str) -> str:
    return in_any_case(without_suffix(path))


class Pairing:
    """Files are offered in rounds, from the surest evidence to the weakest.

    A name is settled by the first round that has a file for it. It gets that file if there is only
    one and no other name wants it. Otherwise it is contested, and those files go to nobody.
    """

    def __init__(self, count: int) -> None:
        self.open = list(range(count))
        """The indices of the names that no round has settled."""
        self.found: dict[int, tuple[str, str]] = {}
        """By the name's index: a place, and the file's path inside it."""
        self.contested: set[int] = set()
        self._taken: set[str] = set()
        self._place_of_stem: dict[str, str] = {}

    def is_taken(self, place: str, path: str) -> bool:
        return posixpath.join(place, path) in self._taken

    def offer(
        self,
        names: Sequence[str],
        place: str,
        paths: Iterable[str],
        key: Key = str,
        *,
        by_ends: bool = False,
    ) -> None:
        """One round. `names` are already reduced by `key`, and `paths` are not.

        With `by_ends`, a name and a path also agree if one is the other with folders in front.
        So 0001 finds left/0001, but right/0001 never does.
        """
        if not self.open:
            return
        files = _Index((path for path in paths if self._is_free(place, path, key)), key, by_ends)
        wanted = defaultdict(list)
        for index in self.open:
            wanted[names[index]].append(index)
        candidates = {name: found for name in wanted if (found := files.find(name))}
        claims = Counter(path for found in candidates.values() for path in found)
        for name, found in candidates.items():
            if len(found) == len(wanted[name]) == claims[found[0]] == 1:
                self.found[wanted[name][0]] = place, found[0]
            else:
                self.contested.update(wanted[name])
        for path in claims:
            self._taken.add(posixpath.join(place, path))
            self._place_of_stem.setdefault(with_any_suffix(path), place)
        self.open = [index for index in self.open if names[index] not in candidates]

    def _is_free(self, place: str, path: str, key: Key) -> bool:
        """images_2/a.png is a copy of images/a.jpg, so only its exact name may still take it."""
        is_copy = self._place_of_stem.get(with_any_suffix(path), place) != place
        return not self.is_taken(place, path) and (key is str or not is_copy)


class _Index:
    def __init__(self, paths: Iterable[str], key: Key, by_ends: bool) -> None:
        self._by_ends = by_ends
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._ends: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._whole[reduced := key(path)].append(path)
            for end in _ends(reduced) if by_ends else ():
                self._ends[end].append(path)

    def find(self, name: str) -> list[str]:
        if name in self._whole or not self._by_ends:
            return self._whole.get(name, [])
        shorter = (self._whole[end] for end in _ends(name) if end in self._whole)
        return self._ends.get(name) or next(shorter, [])


def _ends(path: str) -> list[str]:
    """b/c and c, for a/b/c. No capture nests its photos more deeply than these reach."""
    parts = path.rsplit("/", 8)
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
