"""Reads the arrays of an SPZ file, whichever container holds them."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from convertkit import InputError, Limits
from convertkit.plugin import Source
from convertkit.runtime import allocate, blocks, task, thread_map
from convertkit_plugins.spz import GZIP_MAGIC
from convertkit_plugins.spz.gzip_pieces import PIECE_BYTES, inflate_pieces, piece_rows
from convertkit_plugins.spz.header import HEADER_BYTES, Header

V4_HEADER_BYTES = 32
V4_TABLE_ENTRY = struct.Struct("<QQ")
_INPUT_BYTES = 1 << 17
# The most that one compressed byte can stand for, which bounds the count by the file's size.
_DEFLATE_RATIO = 1032
_ZSTD_RATIO = 32768


class Payload(ABC):
    header: Header
    trailing = 0
    """The bytes of the file that follow the container; known after `finish`."""

    @abstractmethod
    def check_size(self) -> None:
        """Refuse a header that claims more than the file could hold."""

    @abstractmethod
    def arrays(self) -> dict[str, NDArray[np.uint8]]:
        """Every array by name, as (N, bytes for each splat)."""

    @abstractmethod
    def finish(self, limits: Limits) -> bytes:
        """What the container holds besides the header and the arrays that were read."""

    def _ends_inside(self, array: str) -> InputError:
        return InputError(
            f"ends inside the {array} of its {self.header.count:,} splats; "
            "the copy may be incomplete"
        )

    def _refuse_above(self, most: int, size: int) -> None:
        if self.header.array_bytes > most:
            raise InputError(
                f"claims {self.header.count:,} splats, which need {self.header.array_bytes:,} "
                f"bytes, more than its {size:,} can hold; the copy may be incomplete"
            )


class Bare(Payload):
    """The content of a version 1 to 3 file, with no gzip around it."""

    ratio = 1

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size = file, size
        self.header = Header.parse(self._read(HEADER_BYTES))

    def check_size(self) -> None:
        self._refuse_above(self._size * self.ratio - HEADER_BYTES, self._size)

    def take(self, length: int, array: str) -> bytes:
        """The next `length` bytes of the array with this name."""
        data = self._read(length)
        if len(data) < length:
            raise self._ends_inside(array)
        return data

    def arrays(self) -> dict[str, NDArray[np.uint8]]:
        arrays = {}
        with task("reading SPZ", self.header.array_bytes) as advance:
            for name, width in self.header.widths.items():
                # Allocated in turn, so that the earlier arrays have shown the count to be true.
                arrays[name] = array = allocate((self.header.count, width), np.uint8)
                for rows in blocks(len(array)):
                    data = self.take(array[rows].size, name)
                    array[rows] = np.frombuffer(data, np.uint8).reshape(-1, width)
                    advance(len(data))
        return arrays

    def _read(self, length: int) -> bytes:
        """The next `length` bytes, or all that are left."""
        return self._file.read(min(length, self._size))

    def finish(self, limits: Limits) -> bytes:
        rest = self._read(limits.header_bytes + 1)
        limits.check("header_bytes", len(rest))
        return rest


class Gzip(Bare):
    """Versions 1 to 3. Unlike `GzipFile`, this counts members and lets other bytes follow them."""

    ratio = _DEFLATE_RATIO

    def __init__(self, file: BinaryIO, source: Source) -> None:
        self.members = 0
        self._source, self._read_in_pieces = source, False
        self._start_member(b"")
        super().__init__(file, source.size)

    def arrays(self) -> dict[str, NDArray[np.uint8]]:
        count, start = self.header.count, HEADER_BYTES
        sizes = [
            (rows.stop - rows.start) * width
            for width in self.header.widths.values()
            for rows in piece_rows(count, width)
        ]
        is_large = self.header.array_bytes >= PIECE_BYTES
        content = inflate_pieces(self._source.buffer(), [start, *sizes]) if is_large else None
        if content is None:
            return super().arrays()
        self._read_in_pieces = True
        return {
            name: content[start : (start := start + count * width)].reshape(count, width)
            for name, width in self.header.widths.items()
        }

    def _start_member(self, data: bytes) -> None:
        self._inflater, self._input = zlib_ng.decompressobj(31), data
        self.members += 1

    def _read(self, length: int) -> bytes:
        parts = []
        while length and not self._read_in_pieces and not self._at_end():
            data = self._input or self._file.read(_INPUT_BYTES)
            try:
                parts.append(self._inflater.decompress(data, length))
            except zlib_ng.error as error:  # type: ignore[misc]
                raise InputError(f"the gzip stream is damaged ({error})") from error
            if not (data or parts[-1] or self._inflater.eof):
                raise InputError("the gzip stream is cut short; the copy may be incomplete")
            self._input = self._inflater.unconsumed_tail
            length -= len(parts[-1])
        return b"".join(parts)

    def _at_end(self) -> bool:
        if not self._inflater.eof:
            return False
        following = self._inflater.unused_data + self._file.read(len(GZIP_MAGIC))
        if following.startswith(GZIP_MAGIC):
            self._start_member(following)
            return False
        self.trailing = len(following) + self._size - self._file.tell()
        return True


class Streams(Payload):
    """Version 4: a plain header and table, then one zstd stream for each array."""

    def __init__(self, source: Source, header: Header) -> None:
        self.header = header
        self._source = source
        rest = source.read_exactly(HEADER_BYTES, V4_HEADER_BYTES - HEADER_BYTES, "the SPZ header")
        self._table_offset = int.from_bytes(rest[:4], "little")
        self.reserved = rest[4:]
        self._spans: dict[str, slice] = {}

    def check_size(self) -> None:
        header = self.header
        widths = header.widths if header.count else {}
        if header.streams != len(widths):
            raise InputError(
                f"has {header.streams} streams, but {header.count:,} splats "
                f"of SH degree {header.sh_degree} need {len(widths)}"
            )
        if self._table_offset < V4_HEADER_BYTES:
            raise InputError(f"its table of streams is at byte {self._table_offset}, in the header")
        size = V4_TABLE_ENTRY.size * header.streams
        table = self._source.read_exactly(self._table_offset, size, "the table of streams")
        end = self._table_offset + size
        entries = V4_TABLE_ENTRY.iter_unpack(table)
        for (name, width), (stored, plain) in zip(widths.items(), entries, strict=True):
            if plain != header.count * width:
                raise InputError(
                    f"its table gives the {name} {plain:,} bytes, "
                    f"but {header.count:,} splats need {header.count * width:,}"
                )
            self._spans[name] = slice(end, end + stored)
            end += stored
            self._source.require(end, f"the {name}")
        self._refuse_above(end * _ZSTD_RATIO, self._source.size)
        self.trailing = self._source.size - end

    def arrays(self) -> dict[str, NDArray[np.uint8]]:
        if not self._spans:
            return {
                name: np.empty((0, width), np.uint8) for name, width in self.header.widths.items()
            }
        # The smallest array shows that the count is true before room is made for the others.
        arrays = {"alphas": self._array("alphas")}
        names = [name for name in reversed(self._spans) if name not in arrays]  # longest first
        return arrays | dict(zip(names, thread_map(self._array, names, "reading SPZ"), strict=True))

    def _array(self, name: str) -> NDArray[np.uint8]:
        import zstandard

        array = allocate((self.header.count, self.header.widths[name]), np.uint8)
        data = self._source.buffer()[self._spans[name]]
        stream = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
        unfilled = array.reshape(-1).data
        try:
            while unfilled and (length := stream.readinto(unfilled)):
                unfilled = unfilled[length:]
            if not unfilled and stream.read(1):
                raise InputError(f"the stream of {name} is longer than its table says")
        except zstandard.ZstdError as error:
            raise InputError(f"the stream of {name} is damaged ({error})") from error
        if unfilled:
            raise self._ends_inside(name)
        return array

    def finish(self, limits: Limits) -> bytes:
        length = self._table_offset - V4_HEADER_BYTES
        limits.check("header_bytes", length)
        return self._source.read(V4_HEADER_BYTES, length)


@contextmanager
def open_payload(source: Source) -> Iterator[Payload]:
    """Reads the header only."""
    with source.open() as file:
        if source.head.startswith(GZIP_MAGIC):
            yield Gzip(file, source)
        elif (bare := Bare(file, source.size)).header.version < 4:
            yield bare
        else:
            yield Streams(source, bare.header)
