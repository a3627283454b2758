"""Finds what is wrong with a SOG, and what viewers will refuse."""

from collections.abc import Iterator

from convertkit import InputError
from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.sog.container import Bundle, Files, open_files
from convertkit_plugins.sog.documents import Scene
from convertkit_plugins.sog.meta import Meta
from convertkit_plugins.sog.reader import MODELS, read_index
from convertkit_plugins.sog.rotations import FIRST_TAG
from convertkit_plugins.sog.textures import (
    Textures,
    load_textures,
    open_centroids,
    open_splat_image,
    splat_images,
)

_REWRITE = "convert it to SOG with convertkit"
_EXPORT = "copy the file again, or export it again from the source scene"


def check(source: Source, context: Context) -> Iterator[Fault]:
    with open_files(source) as files:
        if isinstance(files, Bundle):
            yield from _bundle_faults(files, source)
        yield from _scene_faults(files, read_index(files, context.limits))


def _bundle_faults(bundle: Bundle, source: Source) -> Iterator[Fault]:
    end = source.read(max(0, source.size - 42))
    quirks = {
        "meta.json is not at the root of the ZIP": bool(bundle.root),
        "the ZIP has a comment, or bytes after its end": not end[-22:].startswith(b"PK\x05\x06"),
        "the ZIP is a ZIP64": end.startswith(b"PK\x06\x07"),
    }
    for quirk, present in quirks.items():
        if present:
            yield Fault(f"{quirk}, which PlayCanvas refuses", "zip the files again, with no folder")
    names = bundle.archive.namelist()
    if len(set(names)) < len(names):
        yield Fault("the ZIP has two entries of one name", "zip the files again", "warning")


def _scene_faults(files: Files, meta: Meta) -> Iterator[Fault]:
    yield from _meta_faults(meta)
    faults = list(_image_faults(files, meta))
    yield from faults
    if all(fault.repair != _EXPORT for fault in faults):
        yield from _texel_faults(load_textures(files, meta))


def _meta_faults(meta: Meta) -> Iterator[Fault]:
    if meta.index.version == 1:
        yield Fault("'version' is 1, which PlayCanvas refuses", "remove the key", "warning")
    if (meta.mins > meta.maxs).any():
        yield Fault("'means' has a minimum above its maximum", _REWRITE)
    if meta.index.model not in (None, *MODELS):
        yield Fault(
            "'model' is not one that is known", "set it to antialiased or 2dgs, or remove it"
        )
    if not isinstance(scene := meta.scene, Scene):
        return
    codebooks = {"scales": scene.scales.codebook, "sh0": scene.sh0.codebook}
    codebooks |= {"shN": scene.harmonics.codebook} if scene.harmonics else {}
    for key, entries in codebooks.items():
        if len(entries) != 256:
            yield Fault(f"the {key} codebook has {len(entries)} entries, not 256", _REWRITE)
        if entries[0] is None:
            message = f"the {key} codebook starts with null, which readers take differently"
            yield Fault(message, _REWRITE, "warning")
    if meta.harmonics is not None and None in (meta.bands, meta.entries):
        message = "'shN' lacks 'count' or 'bands', so some readers drop the SH"
        yield Fault(message, _REWRITE, "warning")
    if meta.version == 2 and (meta.bands == 4 or (meta.entries or 0) > 1 << 16):
        message = "version 2 holds at most 3 SH bands and 65,536 palette entries"
        yield Fault(message, f"{_REWRITE} and --sog-version 3")


def _image_faults(files: Files, meta: Meta) -> Iterator[Fault]:
    sizes = set()
    for name in [*splat_images(meta), *filter(None, [meta.images.get("centroids")])]:
        try:
            if name == meta.images.get("centroids"):
                image, _ = open_centroids(files, meta)
            else:
                image = open_splat_image(files, name, meta.count)
                sizes.add((image.width, image.height))
        except InputError as error:
            yield Fault(error.message, _EXPORT)
            continue
        if image.format == "PNG":
            yield Fault(f"{name} is a PNG, which splat-transform refuses", _REWRITE, "warning")
        elif _is_lossy(files.read(name)):
            message = f"{name} is a lossy WebP, which scrambles the values"
            yield Fault(message, "export it again from the source scene, with lossless images")
    if len(sizes) > 1:
        yield Fault("the images differ in size, and viewers take one size for all", _REWRITE)


def _is_lossy(webp: bytes) -> bool:
    offset = 12
    while (tag := webp[offset : offset + 4]) not in (b"VP8 ", b"VP8L", b""):
        size = int.from_bytes(webp[offset + 4 : offset + 8], "little")
        offset += 8 + size + size % 2
    return tag == b"VP8 "


def _texel_faults(textures: Textures) -> Iterator[Fault]:
    if untagged := textures.untagged_rotations():
        message = f"{untagged:,} rotations have a tag below {FIRST_TAG}"
        yield Fault(message, f"{_REWRITE}, which reads them as no rotation")
    if stray := textures.stray_labels():
        message = (
            f"{stray:,} labels lie past the {len(textures.centroids):,} entries of the palette"
        )
        yield Fault(message, f"{_REWRITE}, which reads them as no SH")
    scene, most = textures.meta.scene, textures.greatest_alpha_v3()
    if most > 1 and isinstance(scene, Scene) and scene.opacity is None:
        message = "some opacities are above 1, but 'opacity' does not say so"
        yield Fault(message, f'add "opacity": {{"max": {most:.4f}}} to meta.json')
