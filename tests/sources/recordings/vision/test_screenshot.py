import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.sources.recordings.vision.scenes import Scene
from tinkertrace.errors import UnreadableError
from tinkertrace.sources.recordings.vision.buttons import button_of
from tinkertrace.sources.recordings.vision.pixels import Box
from tinkertrace.sources.recordings.vision.png import SIGNATURE, Png
from tinkertrace.sources.recordings.vision.screenshot import Screenshot

# Colour type, bit depth and channels.
KINDS = [(2, 8, 3), (6, 8, 4), (2, 16, 3), (6, 16, 4), (3, 8, 1), (3, 4, 1), (3, 1, 1), (0, 8, 1), (0, 2, 1), (4, 8, 2)]


def chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def png(width, height, rows, kind=2, depth=8, interlace=0, extra=b""):
    stream = zlib.compress(rows, 1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlace))
    palette = chunk(b"PLTE", (bytes(range(256)) * 3)[: 3 << depth]) if kind == 3 else b""
    parts = chunk(b"IDAT", stream[:7]) + chunk(b"IDAT", stream[7:])
    return SIGNATURE + header + extra + palette + parts + chunk(b"IEND", b"")


@given(st.sampled_from(KINDS), st.sets(st.integers(0, 4), min_size=1), st.integers(0, 999))
def test_any_region_of_any_png_is_what_libpng_gives_for_the_whole(layout, filters, seed):
    kind, depth, channels = layout
    random = np.random.default_rng(seed)
    width, height = int(random.integers(1, 900)), int(random.integers(1, 250))
    rows = random.integers(0, 4, (height, 1 + (width * channels * depth + 7) // 8), np.uint8) * 37
    rows[random.random(height) < 0.4] = 0
    rows[:, (random.random(rows.shape[1]) < 0.5).cumsum() % 40 < 30 * (seed % 2)] = 0
    rows[:, 0] = random.choice(sorted(filters), height)
    data = png(width, height, rows.tobytes(), kind, depth)
    whole, image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR), Png(data)
    for _ in range(5):
        left, right = sorted(random.choice(width + 1, 2, replace=False).tolist())
        top, bottom = sorted(random.choice(height + 1, 2, replace=False).tolist())
        assert np.array_equal(image.region(Box(left, top, right, bottom)), whole[top:bottom, left:right])


@pytest.mark.parametrize("seed", range(40))
def test_a_region_right_of_a_plain_stretch_is_exact_below_rows_of_averages(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(0, 256, (6, 1 + 3 * 120), np.uint8)
    rows[:, 1 + 3 * 10 : 1 + 3 * 110] = 0
    rows[:, 0] = 1, *random.choice([2, 3, 3, 4], 5)
    data = png(120, 6, rows.tobytes())
    whole = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    assert np.array_equal(Png(data).region(Box(108, 3, 120, 6)), whole[3:, 108:])


def interlaced(pixels):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = [b"\0" + row.tobytes() for y, x, down, across in passes for row in pixels[y::down, x::across, ::-1]]
    return png(*pixels.shape[1::-1], b"".join(rows), interlace=1)


def with_bad_profile(pixels):
    rows = b"".join(b"\0" + row.tobytes() for row in pixels[..., ::-1])
    return png(*pixels.shape[1::-1], rows, extra=chunk(b"iCCP", b"name\0\0junk"))


def avif(pixels):
    """OpenCV for Windows cannot write it."""
    Image.fromarray(pixels[..., ::-1]).save(file := io.BytesIO(), "avif", quality=95, speed=9)
    return file.getvalue()


ENCODINGS = {
    "interlaced": interlaced,
    "bad colour profile": with_bad_profile,
    "16 bits": lambda pixels: cv2.imencode(".png", pixels.astype(np.uint16) * 257)[1].tobytes(),
    "alpha left at zero": lambda pixels: cv2.imencode(".png", np.dstack([pixels, pixels[..., 0] * 0]))[1].tobytes(),
    **{
        extension: lambda pixels, extension=extension: cv2.imencode(extension, pixels)[1].tobytes()
        for extension in (".webp", ".bmp", ".tiff", ".ppm")
    },
    ".avif": avif,
    "progressive": lambda pixels: cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])[1].tobytes(),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_button_is_seen_in_any_encoding_with_nothing_on_stderr(encoding, tmp_path, capfd):
    path = tmp_path / "učenik.png"
    path.write_bytes(ENCODINGS[encoding](Scene().run(250, 150).pixels()))
    assert button_of("spike").at(Screenshot(path), 250, 150)
    assert capfd.readouterr().err == ""


def encoded(extension, change=lambda pixels: pixels):
    return cv2.imencode(extension, change(Scene().run(250, 150).pixels()))[1].tobytes()


def holed(data):
    return data[: len(data) // 2] + bytes(300) + data[len(data) // 2 + 300 :]


FAULTS = {
    "empty": ("empty", lambda: b""),
    "text": ("damaged", lambda: b"<html>Not found</html>"),
    "signature alone": ("damaged", lambda: SIGNATURE),
    "cut png": ("damaged", lambda: encoded(".png")[:-40]),
    "cut jpeg": ("damaged", lambda: encoded(".jpg")[:-400]),
    "cut webp": ("damaged", lambda: encoded(".webp")[:-400]),
    "cut bmp": ("damaged", lambda: encoded(".bmp")[:-400]),
    "huge bmp": ("oversized", lambda: encoded(".bmp")[:18] + struct.pack("<ii", 60_000, 60_000) + encoded(".bmp")[26:]),
    "holed png": ("damaged", lambda: holed(encoded(".png"))),
    "holed jpeg": ("damaged", lambda: holed(encoded(".jpg"))),
    "too few rows": ("damaged", lambda: png(320, 200, bytes(961 * 20))),
    "unknown filter": ("damaged", lambda: png(320, 200, b"\x07" * 961 * 200)),
    "huge": ("oversized", lambda: png(60_000, 60_000, b"")),
    "grey png": ("grey", lambda: encoded(".png", lambda pixels: pixels[..., 1])),
    "grey jpeg": ("grey", lambda: encoded(".jpg", lambda pixels: pixels[..., 1])),
    "black": ("blank", lambda: encoded(".png", np.zeros_like)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_screenshot_that_cannot_tell_says_why_and_nothing_else(fault, tmp_path, capfd):
    code, content = FAULTS[fault]
    (tmp_path / "shot.png").write_bytes(content())
    with pytest.raises(UnreadableError) as caught:
        button_of("spike").at(Screenshot(tmp_path / "shot.png"), 250, 150)
    assert caught.value.code == f"{code}_screenshot"
    assert capfd.readouterr().err == ""
