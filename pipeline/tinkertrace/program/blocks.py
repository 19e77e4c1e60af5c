"""A program as the student sees it: the visible blocks, by id."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

import msgspec

from tinkertrace_schemas.vocabulary import CATEGORIES, EXTENSION

NEXT = "next"
MOUTHS = ("SUBSTACK", "SUBSTACK2")
VARIABLE_OPCODES = ("data_variable", "data_listcontents")
DEFINITION_OPCODE = "procedures_definition"
ARGUMENT_PREFIX = "argument_"
CALL_OPCODE = "procedures_call"
MY_BLOCK_TEXT = "proccode"
"""The value that holds a My Block's words, in its definition and in each call."""

Point = tuple[float, float]


class Block(msgspec.Struct, gc=False, omit_defaults=True):
    """A visible block. Programs share their unchanged blocks, so one is replaced and never altered."""

    opcode: str
    values: dict[str, str] = {}
    """Its visible parameters, whether the file keeps them as fields, literals or shadow blocks."""
    children: dict[str, str] = {}
    """The ids of the blocks in its inputs and mouths, and of the one below it under `next`."""
    parent: str | None = None
    slot: str | None = None
    position: Point | None = None
    """Where a block with no parent lies on the canvas, if that is known."""
    reference: tuple[str, str] | None = None
    """The parameter that names a variable, list, message or My Block, and the id of what it names."""
    target: int = 0
    """Which of the project's sprites holds it."""


Program = dict[str, Block]
"""In the file's order, which is the order of creation until the project is next opened."""

Patch = dict[str, Block | None]
"""The blocks that differ in another program; None for one that it lacks."""

decode_program = msgspec.json.Decoder(Program).decode
_CATEGORY_BY_PREFIX = {prefix: category.name for category in CATEGORIES for prefix in category.prefixes}


@lru_cache(maxsize=1024)
def category(opcode: str) -> str:
    return _CATEGORY_BY_PREFIX.get(opcode.partition("_")[0], EXTENSION.name)


def in_words(name: str) -> str:
    """
    >>> in_words("motorSetStopMethod"), in_words("LEFT_PORT")
    ('motor set stop method', 'left port')
    """
    return re.sub(r"_|(?<=[a-z\d])(?=[A-Z])", " ", name).lower()


def is_hat(opcode: str) -> bool:
    name = opcode.partition("_")[2]
    return name.startswith("when") or "When" in name or opcode in (DEFINITION_OPCODE, "control_start_as_clone")


def field_name(program: Program, block: Block, field: str) -> str:
    """What the student sees a parameter called."""
    if block.opcode != CALL_OPCODE:
        return field
    names = (argument_names(other).get(field) for other in program.values() if other.opcode == DEFINITION_OPCODE)
    return next(filter(None, names), field)


def argument_names(definition: Block) -> dict[str, str]:
    """By the ids under which a call saves its inputs."""
    try:
        lists = (definition.values.get(key) or "[]" for key in ("argumentids", "argumentnames"))
        return dict(zip(*(msgspec.json.decode(text, type=list[str]) for text in lists), strict=False))
    except msgspec.DecodeError:
        return {}


def holds_stack(slot: str | None) -> bool:
    """Whether the slot takes a stack of commands, as opposed to a reporter."""
    return slot == NEXT or slot in MOUTHS


def subtree(program: Program, root: str) -> list[str]:
    """`root` and every block inside or below it, each after its parent."""
    found = [root]
    for block_id in found:
        found += program[block_id].children.values()
    return found


def lineage(program: Mapping[str, Block], block_id: str) -> Iterator[str]:
    """The block, its parent, and so on to the top of its stack."""
    current: str | None = block_id
    while current is not None:
        yield current
        current = program[current].parent


def top_down(program: Program) -> list[str]:
    """Every block, each after its parent."""
    return [found for top, block in program.items() if block.parent is None for found in subtree(program, top)]


def patch_between(before: Program, after: Program) -> Patch:
    old = before.get
    patch: Patch = {block_id: block for block_id, block in after.items() if old(block_id) != block}
    if len(before) + sum(block_id not in before for block_id in patch) != len(after):
        patch.update((block_id, None) for block_id in before if block_id not in after)
    return patch


def apply_patch(program: Program, patch: Mapping[str, Block | None]) -> Program:
    """Changes `program` itself, and returns it."""
    for block_id, block in patch.items():
        if block is None:
            program.pop(block_id, None)
        else:
            program[block_id] = block
    return program


def renamed(program: Program, ids: Mapping[str, str]) -> Program:
    """The program, or a part of one, with the ids in `ids` replaced."""
    keys = ids.keys()
    return {
        ids.get(block_id, block_id): block
        if block.parent not in keys and keys.isdisjoint(block.children.values())
        else msgspec.structs.replace(
            block,
            parent=block.parent and ids.get(block.parent, block.parent),
            children={slot: ids.get(child, child) for slot, child in block.children.items()},
        )
        for block_id, block in program.items()
    }


def encode_program(program: Program) -> str:
    """As the store holds it."""
    return msgspec.json.encode(program).decode()
