"""Puts each student's events in order, and tells their visits apart."""

from collections.abc import Iterator, Sequence

import polars as pl

from tinkertrace.errors import Problem, TinkertraceError
from tinkertrace.sources.logs.labels import PART_MARK, natural_rank
from tinkertrace.sources.logs.settings import LogSettings
from tinkertrace.tables.clocks import MOST_RETURNS
from tinkertrace_schemas.problems import Code

MINUTE = 60_000_000
_BY_TIME: Sequence[str] = ("timestamp", "finer", "seq")
_SCOPES = (["file"], ["task"], ["visit"], ["visit", "task"], ["file", "visit", "task"])


def changes(*columns: str) -> pl.Expr:
    """True where a row differs from the one before in its student or one of `columns`."""
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("student", *columns))


def in_order(
    events: pl.DataFrame, settings: LogSettings, name: str, *, is_relative: bool
) -> tuple[pl.DataFrame, list[Problem]]:
    """`events`, which are in the files' order, by student and order. Their `timestamp` then never steps back."""
    has_time, has_seq = "timestamp" in events.columns, "seq" in events.columns
    time_scope = _restarts(events, "timestamp") if has_time and is_relative else []
    seq_scope = _restarts(events, "seq") if has_seq else []
    is_by_seq = has_seq and (
        not has_time or ((settings.order_by == "seq" or bool(time_scope)) and is_unique(events, "seq"))
    )
    scope, keys = (
        (seq_scope, ["seq"]) if is_by_seq else (time_scope, [key for key in _BY_TIME if key in events.columns])
    )
    events = events.with_row_index("row")
    if scope:
        events = events.with_columns(part=_ranked(events, scope))
    elif seq_scope and not is_by_seq:
        # Where one count ends and the next begins in the same second, the counts cannot order the two.
        events = events.with_columns(began=pl.min("timestamp").over("student", *seq_scope))
        keys.insert(-1, "began")
    ordered = _sorted(events, ["part"] * bool(scope) + keys, settings)
    problems = []
    is_count = is_by_seq or is_relative
    if is_count and not scope and (marks := _mixed_up(ordered, settings, name, is_by_seq=is_by_seq)):
        ordered = _sorted(events.with_columns(part=_ranked(events, marks)), ["part", *keys], settings)
        message = f"The order seems to start again in each {' and '.join(marks)}, so each is sorted by itself."
        problems.append(Problem(Code.DOUBTFUL_ORDER, message))
    is_tied = _is_step(ordered) & ~changes(*keys) if keys else pl.lit(False)
    problems += _doubts(ordered, settings, is_tied, is_relative=is_relative)
    ordered = _with_ties_settled(ordered, settings, is_tied, is_by_seq=is_by_seq)
    if has_time and ordered.select(steps_back("timestamp").any()).item():
        ordered = ordered.with_columns(_never_back(is_relative))
    return ordered.drop("row", "began", "finer", "seq", strict=False), problems


def with_visits(events: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    """Counts `visit` from 1 and drops the rows without an action. Nobody knows what happened there, so a visit ends."""
    marks = [column for column in ("task", "visit", "part") if column in events.columns]
    is_new = changes(*marks) | pl.col("action").shift().is_null()
    if settings.visit_gap_minutes:
        is_new |= pl.col("timestamp").diff() > settings.visit_gap_minutes * MINUTE
    events = events.with_columns(is_new=is_new.fill_null(True)).drop_nulls("action")
    in_task = pl.col("task").is_not_null()
    count = (pl.col("is_new") & in_task).cum_sum().over("student")
    return events.with_columns(visit=pl.when(in_task).then(count)).drop("is_new", "part", strict=False)


def _sorted(events: pl.DataFrame, keys: Sequence[str], settings: LogSettings) -> pl.DataFrame:
    by = [pl.col("student").to_physical(), *keys, "row"]
    return events.sort(by, descending=[False] * (len(by) - 1) + [settings.ties == "reversed"])


def _is_step(events: pl.DataFrame) -> pl.Expr:
    """True where a row follows one of its student, and of its `part` if the order starts again in each."""
    return ~changes("part") if "part" in events.columns else ~changes()


def _ranked(events: pl.DataFrame, columns: Sequence[str]) -> pl.Expr:
    return pl.struct([natural_rank(events[column]) for column in columns]).rank("dense")


def is_unique(events: pl.DataFrame, column: str) -> bool:
    return events.select(pl.struct("student", column).hash()).to_series().n_unique() == events.height


def _restarts(events: pl.DataFrame, column: str) -> list[str]:
    """The columns, if any, with whose every value the count starts again."""
    varied = {name for name in ("file", "task", "visit") if name in events.columns and events[name].n_unique() > 1}
    best, most = [], 0
    for scope in (scope for scope in _SCOPES if varied.issuperset(scope)):
        starts = events.lazy().group_by("student", *scope).agg(pl.min(column)).collect(engine="streaming")
        repeated = starts.height - starts.n_unique(["student", column])
        if repeated > most and 2 * repeated > starts.height - starts["student"].n_unique():
            best, most = scope, repeated
    return best


def steps_back(column: str) -> pl.Expr:
    return ~changes() & (pl.col(column) < pl.col(column).shift())


def _mixed_up(ordered: pl.DataFrame, settings: LogSettings, name: str, *, is_by_seq: bool) -> list[str]:
    """The columns whose stretches sorting has mixed, as their starts differ. Raises unless a `visit` marks them."""
    marks: list[str] = [column for column in ("visit", "task") if column in ordered.columns]
    is_in_files = not is_by_seq and settings.named("visit") is None and "visit" not in marks
    if is_in_files and _keeps_changing(ordered, ["file"]):
        raise TinkertraceError(
            f"{name}: a student's tables overlap in time, as if the clock started again in each. Under "
            '[columns.events], set visit = "@file" if it does, and visit = "" if they share one clock.'
        )
    if not marks or not _keeps_changing(ordered, marks):
        return []
    # A count that never repeats has not started again, but `markov` takes any numbers as its order.
    if is_by_seq and settings.ties != "refuse" and is_unique(ordered, "seq"):
        return []
    if "visit" not in marks:
        raise TinkertraceError(
            f"{name}: in the order given, students keep changing tasks, as if the order restarted in each. "
            "If it does, name the task's column as the `visit` too. If not, give the table a column `visit`."
        )
    by_visit = ordered.sort(pl.col("student").to_physical(), _ranked(ordered, ["visit"]), maintain_order=True)
    return marks if _keeps_changing(by_visit, marks) else ["visit"]


def _keeps_changing(ordered: pl.DataFrame, marks: Sequence[str]) -> bool:
    """Whether sorting has shuffled the stretches that `marks` name. It has not if the file, either way up, agrees."""
    back = steps_back("row").sum()
    moved, steps, stays = ordered.select(back, steps=(~changes()).sum(), stays=changes(*marks).sum()).row(0)
    return bool(0 < moved < steps and stays - ordered.n_unique(["student", *marks]) > MOST_RETURNS * ordered.height)


def _with_ties_settled(
    ordered: pl.DataFrame, settings: LogSettings, is_tied: pl.Expr, *, is_by_seq: bool
) -> pl.DataFrame:
    if settings.ties == "merge":
        parts = pl.col("action").cast(pl.String).str.split(PART_MARK).explode(empty_as_null=True).drop_nulls()
        action = parts.unique(maintain_order=True).str.join(PART_MARK)
        merged = ordered.group_by((~is_tied).cum_sum().alias("tie"), maintain_order=True).agg(
            pl.exclude("action").first(), action
        )
        return merged.drop("tie").with_columns(pl.col("action").replace("", None).cast(pl.Categorical))
    is_shuffled = steps_back("row").any()
    is_unknown = {
        "refuse": is_tied & (is_shuffled | is_by_seq),
        # A count that starts again in sessions that no column marks would interleave them.
        None: is_tied & is_shuffled & is_by_seq & changes("action"),
    }.get(settings.ties, pl.lit(False))
    for file, line in ordered.filter(is_unknown)["file", "line"].head(1).rows():
        raise TinkertraceError(
            f"{file} line {line} has the same time or number as another row of its student, so their order is unknown. "
            "If the count restarts, name the column that marks that as the `visit`. Otherwise set `ties` to `rows` "
            "to keep the table's order, or to `merge` to make them one composite action."
        )
    return ordered


def _never_back(is_relative: bool) -> pl.Expr:
    """A clock that starts again goes on from where it was. One that was set back waits."""
    time = pl.col("timestamp")
    return (time.diff().clip(0).fill_null(time).cum_sum() if is_relative else time.cum_max()).over("student")


def _doubts(ordered: pl.DataFrame, settings: LogSettings, is_tied: pl.Expr, *, is_relative: bool) -> Iterator[Problem]:
    if "timestamp" not in ordered.columns:
        return
    is_step = _is_step(ordered)
    against = is_step & steps_back("timestamp")
    if "seq" in ordered.columns and "began" not in ordered.columns:
        against |= is_step & steps_back("seq")
    steps, tied, moved, disputed = ordered.select(
        steps=is_step.sum(), tied=is_tied.sum(), moved=(is_step & steps_back("row")).sum(), disputed=against.sum()
    ).row(0)
    if disputed:
        yield Problem(
            Code.DOUBTFUL_ORDER,
            f"The times and the numbers in `seq` disagree on the order of {disputed:,} event(s). "
            "`order_by` in workshop.toml says which is followed.",
        )
    if tied and settings.ties is None and moved > 0.9 * (steps - tied) > 0:
        yield Problem(
            Code.DOUBTFUL_ORDER,
            f"The newest rows come first, and {tied:,} event(s) share their time with the one before. They keep the "
            'file\'s order, which is probably backwards. If so, set ties = "reversed" in workshop.toml.',
        )
    elif is_relative and moved and "seq" not in ordered.columns:
        as_filed = ordered.sort(pl.col("student").to_physical(), "row")
        is_restart = is_step & (2 * pl.col("timestamp") < pl.col("timestamp").shift())
        back, restarts = as_filed.select(back=steps_back("timestamp").sum(), restarts=is_restart.sum()).row(0)
        if restarts and 10 * back < steps:
            yield Problem(
                Code.DOUBTFUL_ORDER,
                f"In the file the times start again {restarts:,} time(s), and sorting by them mixes "
                "those stretches. Name the column that marks a new start as the `visit`.",
            )
