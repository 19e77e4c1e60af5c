"""What each block shows: its shape, its words and what is in its slots."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal

import msgspec

from tinkertrace.program.blocks import (
    DEFINITION_OPCODE,
    MOUTHS,
    MY_BLOCK_TEXT,
    NEXT,
    Block,
    Point,
    Program,
    argument_names,
    category,
    holds_stack,
    in_words,
    is_hat,
    patch_between,
)
from tinkertrace.program.drawing.labels import LABELS, MENUS

Shape = Literal["hat", "command", "reporter", "condition"]

_BRACKETS: dict[str, Shape] = {"(": "reporter", "<": "condition"}
_SLOT = re.compile(r"\{(\w+)\}")
_ARGUMENT = re.compile(r"%[snb]")
_SIGNATURE = (MY_BLOCK_TEXT, "argumentnames", "argumentids", "warp")


class Slot(msgspec.Struct, gc=False, omit_defaults=True):
    name: str
    value: str | None = None
    child: str | None = None
    is_mouth: bool = False


class Drawn(msgspec.Struct, gc=False, omit_defaults=True):
    category: str
    shape: Shape
    parts: list[str | Slot]
    below: str | None = None
    is_top: bool = False
    position: Point | None = None
    sprite: int = 0


Drawing = list[tuple[str, Drawn | None]]
"""Blocks by id. In a change to a drawing, None takes a block away."""

_Signatures = Mapping[tuple[int, str], Mapping[str, str]]
"""Each My Block's argument names by id, under its sprite and text."""


class _Named(msgspec.Struct):
    name: str


def draw(program: Program) -> Drawing:
    return redraw({}, program)


def redraw(before: Program, after: Program) -> Drawing:
    """What turns the drawing of one program into that of the other."""
    patch, signatures = patch_between(before, after), _signatures(after)
    if signatures != _signatures(before):
        patch |= {block_id: block for block_id, block in after.items() if MY_BLOCK_TEXT in block.values}
    return [(block_id, _drawn(block, signatures) if block else None) for block_id, block in patch.items()]


def _signatures(program: Program) -> _Signatures:
    definitions = (block for block in program.values() if block.opcode == DEFINITION_OPCODE)
    return {(block.target, block.values.get(MY_BLOCK_TEXT, "")): argument_names(block) for block in definitions}


def _drawn(block: Block, signatures: _Signatures) -> Drawn:
    shape, pieces = _label(block.opcode)
    if MY_BLOCK_TEXT in block.values:
        parts = list(_my_block(block, signatures.get((block.target, block.values[MY_BLOCK_TEXT]), {})))
    else:
        parts = [_slot(block, piece) if place % 2 else piece for place, piece in enumerate(pieces)]
    # Whatever the label has no place for is drawn too, so that no change goes unseen.
    placed = {NEXT, *_SIGNATURE, *(part.name for part in parts if isinstance(part, Slot))}
    for name in sorted({*block.values, *block.children} - placed, key=lambda name: (name in MOUTHS, name)):
        is_named = name not in MOUTHS and MY_BLOCK_TEXT not in block.values
        parts += [f"{in_words(name)}:" * is_named, _slot(block, name)]
    if shape == "command" and block.parent is not None and not holds_stack(block.slot):
        shape = "reporter"
    parts = [part for part in parts if part]
    is_top = block.parent is None
    return Drawn(category(block.opcode), shape, parts, block.children.get(NEXT), is_top, block.position, block.target)


@lru_cache(maxsize=1024)
def _label(opcode: str) -> tuple[Shape, list[str]]:
    """The shape, then words and slots' names in turn. An unknown block has the words of its opcode."""
    shape: Shape = "hat" if is_hat(opcode) else "command"
    label = LABELS.get(opcode)
    if label is None:
        return shape, [in_words(opcode.partition("_")[2] or opcode)]
    if label[0] in _BRACKETS:
        shape, label = _BRACKETS[label[0]], label[1:-1]
    return shape, [piece.strip() for piece in _SLOT.split(label)]


def _my_block(block: Block, arguments: Mapping[str, str]) -> Iterator[str | Slot]:
    is_definition = block.opcode == DEFINITION_OPCODE
    slots = (Slot(key, name) if is_definition else _slot(block, key) for key, name in arguments.items())
    first, *rest = _ARGUMENT.split(block.values[MY_BLOCK_TEXT])
    yield from ("define" * is_definition, first.strip())
    for words in rest:
        yield from (next(slots, ""), words.strip())
    if block.values.get("warp") == "true":
        yield "(without screen refresh)"


def _slot(block: Block, name: str) -> Slot:
    value = block.values.get(name)
    if value is not None:
        value = _sound(value) if name == "SOUND" else MENUS.get((block.opcode, name), {}).get(value, value)
    return Slot(name, value, block.children.get(name), name in MOUTHS)


def _sound(value: str) -> str:
    """LEGO's apps save a sound as JSON."""
    try:
        return msgspec.json.decode(value, type=_Named).name
    except (msgspec.DecodeError, RecursionError):
        return value
