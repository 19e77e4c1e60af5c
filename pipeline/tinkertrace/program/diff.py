"""The edits between two saves of a program."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from tinkertrace.program.blocks import (
    ARGUMENT_PREFIX,
    DEFINITION_OPCODE,
    VARIABLE_OPCODES,
    Patch,
    Program,
    apply_patch,
    argument_names,
    category,
    field_name,
    is_hat,
    patch_between,
    renamed,
)
from tinkertrace.program.editor import Done, Draft, Step
from tinkertrace.program.evidence import Gesture, Means
from tinkertrace.program.matching import match_ids
from tinkertrace.program.search import Found, cheapest_steps
from tinkertrace_schemas.vocabulary import Action, Scope

HISTORY_LENGTH = 40
History = deque[Done]


class Edit(msgspec.Struct, frozen=True):
    """One gesture's effect. The fields are those of the `actions` table."""

    action: Action
    root_block_id: str
    root_opcode: str
    root_category: str
    block_ids: list[str]
    categories: list[str]
    block_count: int
    scope: Scope
    field: str | None
    old_value: str | None
    new_value: str | None
    is_inferred: bool


class Explanation(msgspec.Struct, frozen=True):
    edits: list[tuple[Edit, Gesture | None]]
    """In order, each with the logged gesture that made it, if one did."""
    settled: Program
    """The later program, without the start of a gesture that was still going on."""
    held: str | None = None
    """The block of that gesture."""


def diff_programs(before: Program, after: Program, *, is_same_project: bool = True) -> list[Edit]:
    """The fewest gestures that turn one program into the other. Only saves of one project are matched by structure."""
    return [edit for edit, _ in explain(before, after, (), new_history(), is_same_project=is_same_project).edits]


def detail_of(edit: Mapping[str, Any]) -> str:
    """For a listing, from an `Edit`'s fields: the change of a value, or else the number of blocks."""
    if edit["field"] is not None:
        return f"{edit['field']}: {edit['old_value']!r} -> {edit['new_value']!r}"
    return "1 block" if edit["block_count"] == 1 else f"{edit['block_count']} blocks"


def new_history() -> History:
    return deque(maxlen=HISTORY_LENGTH)


def explain(
    before: Program,
    after: Program,
    gestures: Sequence[Gesture],
    history: History,
    *,
    patch: Patch | None = None,
    is_same_project: bool = True,
) -> Explanation:
    """The edits between two programs. They are added to `history`.

    `patch` saves comparing the programs, for a caller that has done so.
    """
    if patch is None:
        patch = patch_between(before, after)
    if not patch:
        return Explanation([], after)
    if ids := match_ids(before, after, patch, by_structure=is_same_project):
        before = renamed(before, ids)
        patch = patch_between(before, after)
        _rename_history(history, ids)
    changes = _changes(before, patch)
    if bystanders := _set_loose(before, after, patch, changes):
        before = before | bystanders
    found = cheapest_steps(before, after, patch, changes, gestures, history)
    begun = _take_begun(found, gestures)
    settled = _without(begun, after) if begun else after
    history.extend(done for done, _ in found)
    scripts = _Scripts(before, {}), _Scripts(settled, {})
    edits = [
        (_describe(step, before, after, scripts, len(found) > 1), None if index is None else gestures[index])
        for done, index in found
        for step in done.step.parts or [done.step]
    ]
    return Explanation(edits, settled, begun.step.carried[0] if begun else None)


def _take_begun(found: list[Found], gestures: Sequence[Gesture]) -> Done | None:
    """Takes out the step of a gesture that was not over yet, unless a later step builds on it."""
    for place, (done, index) in enumerate(found):
        if index is None or not gestures[index].is_unfinished:
            continue
        # Of a menu's commands, only Duplicate leaves something on the pointer.
        is_begun = gestures[index].means is not Means.MENU or done.step.action is Action.ADDED
        if is_begun and all(done.replaced.keys().isdisjoint(later.replaced) for later, _ in found[place + 1 :]):
            return found.pop(place)[0]
    return None


def _without(done: Done, after: Program) -> Program:
    if done.step.change:
        (root,), (field, old_value, _) = done.step.carried, done.step.change
        return after | {root: msgspec.structs.replace(after[root], values=after[root].values | {field: old_value})}
    # The search moves blocks and leaves their values as they were.
    earlier = {
        block_id: msgspec.structs.replace(block, values=after[block_id].values)
        if block and block_id in after
        else block
        for block_id, block in done.replaced.items()
    }
    return apply_patch(dict(after), earlier)


def _changes(before: Program, patch: Patch) -> list[Step]:
    """One step for each value that was set, and one for each renaming, however many blocks show the name."""
    steps: dict[object, Step] = {}
    for block_id, block in patch.items():
        old = before.get(block_id)
        # An argument's reporter only follows its definition.
        if old is None or block is None or old.values == block.values or block.opcode.startswith(ARGUMENT_PREFIX):
            continue
        is_definition = block.opcode == DEFINITION_OPCODE
        for field, value in block.values.items():
            # A value that only one of them has lay hidden under a reporter.
            if (old_value := old.values.get(field, value)) == value:
                continue
            step = Step(Action.MODIFIED, [block_id], {}, change=(field, old_value, value))
            is_renaming = block.reference and block.reference == old.reference and block.reference[0] == field
            key = (block.reference[1], old_value, value) if block.reference and is_renaming else (block_id, field)
            if is_definition or key not in steps:
                steps[key] = step
            if is_renaming and block.opcode.startswith("data_") and block.opcode not in VARIABLE_OPCODES:
                steps[key].namesakes = [*steps[key].namesakes, block_id]
                steps[key].carried = [steps[key].namesakes[0]]
            if is_definition:
                # One dialog sets all of its values.
                break
    return list(steps.values())


def _set_loose(before: Program, after: Program, patch: Patch, changes: Sequence[Step]) -> Program:
    """What follows from editing a definition: a reporter falls out of an input that goes, and an undo puts it back."""
    edited = [step.carried[0] for step in changes if after[step.carried[0]].opcode == DEFINITION_OPCODE]
    inputs = {
        one for root in edited for one in argument_names(before[root]).keys() ^ argument_names(after[root]).keys()
    }
    draft = Draft(before)
    for block_id, block in patch.items() if inputs else ():
        old = before.get(block_id)
        if (
            block
            and old
            and None in (old.parent, block.parent)
            and (old.slot or block.slot) in inputs
            and (block.parent or block_id) in before
        ):
            draft.put(block_id, (block.parent, block.slot), block.position)
    return dict(draft)


def _rename_history(history: History, ids: dict[str, str]) -> None:
    def rename(patch: Any) -> Patch:
        kept = renamed({block_id: block for block_id, block in patch.items() if block}, ids)
        return {**{ids.get(block_id, block_id): None for block_id, block in patch.items() if not block}, **kept}

    for done in history:
        for step in (done.step, *done.step.parts):
            step.carried = [ids.get(block_id, block_id) for block_id in step.carried]
        done.step.patch, done.replaced = rename(done.step.patch), rename(done.replaced)


class _Scripts(msgspec.Struct, gc=False):
    """Which of a program's blocks lie under a hat. Answers are kept, so that many edits cost one walk."""

    program: Program
    known: dict[str, bool]

    def holds(self, block_id: str) -> bool:
        if block_id not in self.program:
            return False
        path = []
        while block_id not in self.known:
            block = self.program[block_id]
            if block.parent is None:
                self.known[block_id] = is_hat(block.opcode)
            else:
                path.append(block_id)
                block_id = block.parent
        self.known.update(dict.fromkeys(path, self.known[block_id]))
        return self.known[block_id]


def _describe(step: Step, before: Program, after: Program, scripts: Sequence[_Scripts], is_inferred: bool) -> Edit:
    root = step.carried[0]
    opcodes = [block.opcode for block_id in step.carried if (block := after.get(block_id) or before.get(block_id))]
    if step.action is Action.MOVED and len(step.patch) == 1:
        scope = Scope.LAYOUT
    else:
        scope = Scope.SCRIPT if scripts[0].holds(root) or scripts[1].holds(root) else Scope.LOOSE
    categories = list(dict.fromkeys(map(category, opcodes)))
    field, old_value, new_value = step.change or (None, None, None)
    return Edit(
        step.action,
        root,
        opcodes[0],
        categories[0],
        step.carried,
        categories,
        len(step.carried),
        scope,
        field and field_name(after, after[root], field),
        old_value,
        new_value,
        is_inferred,
    )
