"""Which of the files at a target belong to the output that is being replaced.

--force replaces the output that the user named, and nothing else that happens to have the name of
one of the new files. The old index is the record of what that output consists of, so this holds
for the outputs of other programs too, and for a folder that was copied or uploaded.
"""

import re
from pathlib import PurePosixPath

from convertkit.storage.names import NUMBER_FIELD, as_disks_compare


class Ownership:
    def __init__(self, target_name: str) -> None:
        parts = NUMBER_FIELD.split(target_name)
        self._named = re.compile(" *[0-9]+".join(map(re.escape, parts)))
        self._claimed: set[str] = set()
        self.is_listed = False
        """Whether the writer has said what the old index lists."""

    def claim(self, relative: PurePosixPath) -> None:
        self._claimed.add(as_disks_compare(str(relative)))

    def covers(self, relative: PurePosixPath, *, has_old_index: bool) -> bool:
        """For a writer that cannot list the old files, an old index vouches for all of them."""
        return (
            self._named.fullmatch(str(relative)) is not None
            or as_disks_compare(str(relative)) in self._claimed
            or (has_old_index and not self.is_listed)
        )
