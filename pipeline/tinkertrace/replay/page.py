"""Writes a page that draws programs. It holds its data, styles and scripts, and asks the network for nothing."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from tinkertrace.replay.raw import Picture
from tinkertrace.store.files import make_private, replacing
from tinkertrace_schemas.vocabulary import CATEGORY_COLOURS

PAGE_SUFFIXES = (".html", ".htm")


def write_page(
    path: Path, template: str, data: Mapping[str, Any], pictures: Mapping[int, Picture], **words: Any
) -> None:
    """For its owner alone. The template gets `words`, and its script gets `data`."""
    # With no `<`, nothing in the data can end the element that holds it.
    text = msgspec.json.encode({"colours": CATEGORY_COLOURS, **data}).decode().replace("<", "\\u003c")
    pieces = page_template(template).generate(data=Markup(text), pictures=pictures, **words)
    with replacing(path, guard=make_private) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(pieces)


def page_template(name: str) -> jinja2.Template:
    """By its path in the package. With `asset` it takes in another file as it is."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tinkertrace", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name, globals={"asset": _asset})


def _asset(name: str) -> Markup:
    return Markup((files("tinkertrace") / name).read_text(encoding="utf-8"))
