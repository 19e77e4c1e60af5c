"""Writes figures at the width of a journal's column, and clears away those of an earlier export."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape
from pathlib import Path

import msgspec
import vl_convert

from tinkertrace.digest import digest
from tinkertrace.report.charts.style import NARROW, WIDE
from tinkertrace.report.figures import Figure
from tinkertrace.store.files import remove, replacing

COLUMNS = {"single": (NARROW, 85), "double": (WIDE, 175)}
"""The width of the layout in pixels, and of the file in millimetres."""
_POINTS = 72 / 25.4
_RECEIPT = ".tinkertrace-figures.json"


class _Receipt(msgspec.Struct):
    """What an export wrote into a study's folder."""

    store: str = ""
    files: dict[str, str] = {}


def save_figures(figures: Mapping[str, Iterable[Figure]], out: Path, column: str, store: Path) -> list[Path]:
    """Each study's figures as SVG and PDF, and their captions in one text file."""
    owner = digest(bytes(store.resolve()))
    for receipt in list(out.glob(f"*/{_RECEIPT}")):
        if receipt.parent.name not in figures and _read_receipt(receipt.parent).store == owner:
            _replace(receipt.parent, {}, owner)
    return [path for study, own in figures.items() for path in _replace(out / study, _files(own, column), owner)]


def _files(figures: Iterable[Figure], column: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    captions, (pixels, millimetres) = [], COLUMNS[column]
    for figure in figures:
        drawn = vl_convert.vegalite_to_svg(figure.draw(width=pixels), allowed_base_urls=[])
        files[f"{figure.name}.svg"] = _sized(drawn, figure.title, pixels, millimetres, "mm").encode()
        # The converter makes a point of each pixel.
        files[f"{figure.name}.pdf"] = vl_convert.svg_to_pdf(
            _sized(drawn, figure.title, pixels, millimetres * _POINTS, "px")
        )
        captions.append(f"{figure.name}\n{figure.title}\n{figure.caption}\n")
    return files | ({"captions.txt": "\n".join(captions).encode()} if captions else {})


def _sized(svg: str, title: str, pixels: int, column: float, unit: str) -> str:
    """As wide as the column. A smaller chart is centred, so that all figures have text of one size."""
    start, content = svg.split(">", 1)
    before, width, height, after = re.split(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*"', start)
    page = max(pixels, float(width))
    size = f'width="{column:g}{unit}" height="{column * float(height) / page:g}{unit}"'
    view = f'viewBox="{(float(width) - page) / 2:g} 0 {page:g} {height}"'
    return f"{before}{size} {view}{after}><title>{escape(title)}</title>{content}"


def _replace(folder: Path, files: Mapping[str, bytes], owner: str) -> list[Path]:
    """An earlier export's file goes only if it is still as it was written: an edited one is the user's."""
    earlier = _read_receipt(folder).files
    for path in folder.glob("*"):
        if path.name in earlier.keys() - files and path.is_file() and digest(path.read_bytes()) == earlier[path.name]:
            remove(path)
    if not files:
        (folder / _RECEIPT).unlink(missing_ok=True)
        with suppress(OSError):  # It holds files of the user's, or was never made.
            folder.rmdir()
        return []
    receipt = _Receipt(owner, {name: digest(content) for name, content in files.items()})
    for name, content in {_RECEIPT: msgspec.json.encode(receipt), **files}.items():
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)
    return [folder / name for name in files]


def _read_receipt(folder: Path) -> _Receipt:
    try:
        return msgspec.json.decode((folder / _RECEIPT).read_bytes(), type=_Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return _Receipt()
