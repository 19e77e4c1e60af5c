"""Draws the simulated app: the palette, the program, the run button, and the yellow things that resemble it.

There is no lettering: it would make every screenshot several times as large, and a study has a hundred thousand.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from tinkertrace.simulate.canvas import INDENT, ROW_HEIGHT, Block
from tinkertrace.simulate.palette import BY_CATEGORY, KINDS, Kind
from tinkertrace.simulate.png import Strip, compress_strip, join_strips
from tinkertrace_schemas.vocabulary import CATEGORY_COLOURS

Point = tuple[int, int]
Image = NDArray[np.uint8]

WIDTH, HEIGHT = 1366, 768
ZOOM = 0.675
CANVAS = (310, 48)
RUN, RUN_RADIUS = (1308, 722), 30
STOP = (1243, 722)
CONNECT = (1326, 24)
MENU_SIZE = (120, 84)
PALETTE_DOTS = {category: (30, 72 + 52 * number) for number, category in enumerate(BY_CATEGORY)}
PALETTE_BLOCKS = {kind: (70, 70 + 56 * number) for number, kind in enumerate(KINDS)}
HAT_TRIANGLE = (17, 16)
"""From a hat's top left corner."""

_STRIP_HEIGHT = 32
_ROW = round(ROW_HEIGHT * ZOOM)
_HAT_CAP = 14
_WHITE, _YELLOW, _PRESSED = "#FFFFFF", "#FFD500", "#E6C000"


class Sprite(NamedTuple):
    """Something drawn over the empty app: a block of so many rows, `menu`, or the run button `pressed`."""

    what: Kind | str
    x: int
    y: int
    rows: int = 1


PRESSED_RUN = Sprite("pressed", RUN[0] - RUN_RADIUS - 1, RUN[1] - RUN_RADIUS - 1)


def on_screen(position: Point) -> Point:
    """The pixel at which a position in the editor's units is shown."""
    return CANVAS[0] + round(position[0] * ZOOM), CANVAS[1] + round(position[1] * ZOOM)


def block_sprite(block: Block, corner: Point) -> Sprite:
    return _sprite(block.kind, corner, block.rows)


def screenshot(sprites: Iterable[Sprite]) -> bytes:
    """A PNG of the app with the sprites on it, later ones on top."""
    crossing: list[list[Sprite]] = [[] for _ in range(HEIGHT // _STRIP_HEIGHT)]
    for sprite in sprites:
        bottom = sprite.y + len(_picture(sprite.what, sprite.rows)[0]) - 1
        for strip in crossing[sprite.y // _STRIP_HEIGHT : bottom // _STRIP_HEIGHT + 1]:
            strip.append(sprite)
    return join_strips([_strip(number, tuple(strip)) for number, strip in enumerate(crossing)], WIDTH, HEIGHT)


@lru_cache(maxsize=4096)
def _strip(number: int, sprites: tuple[Sprite, ...]) -> Strip:
    top = number * _STRIP_HEIGHT
    pixels = _empty_app()[top : top + _STRIP_HEIGHT].copy()
    for sprite in sprites:
        _paste(pixels, sprite._replace(y=sprite.y - top))
    return compress_strip(pixels)


def _paste(image: Image, sprite: Sprite) -> None:
    picture, mask = _picture(sprite.what, sprite.rows)
    target = image[max(0, sprite.y) : sprite.y + len(picture), sprite.x : sprite.x + picture.shape[1]]
    hidden = max(0, -sprite.y)
    shown = np.s_[hidden : hidden + len(target), : target.shape[1]]
    cv2.copyTo(picture[shown], mask[shown], target)


def _sprite(kind: Kind, corner: Point, rows: int) -> Sprite:
    return Sprite(kind, corner[0], corner[1] - (_HAT_CAP if kind.shape == "hat" else 0), rows)


@cache
def _empty_app() -> Image:
    image = np.full((HEIGHT, WIDTH, 3), 249, np.uint8)
    image[:, : CANVAS[0]] = 243
    image[:, :60] = image[: CANVAS[1]] = 255
    image[CANVAS[1]] = 220
    for category, centre in PALETTE_DOTS.items():
        cv2.circle(image, centre, 11, _rgb(CATEGORY_COLOURS[category]), -1)
    for kind, corner in PALETTE_BLOCKS.items():
        _paste(image, _sprite(kind, corner, 1))
    cv2.circle(image, CONNECT, 23, _rgb(_YELLOW), -1)
    cv2.rectangle(image, (CONNECT[0] - 8, CONNECT[1] - 11), (CONNECT[0] + 8, CONNECT[1] + 11), _rgb(_WHITE), -1)
    cv2.rectangle(image, (CONNECT[0] - 4, CONNECT[1] - 6), (CONNECT[0] + 4, CONNECT[1] + 2), _rgb(_YELLOW), -1)
    cv2.circle(image, STOP, 24, _rgb("#D42715"), -1)
    cv2.rectangle(image, (STOP[0] - 8, STOP[1] - 8), (STOP[0] + 8, STOP[1] + 8), _rgb(_WHITE), -1)
    _run_button(image, RUN, _YELLOW)
    return image


@cache
def _picture(what: Kind | str, rows: int) -> tuple[Image, Image]:
    """A sprite's pixels, and the mask of those that it covers."""
    if isinstance(what, Kind):
        picture = _block_picture(what, rows)
    elif what == "menu":
        picture = np.full((MENU_SIZE[1], MENU_SIZE[0], 3), 200, np.uint8)
        picture[1:-1, 1:-1] = 255
        picture[MENU_SIZE[1] // 3 :: MENU_SIZE[1] // 3] = 200
    else:
        centre = RUN_RADIUS + 1
        picture = np.full((2 * centre + 1, 2 * centre + 1, 3), 249, np.uint8)
        _run_button(picture, (centre, centre), _PRESSED)
    return picture, np.asarray(picture.any(axis=2), np.uint8)


def _block_picture(kind: Kind, rows: int) -> Image:
    colour = _rgb(CATEGORY_COLOURS[kind.category])
    top = _HAT_CAP if kind.shape == "hat" else 0
    width, height = (120, _ROW - 8) if kind.shape == "condition" else (190, rows * _ROW)
    picture = np.zeros((top + height, width, 3), np.uint8)
    picture[top:-1] = colour
    picture[top + _ROW : -_ROW, round(INDENT * ZOOM) :] = 0
    if kind.shape == "hat":
        cv2.ellipse(picture, (36, top), (36, top), 0, 180, 360, colour, -1)
        _triangle(picture, (HAT_TRIANGLE[0], top + HAT_TRIANGLE[1]), 18)
    for number in range(len(kind.parameters)):
        picture[7 : min(height, _ROW) - 8, 40 + 36 * number : 68 + 36 * number] = 255
    return picture


def _run_button(image: Image, centre: Point, colour: str) -> None:
    cv2.circle(image, centre, RUN_RADIUS, _rgb(colour), -1, cv2.LINE_AA)
    _triangle(image, centre, RUN_RADIUS)


def _triangle(image: Image, centre: Point, radius: int) -> None:
    corners = np.array([(-0.25, -0.43), (-0.25, 0.43), (0.5, 0)]) * radius + centre
    cv2.fillConvexPoly(image, corners.round().astype(np.int32), _rgb(_WHITE), cv2.LINE_AA)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
