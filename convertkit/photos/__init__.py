"""Finds, decodes, undistorts and writes the photos, masks and depth maps of a capture."""

from convertkit.photos.attachment import NO_PHOTOS, images_with_photos, with_photos
from convertkit.photos.decoding import depth_file, mask_file
from convertkit.photos.delivery import write_photos
from convertkit.photos.extensions import with_extensions
from convertkit.photos.matching import photo_files, photo_names, photo_sizes
from convertkit.photos.replacing import is_folder_of
from convertkit.photos.undistortion import undistorted

__all__ = [
    "NO_PHOTOS",
    "depth_file",
    "images_with_photos",
    "is_folder_of",
    "mask_file",
    "photo_files",
    "photo_names",
    "photo_sizes",
    "undistorted",
    "with_extensions",
    "with_photos",
    "write_photos",
]
