"""Goes through one project's saves, span by span, and explains each by its gestures."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from tinkertrace.program.blocks import VARIABLE_OPCODES, Program, apply_patch, encode_program
from tinkertrace.program.diff import Edit, History, explain, new_history
from tinkertrace.program.evidence import Gesture, Means
from tinkertrace.sources.recordings.actions.saves import Span

Row = dict[str, Any]


@dataclass(frozen=True)
class _Begun:
    """A gesture that was still going on at the latest save."""

    block_id: str
    settled: Program
    """The saved program without it."""
    snapshot_before: str


@dataclass
class ProjectWalk:
    saved: Program
    evidence: dict[str, str]
    """The programs that the rows name, as JSON by file. It is added to."""
    history: History = field(default_factory=new_history)
    begun: _Begun | None = None
    used_us: int = 0
    """When the last gesture that made an edit began."""

    def advance(self, span: Span, *, merge: bool, is_last: bool) -> list[Row]:
        """The span's rows of `actions`."""
        first, last = span.saves[0], span.saves[-1]
        before, after, begun = self.saved, dict(self.saved), self.begun
        for save in span.saves:
            apply_patch(after, save.patch)
        self.saved, self.begun = after, None
        gestures = [gesture for gesture in span.gestures if gesture.start_us > self.used_us] if merge else []
        if is_last and gestures:
            gestures[-1] = msgspec.structs.replace(gestures[-1], is_unfinished=False)
        rows: list[Row] = []
        if begun and gestures and gestures[0].means is Means.DRAG:
            gestures[0] = msgspec.structs.replace(gestures[0], grabbed=begun.block_id)
            if _came_and_went(begun, gestures[0], before, after):
                added = explain(begun.settled, before, gestures[:1], self.history).edits
                files = {"snapshot_before": begun.snapshot_before, "snapshot_after": first.previous.file}
                rows += (_row(edit, gestures[0], span) | files for edit, _ in added)
                gestures, begun = gestures[1:], None
        patch = first.patch if first is last and not begun else None
        found = explain(begun.settled if begun else before, after, gestures, self.history, patch=patch)
        if rows or found.edits or found.held:
            self._keep(first.previous.file, before)
        if found.edits:
            self._keep(last.snapshot.file, after)

        def snapshot_before(block_id: str) -> str:
            return begun.snapshot_before if begun and begun.block_id == block_id else first.previous.file

        if found.held:
            self.begun = _Begun(found.held, found.settled, snapshot_before(found.held))
        for edit, gesture in found.edits:
            self.used_us = gesture.start_us if gesture else self.used_us
            row = _row(edit, gesture if merge or not span.gestures else span.gestures[-1], span)
            rows.append(row | {"snapshot_before": snapshot_before(edit.root_block_id)})
        return rows

    def _keep(self, file: str, program: Program) -> None:
        if file not in self.evidence:
            self.evidence[file] = encode_program(program)


def _came_and_went(begun: _Begun, drag: Gesture, before: Program, after: Program) -> bool:
    """Whether a new block was saved only in the hand, though it was dropped on the canvas."""
    is_added = (
        drag.from_palette and not drag.to_palette and not drag.is_unfinished and begun.block_id not in begun.settled
    )
    # A variable loses its id in a slot.
    return bool(is_added and begun.block_id not in after and before[begun.block_id].opcode not in VARIABLE_OPCODES)


def _row(edit: Edit, gesture: Gesture | None, span: Span) -> Row:
    last = span.saves[-1]
    # One of several edits in a save was over by the last gesture that the save shows.
    timed_by = gesture or (span.gestures[-1] if edit.is_inferred and span.gestures else None)
    return msgspec.structs.asdict(edit) | {
        "action": edit.action.value,
        "scope": edit.scope.value,
        "timestamp": timed_by.end_us if timed_by else last.snapshot.time_us,
        "project": last.project,
        "snapshot_after": last.snapshot.file,
        "log_file": gesture and gesture.file,
        "log_line": gesture and gesture.line,
    }
