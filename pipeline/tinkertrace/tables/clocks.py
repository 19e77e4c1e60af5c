"""Clocks that start again, so that sorting by them would put later actions first."""

import polars as pl

HOUR = 3_600_000_000_000
# Of the rows. If more return to an earlier task, the order has restarted in each, and sorting has shuffled them.
MOST_RETURNS = 0.25
WRAPPED = (
    "has clock times that seem to pass midnight, or noon on a 12-hour clock, so their order is unknown. "
    "Write them with the date and 24 hours, as in 2026-03-02 23:58:00."
)
REPEATED = (
    "has a time that steps back in a night when summer time ends, so the order is unknown. "
    "Write the times with their offset, such as +02:00, or order by a column of numbers."
)


def has_wrapped(times: pl.Series, people: pl.DataFrame) -> pl.Series:
    """For each time of day, whether its student's times lie at both ends of the dial with a long gap between.

    Over half the dial is suspect, unless the rows are in that order; over three quarters is so in any case.
    """
    dial = (12 if times.dt.hour().is_between(1, 12).all() else 24) * HOUR
    step = pl.col("time").diff()
    gap = pl.col("time").sort().diff().max()
    is_in_order = (step >= 0).all() | (step <= 0).all()
    is_wrapped = (gap > dial * 3 // 4) | ((gap > dial // 2) & ~is_in_order)
    return people.with_columns(time=times.to_physical()).select(is_wrapped.over(people.columns)).to_series()


def has_repeated_hour(times: pl.Series, people: pl.DataFrame) -> pl.Series:
    """For each time with no zone, whether it breaks its student's order of rows within an hour that may come twice.

    Summer time ends early on the last Sunday of October, or the first of November or April.
    """
    time = pl.col("time")
    month, day = time.dt.month(), time.dt.day()
    is_week = ((month == 10) & (day > 24)) | (month.is_in([4, 11]) & (day <= 7))
    may_repeat = is_week & (time.dt.weekday() == 7) & time.dt.hour().is_between(1, 3)
    rows = people.with_columns(time=times)
    if not (candidates := rows.select(may_repeat).to_series()).any():
        return candidates
    step = time.to_physical().diff().sign()
    is_against = step == pl.when(step.sum() < 0).then(1).otherwise(-1)
    # In shuffled rows half the steps go back, and say nothing about the clock.
    is_rare = is_against.sum() <= pl.max_horizontal(1, pl.len() // 10)
    is_same_hour = time.dt.truncate("1h") == time.dt.truncate("1h").shift()
    return rows.select((may_repeat & is_same_hour & is_against & is_rare).over(people.columns)).to_series()
