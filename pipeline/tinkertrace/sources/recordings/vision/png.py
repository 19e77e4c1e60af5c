"""Decodes one region of a PNG file, at a fraction of the cost of the whole picture.

A PNG is one deflate stream of rows, each stored as its difference from the pixels to the left and above. So the stream
is inflated no further than the region's last row, and only the pixels that the region depends on are reconstructed:
none to its right, none above the nearest row that does not refer upwards, and repeated rows and columns only once.
libpng does that, from a small PNG made of just those bytes.
"""

import struct
from typing import cast

import cv2
import numpy as np
from zlib_ng import zlib_ng

from tinkertrace.sources.recordings.vision.pixels import Box, Pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">IIBBBBB")
_GREY, _COLOUR, _PALETTE, _GREY_ALPHA, _COLOUR_ALPHA = 0, 2, 3, 4, 6
_CHANNELS = {_GREY: 1, _COLOUR: 3, _PALETTE: 1, _GREY_ALPHA: 2, _COLOUR_ALPHA: 4}
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)
# Bands this small stay in the processor's cache and reuse each other's memory.
_BAND_BYTES = 200_000


class Png:
    """A PNG file whose checksums hold. Damage raises ValueError, here or in `region`."""

    def __init__(self, data: bytes) -> None:
        chunks = _read_chunks(data)
        header = chunks[b"IHDR"]
        if len(header) != _HEADER.size:
            raise ValueError("no header")
        width, height, self._depth, self._kind, _, _, self._interlace = _HEADER.unpack(header)
        if not width or not height or self._kind not in _CHANNELS or self._depth not in (1, 2, 4, 8, 16):
            raise ValueError("impossible header")
        self.width: int = width
        self.height: int = height
        self.is_grey = self._kind in (_GREY, _GREY_ALPHA)
        self._palette = _chunk(b"PLTE", chunks[b"PLTE"]) if self._kind == _PALETTE else b""
        self._stream = chunks[b"IDAT"]
        self._pixel_bits: int = _CHANNELS[self._kind] * self._depth
        self._row_bytes = 1 + self._bytes(width)
        self._band_rows = max(1, _BAND_BYTES // self._row_bytes)
        self._rewind()

    def region(self, box: Box) -> Pixels:
        if self._interlace or box == (0, 0, self.width, self.height):
            return self._decode(self.width, self.height, self._stream)[box.top : box.bottom, box.left : box.right]
        self._inflate(box)
        first = self._first_needed(box.top)
        filters = np.frombuffer(self._filters[first : box.bottom], np.uint8)
        if filters.max() > _PAETH:
            raise ValueError("unknown filter")
        refers_left = self._depth < 8 or ((filters != _NONE) & (filters != _UP)).any()
        left = 0 if refers_left else box.left
        columns = slice(1 + self._bytes(left), 1 + self._bytes(box.right))
        rows = np.empty((box.bottom - first, 1 + columns.stop - columns.start), np.uint8)
        rows[:, 0] = filters
        for start in range(first - first % self._band_rows, box.bottom, self._band_rows):
            part = self._bands[start][max(first - start, 0) : box.bottom - start, columns]
            rows[max(start - first, 0) :][: len(part), 1:] = part
        # A row that repeats the one above is reconstructed once. Most rows of a plain interface do.
        is_new = (filters != _UP) | (rows[:, 1:].max(axis=1) > 0)
        is_new[0] = True
        rows = rows[is_new]
        if left < box.left and self._depth >= 8:
            rows = _without_plain_columns(rows, box.left, self._pixel_bits // 8)
            left = box.right - (rows.shape[1] - 1) * 8 // self._pixel_bits
        pixels = self._decode(box.right - left, len(rows), zlib_ng.compress(rows.data, 0))
        return pixels[is_new.cumsum()[box.top - first :] - 1, box.left - left :]

    def _bytes(self, pixels: int) -> int:
        return (pixels * self._pixel_bits + 7) // 8

    def _rewind(self) -> None:
        # Without the two bytes of zlib's header there is no Adler sum to compute; the chunks' checksums cover the data.
        # `decompressobj` would copy the unread input at each band, and takes a third longer.
        self._inflater = zlib_ng._ZlibDecompressor(-zlib_ng.MAX_WBITS)  # type: ignore[no-untyped-call]
        self._unread = memoryview(self._stream)[2:]
        self._filters = b""
        self._bands: dict[int, Pixels] = {}

    def _first_needed(self, row: int) -> int:
        """The nearest row, at or above this one, that does not refer to the one above it."""
        return max(0, self._filters.rfind(_NONE, 0, row + 1), self._filters.rfind(_SUB, 0, row + 1))

    def _inflate(self, box: Box) -> None:
        """Inflate as far as the box's last row, and hold the bands that it, or a box grown from it, may need."""
        if self._bands and self._first_needed(box.top) < next(iter(self._bands)):
            self._rewind()
        while (start := len(self._filters)) < box.bottom:
            band = self._read(min(self._band_rows, self.height - start) * self._row_bytes)
            self._filters += band[:: self._row_bytes]
            self._bands[start] = np.frombuffer(band, np.uint8).reshape(-1, self._row_bytes)
            needed = self._first_needed(max(0, min(start, 2 * box.top - box.bottom)))
            while (oldest := next(iter(self._bands))) + self._band_rows <= needed:
                del self._bands[oldest]

    def _read(self, size: int) -> bytes:
        """The next bytes of the rows."""
        given, self._unread = self._unread, memoryview(b"")
        try:
            band = self._inflater.decompress(given, size)
        except (zlib_ng.error, EOFError):  # type: ignore[misc]  # Its stub declares an instance.
            raise ValueError("broken stream") from None
        if len(band) < size:
            raise ValueError("short stream")
        return band

    def _decode(self, width: int, height: int, stream: bytes) -> Pixels:
        header = _HEADER.pack(width, height, self._depth, self._kind, 0, 0, self._interlace)
        file = b"".join([SIGNATURE, _chunk(b"IHDR", header), self._palette, _chunk(b"IDAT", stream), _chunk(b"IEND")])
        pixels = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
        if pixels is None:
            raise ValueError("refused by libpng")
        return cast(Pixels, pixels)


def _without_plain_columns(rows: Pixels, count: int, pixel_bytes: int) -> Pixels:
    """Of the first `count` columns, leaves out each that repeats the one to its left.

    In a stretch of zeros all do but the first. A row of averages needs up to 8 more to halve a difference away.
    """
    settling = 1 + 8 * np.count_nonzero(rows[:, 0] == _AVERAGE)
    is_busy = rows[:, 1 : 1 + count * pixel_bytes].max(axis=0).reshape(count, pixel_bytes) @ np.ones(pixel_bytes) > 0
    columns = np.arange(count)
    since_busy = columns - np.maximum.accumulate(columns * is_busy)
    is_kept = np.ones(rows.shape[1], bool)
    is_kept[1 : 1 + count * pixel_bytes] = (since_busy <= settling).repeat(pixel_bytes)
    return rows.compress(is_kept, axis=1)


def _chunk(name: bytes, content: bytes = b"") -> bytes:
    checksum = zlib_ng.crc32(content, zlib_ng.crc32(name))
    return b"".join([len(content).to_bytes(4), name, content, checksum.to_bytes(4)])


def _read_chunks(data: bytes) -> dict[bytes, bytes]:
    """The header, palette and pixel stream. Colour profiles and the rest, which libpng warns about, are left out."""
    parts: dict[bytes, list[memoryview]] = {b"IHDR": [], b"PLTE": [], b"IDAT": []}
    view, start = memoryview(data), len(SIGNATURE)
    while (name := data[start + 4 : start + 8]) != b"IEND":
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if end + 4 > len(data) or not name.isalpha():
            raise ValueError("cut short")
        if name in parts:
            if zlib_ng.crc32(view[start + 4 : end]) != int.from_bytes(view[end : end + 4]):
                raise ValueError("wrong checksum")
            parts[name].append(view[start + 8 : end])
        start = end + 4
    return {name: b"".join(views) for name, views in parts.items()}
