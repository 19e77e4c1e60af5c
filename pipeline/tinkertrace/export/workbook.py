"""Writes Excel workbooks. Each cell has its type, so that none is a formula or a link.

XlsxWriter lays out each sheet, and polars fills in the rows, which is over ten times as fast as writing cell by cell.
"""

import io
import re
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs
import xlsxwriter

from tinkertrace.export.cells import flat
from tinkertrace.tables.times import SERIAL_OF_1970

SHEET_ROWS = 1_048_575
"""Excel's limit, less the header."""
_CELL_UNITS = 32_767
_CUT = " [cut: the CSV export has it whole]"
_ROWS_AT_ONCE = 10_000
_DAY_US = 86_400e6
_DATE_FORMATS = {pl.Datetime: "yyyy-mm-dd hh:mm:ss.000", pl.Date: "yyyy-mm-dd"}
# XML cannot hold these as they are. ECMA-376 has an escape for them, in its type ST_Xstring.
_ESCAPES = {chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)}
_ESCAPES |= {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: pl.DataFrame
    """At most SHEET_ROWS."""
    choices: Sequence[tuple[str, range, list[str]]] = ()
    """Each gives some rows of a column a drop-down list."""


def write_sheets(sheets: Sequence[Sheet], path: Path) -> None:
    laid_out = io.BytesIO()
    with xlsxwriter.Workbook(laid_out, {"in_memory": True}) as book:
        for sheet in sheets:
            _lay_out(book, sheet)
    frames = {f"xl/worksheets/sheet{number}.xml": sheet.rows for number, sheet in enumerate(sheets, 1)}
    with (
        zipfile.ZipFile(laid_out) as parts,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
        # After a kill, a sheet must not lie on in the system's temporary folder.
        tempfile.TemporaryDirectory(dir=path.parent) as scratch,
    ):
        for name in parts.namelist():
            if name in frames and frames[name].height:
                _fill(parts.read(name).decode(), frames[name], filled := Path(scratch, "sheet"))
                archive.write(filled, name)
            else:
                archive.writestr(name, parts.read(name))


def _lay_out(book: Any, sheet: Sheet) -> None:
    """All but the rows. Blank cells in the place of the last give the sheet its size, and `_fill` their formats."""
    frame, page = sheet.rows, book.add_worksheet(sheet.name)
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, frame.height, frame.width - 1)
    page.write_row(0, 0, frame.columns, book.add_format({"bold": True, "bottom": 1}))
    for index, column in enumerate(_plain(frame.head(200))):
        longest = max(len(str(value)) for value in [f"{column.name}...", *column.drop_nulls()])
        page.set_column(index, index, min(max(longest, 9), 60) + 2)
        if frame.height:
            look = book.add_format({"num_format": _DATE_FORMATS.get(column.dtype.base_type(), "General")})
            page.write_blank(frame.height, index, None, look)
    for heading, rows, options in sheet.choices:
        if rows:
            index = frame.get_column_index(heading)
            page.data_validation(rows.start + 1, index, rows.stop, index, {"validate": "list", "source": options})


def _fill(laid_out: str, frame: pl.DataFrame, path: Path) -> None:
    start, _, rest = laid_out.rpartition("<row ")
    blanks, _, end = rest.partition("</row>")
    places = re.findall(r'<c r="([A-Z]+)\d+"( s="\d+")?', blanks)
    with path.open("wb") as file:
        file.write(start.encode())
        for offset in range(0, frame.height, _ROWS_AT_ONCE):
            rows = _plain(frame.slice(offset, _ROWS_AT_ONCE))
            number = pl.lit(pl.int_range(offset + 2, offset + 2 + rows.height, eager=True).cast(pl.String))
            cells = [
                pl.concat_str(pl.lit(f'<c r="{letter}'), number, pl.lit(f'"{style}'), _content(column), pl.lit("</c>"))
                for column, (letter, style) in zip(rows, places, strict=True)
            ]
            xml = pl.concat_str(pl.lit('<row r="'), number, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
            rows.select(xml).write_csv(file, include_header=False, quote_style="never")
        file.write(end.encode())


def _plain(frame: pl.DataFrame) -> pl.DataFrame:
    return flat(frame).with_columns(cs.datetime().dt.replace_time_zone(None))


def _content(column: pl.Series) -> pl.Expr:
    """A cell's type and value, or null for an empty one."""
    cell = pl.col(column.name)
    if column.dtype == pl.String:
        long = column.filter(column.str.len_bytes() > _CELL_UNITS)
        fitted = cell.replace({text: _fitted(text) for text in long})
        # Only where a text could be read as an escape, since openpyxl decodes none.
        is_like_escape = fitted.str.contains(r"_x[[:xdigit:]]{4}[_\p{C}]")
        guarded = pl.when(is_like_escape).then(fitted.str.replace_all("_(x[[:xdigit:]]{4})", "_x005F_$1"))
        return _text(guarded.otherwise(fitted).str.replace_many(_ESCAPES))
    if column.dtype == pl.Boolean:
        return pl.format(' t="b"><v>{}</v>', cell.cast(pl.UInt8))
    if column.dtype.is_temporal():
        cell = cell.dt.epoch("us") / _DAY_US + SERIAL_OF_1970
    number = pl.format("><v>{}</v>", cell)
    return pl.when(cell.is_finite()).then(number).otherwise(_text(cell.cast(pl.String).str.to_lowercase()))


def _text(escaped: pl.Expr) -> pl.Expr:
    return pl.format(' t="inlineStr"><is><t xml:space="preserve">{}</t></is>', escaped)


def _fitted(text: str) -> str:
    """Excel counts a cell's length in UTF-16."""
    if len(units := text.encode("utf-16-le")) <= 2 * _CELL_UNITS:
        return text
    return units[: 2 * (_CELL_UNITS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
