"""Refuses a publication that would shrink the stored data, unless the user asked to replace it."""

from collections.abc import Iterator, Mapping

import polars as pl

from tinkertrace.errors import TinkertraceError
from tinkertrace.ingestion.lineage import is_another, new_names
from tinkertrace.sources.accounting import problem_lines
from tinkertrace.sources.recordings.listing import STREAM_COUNTS, STREAMS
from tinkertrace.sources.settings import SETTINGS_FILE
from tinkertrace.store.generation import Generation
from tinkertrace.store.receipts import Receipt
from tinkertrace_schemas.actions import SOLUTIONS
from tinkertrace_schemas.problems import Code
from tinkertrace_schemas.recordings import FILES, PEOPLE, PROBLEMS, RECORDINGS, SCORES, TASK_PERIODS
from tinkertrace_schemas.vocabulary import WHOLE_RECORDING_TASK, FileKind, FileOutcome, SourceName

_LISTED = 3
# A user may delete a few files on purpose, such as screenshots that show something private.
_FEW, _SMALL_SHARE = 3, 0.1
_STREAMS = {count: STREAMS[kind] for kind, count in STREAM_COUNTS.items()}
_GIVEN = {FileKind.SCORES: "scores", FileKind.TASK_LOG: "tasks", FileKind.SOLUTION: "solutions"}


class LossError(TinkertraceError):
    def __init__(self, stored: str, message: str) -> None:
        super().__init__(message)
        self.stored = stored
        """The workshop whose data is kept, which may have had another name."""


def refuse_passing_loss(stored: Generation, faults: Mapping[str, str]) -> None:
    """Raise if a fault that may pass would take the place of a student's stored rows."""
    if faults and (affected := sorted(faults.keys() & set(_amounts(stored)["student"]))):
        raise TinkertraceError(
            f"{stored.workshop}/{affected[0]} could not be read this time ({faults[affected[0]]}). Run this again."
        )


def refuse_loss(stored: Generation, before: Receipt, staged: Generation, now: Receipt) -> None:
    """Raise if the staged tables are not of the stored workshop, or have lost a part of it."""
    # Format 1 noted no settings, and its release may have counted files otherwise.
    name, is_set_alike = staged.workshop, before.settings == now.settings
    losses = []
    if before.has_settings and not now.has_settings and _used(stored, FileKind.SETTINGS).height:
        losses.append(f"{SETTINGS_FILE}, which is missing or empty now")
    elif stored.workshop == name and is_another(stored, staged, is_set_alike=is_set_alike or not before.settings):
        raise LossError(
            name,
            f"{name}: the store has another workshop of this name, with other recordings. Rename this one, give it "
            f"its own `name` in {SETTINGS_FILE}, or replace the stored one with --replace.",
        )
    names = new_names(stored, staged)
    losses += [*_lost_values(stored, staged, names), *_lost_work(stored, staged, names, is_set_alike)]
    if losses:
        was = "" if stored.workshop == name else f", under the name {stored.workshop},"
        more = f"; and {len(losses) - _LISTED} more" if len(losses) > _LISTED else ""
        raise LossError(
            stored.workshop,
            f"{name}: the store has data{was} from {'; '.join(losses[:_LISTED])}{more}. {_cause(stored, staged)}"
            "Put the files back or mount their drive. To drop that data, use --replace.",
        )


def _lost_work(stored: Generation, staged: Generation, names: Mapping[str, str], is_set_alike: bool) -> Iterator[str]:
    """A student, much of one of their streams, or the events of a whole file."""
    is_log, key = stored.about("source") == SourceName.LOG, ["student", "what"]
    now_called = pl.col("student").replace_strict(names, default=None, return_dtype=pl.String)
    amounts = _amounts(stored).with_columns(now_called=now_called)
    for student in amounts.filter(pl.col("now_called").is_null())["student"].unique(maintain_order=True):
        yield f"the student {student}, who is not in the log now" if is_log else f"the folder {student}, which is gone"
    amounts = amounts.drop_nulls("now_called").join(
        _amounts(staged), left_on=["now_called", "what"], right_on=key, how="left", suffix="_now"
    )
    count, left = pl.col("count"), pl.col("count_now")
    if is_log:
        has_lost_file = _used(staged, FileKind.EVENT_LOG).height < _used(stored, FileKind.EVENT_LOG).height
        has_bad_rows = _bad_rows(staged).height > _bad_rows(stored).height
        # A log only grows, so one that is shorter for most students was cut off.
        is_accident = ((left < count).mean() > 0.5).and_(is_set_alike).or_(has_lost_file or has_bad_rows)
    else:
        has_lost_log = (pl.col("what") == _STREAMS["event_count"]) & (pl.col("logs_now") < pl.col("logs"))
        is_accident = (count - left > pl.max_horizontal(_FEW, _SMALL_SHARE * count)).and_(is_set_alike) | has_lost_log
    lost = amounts.fill_null(0).filter((2 * left < count) | (is_accident & (left < count))).sort(key)
    for student, what, before, now in lost.select(*key, count, left).iter_rows():
        yield f"the {what} of {student}, {_remaining(now, before)}"


def _lost_values(stored: Generation, staged: Generation, names: Mapping[str, str]) -> Iterator[str]:
    """Values that went with their file, or most of a column while nothing new came: that is no correction."""
    for kind, words in _GIVEN.items():
        old, new = _values(stored, kind), _values(staged, kind)
        is_kept = pl.col("student").is_in(list(names)).fill_null(True)
        old = old.filter(is_kept).with_columns(pl.col("student").replace(names))
        gone = old.join(new, on=old.columns, how="anti", nulls_equal=True)
        is_corrected = not new.join(old, on=old.columns, how="anti", nulls_equal=True).is_empty()
        counts = gone.group_by("variable").len("gone").join(old.group_by("variable").len(), on="variable")
        has_lost_most = not is_corrected and (2 * counts["gone"] > counts["len"]).any()
        files, files_now = (_used(tables, kind)["file"] for tables in (stored, staged))
        if gone.height and (has_lost_most or len(files_now) < len(files)):
            missing = sorted(set(files) - set(files_now)) or sorted(files)
            hint = " (if they came with --scores, give that again)" * (kind is FileKind.SCORES and not len(files_now))
            place = f" in {missing[0]}" if missing else ""
            yield f"the {words}{place}, {_remaining(old.height - gone.height, old.height)}{hint}"


def _values(tables: Generation, kind: FileKind) -> pl.DataFrame:
    """What the files of this kind gave: a row for each `student`, `task`, `variable` and `value`."""
    rows = {
        FileKind.SCORES: pl.concat([tables[SCORES], tables[PEOPLE]], how="diagonal").drop("workshop"),
        FileKind.TASK_LOG: tables[TASK_PERIODS].remove(task=WHOLE_RECORDING_TASK).select("student", "task", has=True),
        FileKind.SOLUTION: tables[SOLUTIONS].select("task", "program", student=None),
    }[kind]
    return rows.cast(pl.String).unpivot(index=["student", "task"]).drop_nulls("value").unique()


def _amounts(tables: Generation) -> pl.DataFrame:
    """The `count` of `what` each student has, if any, and their number of event `logs`."""
    recordings = tables[RECORDINGS]
    for name, kind in (("logs", FileKind.EVENT_LOG), ("screenshot_count", FileKind.SCREENSHOT)):
        # A screenshot that turned out to be unreadable was found, but is not used.
        used = _used(tables, kind).group_by("student").agg(pl.len().cast(pl.Int64).alias(name))
        recordings = recordings.drop(name, strict=False).join(used, on="student", how="left")
    measured = {"action_count": "rows"} if tables.about("source") == SourceName.LOG else _STREAMS
    amounts = recordings.rename(measured).unpivot(
        [*measured.values()], index=["student", "logs"], variable_name="what", value_name="count"
    )
    return amounts.filter(pl.col("count") > 0).sort("student")


def _used(tables: Generation, kind: FileKind) -> pl.DataFrame:
    return tables[FILES].filter(kind=kind.value, outcome=FileOutcome.USED.value)


def _bad_rows(tables: Generation) -> pl.DataFrame:
    return tables[PROBLEMS].filter(pl.col("code").is_in([Code.BAD_TIME.value, Code.NO_STUDENT.value]))


def _remaining(now: int, before: int) -> str:
    return f"of which {now:,} of {before:,} are left" if now else "of which nothing can be read now"


def _cause(stored: Generation, staged: Generation) -> str:
    """The problem of the first file that was read before, and cannot be now, or else of a bad row."""
    unread = staged[FILES].filter(outcome=FileOutcome.PROBLEM.value)
    unread = unread.join(stored[FILES].filter(outcome=FileOutcome.USED.value), on="file", how="semi")
    is_named = pl.col("file").is_in(unread["file"].implode())
    has_failed = pl.col("file").is_null() & pl.col("student").is_in(unread["student"].drop_nulls().implode())
    problems = staged[PROBLEMS].filter(is_named | has_failed).sort(pl.col("file").is_null(), maintain_order=True)
    return "".join(f"{line} " for line in problem_lines(pl.concat([problems, _bad_rows(staged)]).head(1)))
