"""Builds PNG files from horizontal strips that are compressed once and used again.

Consecutive screenshots differ in a strip or two. Encoding each of them whole would take twenty times as long as all
the rest of the simulation, and no image library offers this.
"""

import struct
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

_ADLER_MODULUS = 65521
_FILTER_SUB, _FILTER_UP = 1, 2
_ZLIB_HEADER = b"\x78\x01"
_LAST_DEFLATE_BLOCK = b"\x03\x00"


class Strip(NamedTuple):
    deflated: bytes
    checksum: int
    size: int


def compress_strip(rgb: NDArray[np.uint8]) -> Strip:
    """Rows of pixels in a form that depends on no other strip."""
    pixels = rgb.reshape(len(rgb), -1)
    # Flat colours become runs of zeros: a row is stored as "same as above", or as differences from the left.
    lines = np.zeros((len(pixels), 1 + pixels.shape[1]), np.uint8)
    lines[:, 0] = _FILTER_UP
    above = b""
    for number, row in enumerate(pixels):
        if above != (above := row.tobytes()):
            lines[number, :4] = _FILTER_SUB, *above[:3]
            np.subtract(row[3:], row[:-3], out=lines[number, 4:])
    deflater = zlib_ng.compressobj(1, wbits=-15, strategy=zlib_ng.Z_RLE)
    deflated = deflater.compress(lines.data) + deflater.flush(zlib_ng.Z_FULL_FLUSH)
    return Strip(deflated, zlib_ng.adler32(lines.data), lines.size)


def join_strips(strips: Iterable[Strip], width: int, height: int) -> bytes:
    """An 8-bit RGB PNG of the strips, top first."""
    parts, low, high = [_ZLIB_HEADER], 1, 0
    for strip in strips:
        parts.append(strip.deflated)
        # zlib's adler32_combine, which Python does not expose.
        high = (high + (strip.checksum >> 16) + strip.size * (low - 1)) % _ADLER_MODULUS
        low = (low + (strip.checksum & 0xFFFF) - 1) % _ADLER_MODULUS
    parts += [_LAST_DEFLATE_BLOCK, struct.pack(">HH", high, low)]
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header) + _chunk(b"IDAT", b"".join(parts)) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib_ng.crc32(kind + data))
