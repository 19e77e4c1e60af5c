"""How close a program is to an accepted one, and what still differs.

Scripts are paired, and each pair's blocks aligned in order. Two aligned blocks are of one kind, which earns half a
point; their nesting and each of their values share the other half. The similarity is their Dice coefficient.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tinkertrace.program.blocks import category, in_words
from tinkertrace.program.scripts import Name, Script, Step
from tinkertrace.program.tolerance import Tolerance

# Points are whole numbers, so that equal programs compare as equal. This one divides by 1 to 16.
_HALF = 720_720
_WHOLE = 2 * _HALF
_MOST_TRIES = 10_000
_NAMES_DIFFER = "Different: which variable, message, My Block or sprite is used where"

Steps = tuple[Step, ...]
_Path = tuple[int, int, "_Path"] | None
"""The places of two aligned blocks, and the pairs before them."""


class Comparison(NamedTuple):
    similarity: float
    """1 only if the program is solved."""
    differences: tuple[str, ...]
    """They name blocks and parameters, and never a value or a name, which may be typed text."""

    @property
    def is_solved(self) -> bool:
        return self.similarity == 1


class Solution:
    """An accepted program. It remembers the scripts that it has seen, since an edit changes one of them."""

    def __init__(self, scripts: Sequence[Script], tolerance: Tolerance | None = None) -> None:
        self._scripts = scripts
        self._tolerance = tolerance or Tolerance()
        self._size = sum(len(script.steps) for script in scripts)
        self._unequal = lru_cache(2**16)(self._unequal_parts)
        self._matches = lru_cache(2**14)(self._matches_of)
        self._alignments = lru_cache(2**10)(self._align)

    def compare(self, scripts: Sequence[Script]) -> Comparison:
        aligned = [self._alignments(script.steps) for script in scripts]
        points = [[earned for earned, _ in row] for row in aligned]
        pairs = _best_pairs(points)
        earned = sum([points[ours][theirs] for ours, theirs in pairs])
        possible = _HALF * (self._size + sum([len(script.steps) for script in scripts]))
        if earned == possible:
            if _has_renaming(scripts, self._scripts, points):
                return Comparison(1.0, ())
            return Comparison((earned - _HALF // 2) / possible, (_NAMES_DIFFER,))
        paths = {theirs: (ours, aligned[ours][theirs][1]) for ours, theirs in pairs}
        return Comparison(earned / possible, self._differences(scripts, paths))

    def _unequal_parts(self, given: Step, wanted: Step) -> tuple[int, tuple[str, ...]]:
        """The points of two blocks of one kind, and what differs between them."""
        opcode, ours, theirs = given[0], dict(given[3]), dict(wanted[3])
        shared = [key for key in theirs if key in ours]
        unequal = [key for key in shared if not self._tolerance.accepts(opcode, key, ours[key], theirs[key])]
        unequal += sorted(ours.keys() ^ theirs.keys())
        parts = [f"Different: {key} of {_named(opcode)}" for key in unequal]
        parts += [f"Nested differently: {_named(opcode)}"] * (given[1:3] != wanted[1:3])
        count = 1 + len(ours.keys() | theirs.keys())
        return _HALF + _HALF * (count - len(parts)) // count, tuple(parts)

    def _matches_of(self, step: Step) -> list[tuple[int, int, int]]:
        """Each block of that kind, from the last: its script, its place there, and the points that it would earn."""
        return [
            (script, place, self._unequal(step, wanted)[0])
            for script, (steps, _) in enumerate(self._scripts)
            for place, wanted in enumerate(steps)
            if wanted[0] == step[0]
        ][::-1]

    def _align(self, steps: Steps) -> list[tuple[int, _Path]]:
        """The heaviest common subsequence with each script of the solution."""
        rows: list[list[tuple[int, _Path]]] = [[(0, None)] * (len(script.steps) + 1) for script in self._scripts]
        for ours, step in enumerate(steps):
            for script, theirs, points in self._matches(step):
                row = rows[script]
                before, path = row[theirs]
                if row[theirs + 1][0] >= before + points:
                    continue
                best = before + points, (ours, theirs, path)
                for later in range(theirs + 1, len(row)):
                    if row[later][0] >= best[0]:
                        break
                    row[later] = best
        return [row[-1] for row in rows]

    def _differences(self, scripts: Sequence[Script], paths: dict[int, tuple[int, _Path]]) -> tuple[str, ...]:
        extra = [[step[0] for step in script.steps] for script in scripts]
        missing: list[str] = []
        unequal: list[str] = []
        for index, (wanted, _) in enumerate(self._scripts):
            lacking = [step[0] for step in wanted]
            script, path = paths.get(index, (0, None))
            while path:
                ours, theirs, path = path
                unequal[:0] = self._unequal(scripts[script].steps[ours], wanted[theirs])[1]
                del extra[script][ours], lacking[theirs]
            missing += lacking
        return (*_unaligned(tuple(missing), tuple(sorted([opcode for own in extra for opcode in own]))), *unequal)


def _best_pairs(points: list[list[int]]) -> list[tuple[int, int]]:
    """The pairing of scripts that earns most."""
    if not points:
        return []
    columns = enumerate(zip(*points, strict=True))
    favourites = [(column.index(max(column)), theirs) for theirs, column in columns]
    if len({ours for ours, _ in favourites}) == len(favourites):
        return favourites
    # Slow to import, and most tasks have one script.
    from scipy.optimize import linear_sum_assignment

    return [
        (int(ours), int(theirs)) for ours, theirs in zip(*linear_sum_assignment(points, maximize=True), strict=True)
    ]


def _has_renaming(given: Sequence[Script], wanted: Sequence[Script], points: list[list[int]]) -> bool:
    """Whether equal scripts can be paired so that each name stands for one name of the solution, and no two for one."""
    options = {
        theirs: [
            ours
            for ours, script in enumerate(given)
            if points[ours][theirs] == _WHOLE * len(steps) == _WHOLE * len(script.steps)
        ]
        for theirs, (steps, _) in enumerate(wanted)
    }
    pending: list[tuple[dict[tuple[bool, Name], Name], dict[int, list[int]]]] = [({}, options)]
    for _ in range(_MOST_TRIES):
        if not pending:
            break
        known, options = pending.pop()
        if not options:
            return True
        options = {
            theirs: [ours for ours in own if _renaming(given[ours], wanted[theirs], known) is not None]
            for theirs, own in options.items()
        }
        _, theirs = min((len(own), theirs) for theirs, own in options.items())
        for ours in {given[ours]: ours for ours in options.pop(theirs)}.values():
            others = {other: [one for one in own if one != ours] for other, own in options.items()}
            pending.append((known | (_renaming(given[ours], wanted[theirs], known) or {}), others))
    return False


def _renaming(
    given: Script, wanted: Script, known: dict[tuple[bool, Name], Name]
) -> dict[tuple[bool, Name], Name] | None:
    """What pairing two scripts says of their names, in both directions; None if that contradicts itself or `known`."""
    if len(given.names) != len(wanted.names):
        return None
    found: dict[tuple[bool, Name], Name] = {}
    for ours, theirs in zip(given.names, wanted.names, strict=True):
        for key, name in (((True, ours), theirs), ((False, theirs), ours)):
            if found.setdefault(key, known.get(key, name)) != name:
                return None
    return found


@lru_cache(2**12)
def _unaligned(missing: tuple[str, ...], extra: tuple[str, ...]) -> list[str]:
    kinds: dict[str, list[str]] = {"Missing": [], "Out of place": [], "Extra": []}
    for opcode in dict.fromkeys(missing + extra):
        lacking, spare = missing.count(opcode), extra.count(opcode)
        for word, count in (
            ("Missing", lacking - spare),
            ("Out of place", min(lacking, spare)),
            ("Extra", spare - lacking),
        ):
            if count > 0:
                kinds[word].append(_named(opcode) if count == 1 else f"{_named(opcode)} x {count}")
    return [f"{word}: {', '.join(blocks)}" for word, blocks in kinds.items() if blocks]


@cache
def _named(opcode: str) -> str:
    """A block in words.

    >>> _named("flippermotor_motorSetSpeed")
    '"motor set speed" (Motor)'
    """
    words = in_words(opcode.partition("_")[2] or opcode)
    return f'"{words}" ({category(opcode)})'
