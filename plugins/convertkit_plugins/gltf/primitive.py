"""What the JSON says of one primitive of splats, under the present names or a draft's."""

from convertkit import InputError
from convertkit_plugins.gltf import names
from convertkit_plugins.gltf.accessors import Accessor
from convertkit_plugins.gltf.document import Document
from convertkit_plugins.gltf.entry import Entry
from convertkit_plugins.gltf.names import COLOR, DC, EXTENSION, OPACITY, POSITION, ROTATION, SCALE

_SPZ_EXTENSIONS = (names.SPZ_EXTENSION, *names.EARLIER_SPZ_EXTENSIONS)


def holds_splats(primitive: Entry) -> bool:
    extensions = primitive.object("extensions")
    return any(name in extensions for name in (EXTENSION, *_SPZ_EXTENSIONS))


class Primitive:
    """Building one reads no buffer."""

    def __init__(self, document: Document, entry: Entry) -> None:
        self.entry = entry
        self.settings = entry.object("extensions").object(EXTENSION)
        self.spz = self._find_spz()
        """The object that names the buffer view of an embedded SPZ file, if there is one."""
        listed = entry.object("attributes")
        keys = {_present_name(key): key for key in sorted(listed.keys(), reverse=True)}
        self.sh_degree = max(d for d in range(5) if set(names.sh_names(d)) <= set(keys))
        known = [POSITION, ROTATION, SCALE, OPACITY, DC, COLOR, *names.sh_names(self.sh_degree)]
        self.attributes = {
            name: Accessor(
                document,
                document.follow(listed, keys[name], "accessors"),
                ("VEC3", "VEC4") if name == COLOR else (names.accessor_type(name),),
            )
            for name in known
            if name in keys
        }
        """By their present names."""
        self.has_draft_names = any(keys[name] != name for name in self.attributes)
        self.unread = sorted(key for name, key in keys.items() if name not in known)
        """Other attributes, those of an incomplete SH band among them."""
        self._require_attributes()
        self.indices = None
        if "indices" in entry:
            indices = document.follow(entry, "indices", "accessors")
            self.indices = Accessor(document, indices, ("SCALAR",))
        self._require_data()
        self.count = (self.indices or self.attributes[POSITION]).count

    def locate_data(self) -> None:
        """Refuse a count that the buffers do not bear out, before anything is allocated for it."""
        if not self.spz:
            for accessor in self.attributes.values():
                _ = accessor.dense

    def _find_spz(self) -> Entry | None:
        for owner in (self.settings, self.entry):
            extensions = owner.object("extensions")
            for name in _SPZ_EXTENSIONS:
                if name in extensions:
                    return extensions.object(name)
        return None

    def _require_attributes(self) -> None:
        colour = COLOR if COLOR in self.attributes else DC
        for name in [POSITION] if self.spz else [POSITION, ROTATION, SCALE, colour]:
            if name not in self.attributes:
                raise InputError(f"{self.entry.path} has no attribute {name}")
        count = self.attributes[POSITION].count
        for name, accessor in self.attributes.items():
            if accessor.count != count:
                raise InputError(
                    f"{self.entry.path} has {count:,} positions, but {accessor.count:,} of {name}"
                )

    def _require_data(self) -> None:
        """An accessor without a buffer view is all zeros, so the file does not bound its count."""
        if not self.spz and all("bufferView" not in a.entry for a in self.attributes.values()):
            raise InputError(
                f"no attribute of {self.entry.path} has a bufferView, and it has no SPZ data"
            )
        if self.indices and "bufferView" not in self.indices.entry:
            raise self.indices.entry.error("bufferView", "given for indices")


def _present_name(key: str) -> str:
    return f"{EXTENSION}:{key[1:]}" if key.startswith("_") else key
