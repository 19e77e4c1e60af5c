"""The one reader of scores: matches their cells to the students, for a workshop of any source."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from tinkertrace.errors import Problem
from tinkertrace.names import Names, one_spelling, student_key, suggestion, word_key
from tinkertrace.tables.numbers import is_blank
from tinkertrace.tables.score_cells import CELLS, COVARIATE, LABELS
from tinkertrace_schemas.columns import OUTCOMES, SCORE_NUMBERS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import COVARIATES, PEOPLE, SCORES

NOT_EVALUATED = -1
_TOTALS = ("total", "totals", "grandtotal", "sum", "overall", "ukupno")
_AVERAGES = ("average", "mean", "prosjek")
_SUGGESTED = 50
_CHILD = ["student", "person"]
_COLUMN = pl.col("column")

StudentProblem = tuple[str | None, Problem]


@dataclass(frozen=True)
class Scores:
    tables: dict[Table, pl.DataFrame]
    """`scores`, `people` and `covariates`, whose `workshop` is still null."""
    problems: list[StudentProblem]
    notes: list[str]
    """How each column's -1 was read."""


def match_scores(
    students: Collection[str],
    files: Sequence[pl.DataFrame] = (),
    *,
    own: Sequence[pl.DataFrame] = (),
    people: Sequence[pl.DataFrame] = (),
    tasks: Iterable[str] = (),
    is_forgotten: Callable[[str], bool] = lambda _: False,
    is_forgotten_person: Callable[[str], bool] = lambda _: False,
) -> Scores:
    """Joins what `read_scores`, `own_scores` and `read_people` found, spelled as in `students` and `tasks`.

    A column that the files give, they give for everybody. A bad cell is missing, and so are two that disagree.
    """
    known_tasks = pl.Series([*tasks], dtype=pl.String)
    given = _without_summaries(pl.concat([CELLS.to_frame(), *files]), students, known_tasks)
    declared = pl.concat([CELLS.to_frame(), *people])
    given = _by_person(given, declared, students)
    cells = pl.concat([declared, given, _not_replaced(pl.concat([CELLS.to_frame(), *own]), given)])
    cells = cells.filter(~_is(cells["student"], is_forgotten))
    cells, unmatched = _matched(cells, students)
    problems = [found for found in unmatched if not (found[0] and is_forgotten_person(found[0]))]
    spelled = one_spelling(pl.concat([known_tasks, cells["task"]]))[len(known_tasks) :]
    cells = _as_values(cells.with_columns(one_spelling(cells["person"]), task=spelled))
    problems += _bad_numbers(cells)
    cells, notes = _not_evaluated(cells)
    cells, conflicts = _agreed(cells)
    problems = sorted([*problems, *conflicts], key=lambda found: (found[1].file, found[1].line))
    return Scores(_tabulated(cells), problems, notes)


def scored_students(scores: pl.DataFrame) -> set[str]:
    """Those whom rows of `scores` give anything to be compared by."""
    return set(scores.filter(pl.any_horizontal(pl.col(*SCORE_NUMBERS, "group").is_not_null()))["student"])


def _is(names: pl.Series, test: Callable[[str], bool]) -> pl.Series:
    return names.is_in([name for name in names.drop_nulls().unique() if test(name)]).fill_null(False)


def _without_summaries(cells: pl.DataFrame, students: Collection[str], tasks: pl.Series) -> pl.DataFrame:
    """A gradebook's totals and averages are no students, persons or tasks, unless one really has that name."""

    def is_among(column: str, summaries: Collection[str], real: Iterable[str] = ()) -> pl.Series:
        names = Names(real)
        return _is(cells[column], lambda name: word_key(name) in summaries and not names.matches(name))

    either = _TOTALS + _AVERAGES
    is_summary = is_among("student", either, students) | is_among("person", either) | is_among("task", _AVERAGES, tasks)
    # Among the rows for each task, the total is the overall score.
    return cells.with_columns(task=pl.when(~is_among("task", _TOTALS, tasks)).then("task")).remove(is_summary)


def _by_person(cells: pl.DataFrame, declared: pl.DataFrame, students: Collection[str]) -> pl.DataFrame:
    """A row may name a declared person in place of a student. It is then theirs wherever they sat."""
    seats: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for student, person in declared[_CHILD].unique(maintain_order=True).rows():
        seats[student_key(person)].append((student, person))
    names, is_open = Names(students), pl.col("person").is_null()
    found = [
        (written, *seat)
        for written in cells.filter(is_open)["student"].drop_nulls().unique()
        for seat in seats[student_key(written)]
        # A recording of that name, at which the person did not sit, is somebody else's.
        if set(names.matches(written)) <= {student for student, _ in seats[student_key(written)]}
    ]
    places = pl.DataFrame(found, dict.fromkeys(["student", "seat", "sitter"], pl.String), orient="row")
    placed = cells.with_columns(is_open=is_open).join(
        places.with_columns(is_open=True), on=["student", "is_open"], how="left", maintain_order="left"
    )
    return placed.with_columns(student=pl.coalesce("seat", "student"), person=pl.coalesce("sitter", "person"))[
        CELLS.names()
    ]


def _not_replaced(own: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    replaced = set(given.drop_nulls("text")["column"].unique()) - {"student"}
    replaced.update(() if replaced.isdisjoint(OUTCOMES) else OUTCOMES)
    return own.remove(_COLUMN.is_in(replaced))


def _matched(cells: pl.DataFrame, students: Collection[str]) -> tuple[pl.DataFrame, list[StudentProblem]]:
    names = Names(students)
    # A script turns a column of whole numbers with a blank in it into 7.0, 8.0.
    found = {
        written: names.matches(written) or names.matches(written.removesuffix(".0")) or names.matches(f"{written}.0")
        for written in cells["student"].drop_nulls().unique()
    }
    spelling = {written: matches[0] for written, matches in found.items() if len(matches) == 1}
    is_matched = pl.col("student").is_in(list(spelling)).fill_null(False)
    problems: list[StudentProblem] = []
    for written, file, line in cells.remove(is_matched)["student", "file", "line"].unique(maintain_order=True).rows():
        if written is None:
            message = "the row names no student."
        elif found[written]:
            message = f"{written} could be {' or '.join(found[written])}. Spell it as one of them."
        else:
            hint = suggestion(written, students) if len(problems) < _SUGGESTED else ""
            message = f"{written} has no recording.{hint}"
        problems.append((written, Problem(Code.UNMATCHED_SCORE, message, file, line)))
    return cells.filter(is_matched).with_columns(pl.col("student").replace(spelling)), problems


def _as_values(cells: pl.DataFrame) -> pl.DataFrame:
    """Gives each cell its `number` or its `label`. A covariate is a number if most of its cells are."""
    is_mostly_numbers = (2 * pl.col("number").count() > pl.col("text").count()).over("column")
    cells = cells.with_columns(is_number=_COLUMN.is_in(SCORE_NUMBERS) | is_mostly_numbers)
    labelled = [
        some.with_columns(label=one_spelling(some["text"]), number=pl.lit(None, pl.Float64))
        for some in cells.remove("is_number").partition_by("column")
    ]
    return pl.concat([cells.filter("is_number").with_columns(label=pl.lit(None, pl.String)), *labelled])


def _bad_numbers(cells: pl.DataFrame) -> Iterator[StudentProblem]:
    bad = cells.filter("is_number", pl.col("number").is_null(), ~is_blank(cells["text"]))
    for student, column, file, line in bad["student", "column", "file", "line"].rows():
        message = (
            f"the {column.removeprefix(COVARIATE)} is not a number, so it counts as missing. "
            "Write a number, or leave it empty."
        )
        yield student, Problem(Code.BAD_SCORE, message, file, line)


def _not_evaluated(cells: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """-1 marks a missing score, unless the scale goes below zero."""
    number, notes = pl.col("number"), []
    for column in SCORE_NUMBERS:
        if (marked := cells.filter(column=column, number=NOT_EVALUATED)).is_empty():
            continue
        ours = cells.filter(column=column).drop_nulls("number")
        # A total may be below zero only because it adds up such marks.
        is_total = pl.col("task").is_null() & pl.col("task").is_not_null().any().over(_CHILD)
        count = marked["student"].n_unique()
        where = f"The `{column}` of {NOT_EVALUATED} in {marked['file'][0]} ({count} student{'s' * (count > 1)})"
        if ours.filter(~is_total, number < 0, number != NOT_EVALUATED).height:
            notes.append(f"{where} counts as a number, since others are negative too. Leave a missing one blank.")
        else:
            cells = cells.with_columns(pl.when((column != _COLUMN) | (number >= 0)).then(number))
            notes.append(f"{where} is taken for `not evaluated`.")
    return cells, notes


def _agreed(cells: pl.DataFrame) -> tuple[pl.DataFrame, list[StudentProblem]]:
    """Only `score` may differ between a child's tasks. A test's total stands for its parts."""
    has_total = (pl.col("task").is_null() & pl.col("number").is_not_null()).any().over(*_CHILD, "column")
    is_part = _COLUMN.is_in(["pre", "post"]) & pl.col("task").is_not_null() & has_total
    cells = cells.with_columns(pl.when(~is_part).then("number"), scope=pl.when(_COLUMN == "score").then("task"))
    unit, is_given = [*_CHILD, "column", "scope"], pl.any_horizontal(pl.col("number", "label").is_not_null())
    distinct = cells.filter(is_given, _COLUMN != "student").unique(
        [*unit, "number", "label"], maintain_order=True, keep="first"
    )
    torn = (
        distinct.filter(pl.len().over(unit) > 1).group_by(unit, maintain_order=True).agg(pl.col("file", "line").head(2))
    )
    problems: list[StudentProblem] = []
    for student, column, files, lines in torn["student", "column", "file", "line"].rows():
        message = (
            f"{student} has another {column.removeprefix(COVARIATE)} in {files[0]} line {lines[0]}, "
            "so neither is used. Remove one, or add a column `person` if they are a team's."
        )
        problems.append((student, Problem(Code.CONFLICTING_SCORE, message, files[1], lines[1])))
    return cells.join(torn, on=unit, how="anti", nulls_equal=True), problems


def _tabulated(cells: pl.DataFrame) -> dict[Table, pl.DataFrame]:
    values = {
        column: pl.col("number" if column in SCORE_NUMBERS else "label").filter(_COLUMN.eq(column)).drop_nulls().first()
        for column in (*SCORE_NUMBERS, *LABELS)
    }
    is_covariate = _COLUMN.str.starts_with(COVARIATE)
    covariates = cells.filter(is_covariate, pl.any_horizontal(pl.col("number", "label").is_not_null()))
    tables = {
        SCORES: cells.remove(is_covariate).group_by(*_CHILD, "task").agg(**values),
        PEOPLE: cells.select(_CHILD).drop_nulls().unique(),
        COVARIATES: covariates.select(*_CHILD, "number", "label", covariate=_COLUMN.str.strip_prefix(COVARIATE)),
    }
    return {table: table.conform(rows.unique()).sort(table.key) for table, rows in tables.items()}
