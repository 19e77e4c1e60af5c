"""Works out how a log's coordinates should map to screenshot pixels, when no click seems to hit the button."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tinkertrace.sources.recordings.vision.places import Place

_ZOOMS = (1.25, 1.5, 1.75, 2, 2.25, 2.5, 3, 3.5)
_MONITOR_WIDTHS = (1024, 1280, 1366, 1440, 1536, 1600, 1680, 1920, 2560, 3440, 3840)
_MONITOR_HEIGHTS = (720, 768, 800, 864, 900, 1024, 1050, 1080, 1200, 1440, 2160)
# A student who never ran may still have clicked once where some mapping puts the button.
_MIN_HITS = 2
_MAX_STRAYS = 0.02

Points = NDArray[np.complex128]
"""Positions as x + yj."""


@dataclass(frozen=True)
class PixelMapping:
    """Screenshot pixels are logged coordinates times `scale`, plus `offset`."""

    scale: float = 1
    offset: complex = 0j

    def apply(self, points: Points) -> Points:
        return points * self.scale + self.offset


def share_outside(pixels: Points, size: tuple[int, int]) -> float:
    is_inside = (pixels.real >= 0) & (pixels.real <= size[0]) & (pixels.imag >= 0) & (pixels.imag <= size[1])
    return 1 - float(is_inside.mean())


def better_mapping(
    clicks: Points, pointer: Points, button: Place, size: tuple[int, int], *, any_offset: bool
) -> tuple[PixelMapping, int] | None:
    """The mapping that keeps the pointer on the screen and puts most clicks on the button, with their number.

    Some offset moves any favourite spot onto the button. So only the sizes of monitors are tried, unless the present
    mapping is known to be wrong (`any_offset`).
    """
    centre = complex(button.x, button.y)
    scales = [1, *_ZOOMS, *(1 / zoom for zoom in _ZOOMS)]
    across = [way * width for width in (size[0], *_MONITOR_WIDTHS) for way in (1, -1)]
    down = [way * height * 1j for height in (size[1], *_MONITOR_HEIGHTS) for way in (1, -1)]
    rounds = [[PixelMapping(scale) for scale in scales] + [PixelMapping(1, offset) for offset in across + down]]
    if any_offset:
        rounds.append([PixelMapping(scale, offset) for scale in scales[1:] for offset in across + down])
        spots = {_spot(clicks, click, button.radius) for click in clicks[:: len(clicks) // 500 + 1]}
        rounds.append([PixelMapping(1, complex(np.round(centre - spot))) for spot in sorted(spots, key=abs)])
    for mappings in rounds:
        distances = (abs(mapping.apply(clicks) - centre) for mapping in mappings)
        hits = zip(mappings, (distance[distance <= button.radius] for distance in distances), strict=True)
        # Monitors differ by less than a button's width. Of offsets with equal hits, the true one centres them.
        for mapping, distance in sorted(hits, key=lambda hit: (-len(hit[1]), hit[1].sum())):
            if len(distance) < _MIN_HITS:
                break
            if share_outside(mapping.apply(pointer), size) <= _MAX_STRAYS:
                return mapping, len(distance)
    return None


def _spot(clicks: Points, click: complex, radius: float) -> complex:
    """The middle of the clicks that could be on one button with this one."""
    return complex(clicks[abs(clicks - click) <= 2 * radius].mean())
