"""Points out what, in a log that can be read, spoils an analysis. Nothing is left out for it."""

from collections.abc import Iterator

import polars as pl

from tinkertrace.errors import Problem
from tinkertrace.sources.logs.cells import DETAILS
from tinkertrace.sources.logs.labels import PART_MARK
from tinkertrace.sources.logs.order import MINUTE, changes
from tinkertrace.sources.logs.settings import LogSettings
from tinkertrace.tables.scores import StudentProblem
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.vocabulary import Times

# More than hands can do in a second.
BURST_EVENTS = 10
BURST_SHARE = 0.05
DOMINANT_SHARE = 0.8
MANY_ACTIONS = 100
FEW_EVENTS = 5
# Fewer events than this say little about a log's habits.
JUDGED_EVENTS = 50
# Outside this range, the usual step between a student's events is hardly in seconds.
LIKELY_SECONDS = (0.25, 100)


def find_doubts(events: pl.DataFrame, times: Times, settings: LogSettings) -> list[StudentProblem]:
    """`events` are in order."""
    if events.is_empty():
        return []
    of_all = [*_actions(events), *_few_events(events), *_labels_of_students(events)]
    if times == Times.RELATIVE and not settings.time_unit:
        of_all += _time_unit(events)
    bursts = [] if times == Times.ABSENT else _bursts(events)
    return [*bursts, *((None, problem) for problem in of_all)]


def _bursts(events: pl.DataFrame) -> Iterator[StudentProblem]:
    """A tool that replays a saved file logs each of its parts at one moment."""
    time = pl.col("timestamp")
    seconds = next(
        (length * 60 for length in (24 * 60, 1) if events.select((time % (length * MINUTE) == 0).all()).item()), 1
    )
    least = BURST_EVENTS * seconds
    starts = events.select(changes("timestamp").arg_true()).to_series()
    sizes = starts.shift(-1).fill_null(events.height) - starts
    runs = pl.DataFrame({"student": events["student"].gather(starts), "size": sizes})
    size = pl.col("size")
    students = runs.group_by("student").agg(total=size.sum(), burst=size.filter(size >= least).sum()).sort("student")
    share = students["burst"].sum() / events.height
    spoiled = students.filter(2 * pl.col("burst") > pl.col("total"))
    if share < BURST_SHARE and spoiled.is_empty():
        return
    yield (
        None,
        Problem(
            Code.BURSTS,
            f"{share:.0%} of the events come in bursts of {least} or more with one time stamp, as when a tool opens a "
            f"saved file. They are most of the log of {spoiled.height} student(s), and show the tool, not the student. "
            f"To leave them out, set drop_bursts = {least} in workshop.toml.",
        ),
    )
    for student, total, burst in spoiled.rows():
        yield student, Problem(Code.BURSTS, f"{burst:,} of {total:,} events come in bursts with one time stamp.")


def _actions(events: pl.DataFrame) -> Iterator[Problem]:
    counts = events["action"].value_counts().cast({"action": pl.String})
    counts = counts.group_by(pl.col("action").str.split(PART_MARK).list.first()).sum()
    count = max(counts["count"])
    if events.height >= JUDGED_EVENTS and count > DOMINANT_SHARE * events.height:
        yield Problem(
            Code.DOMINANT_ACTION,
            f"One action is {count / events.height:.0%} of the events, so it hides the steps between the others. If "
            "the tool logs it by itself, list it under [drop] in workshop.toml. If not, join it with another column.",
        )
    if counts.height > MANY_ACTIONS:
        yield Problem(
            Code.MANY_ACTIONS,
            f"There are {counts.height:,} distinct actions, too many for most steps between them to be seen. They may "
            "hold names or typed text, and are stored as written. Group them under [actions] in workshop.toml.",
        )


def _few_events(events: pl.DataFrame) -> Iterator[Problem]:
    counts = events["student"].value_counts()["count"]
    if few := (counts < FEW_EVENTS).sum():
        yield Problem(
            Code.FEW_EVENTS,
            f"{few:,} of {len(counts):,} student(s) have fewer than {FEW_EVENTS} events, too few to show a way of "
            "working. Check the column that names the student, or list them under `exclude` in workshop.toml.",
        )


def _labels_of_students(events: pl.DataFrame) -> Iterator[Problem]:
    """A column `outcome` may hold the student's result, which would then be found to go with itself."""
    for layer in ("action", *DETAILS):
        if layer in events.columns and events.height >= JUDGED_EVENTS and events[layer].n_unique() > 1:
            students, stretches = events.select(students=changes().sum(), stretches=changes(layer).sum()).row(0)
            if students == stretches < events.height / 2:
                yield Problem(
                    Code.STUDENT_LABEL,
                    f"The column `{layer}` never changes within a student, so it describes students and not what they "
                    f'did. Rename it, or set {layer} = "" under [columns.events] in workshop.toml.',
                )


def _time_unit(events: pl.DataFrame) -> Iterator[Problem]:
    """The unit decides what a pause is."""
    step = pl.col("timestamp").diff() / 1e6
    usual = events.select(step.filter(~changes() & (step > 0)).median()).item()
    if usual is not None and not LIKELY_SECONDS[0] <= usual <= LIKELY_SECONDS[1]:
        yield Problem(
            Code.TIME_UNIT,
            f"The times are plain numbers, usually {usual:.3g} apart, which is unlikely for seconds. They count "
            "only for the order until you give their unit with `time_unit` in workshop.toml, or with --time-unit: "
            "ms, s or min.",
        )
