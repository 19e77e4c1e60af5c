"""Whose chain does a student resemble? The score of Paxinou et al. (2021), out of sample and smoothed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Unpack

import numpy as np
import polars as pl
from scipy import sparse

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Bools, Floats, Ints, ratio
from tinkertrace.markov.design import group_order
from tinkertrace.markov.frames import Columns, Frame, read_sequences
from tinkertrace.markov.sequences import Cells, Sequences
from tinkertrace.null import Null, codes, joined, units_of
from tinkertrace_schemas.markov import ASSIGNMENTS, LOG_ODDS

# The pooled chain counts as this many transitions out of each state. Add-one smoothing would pull the less active
# group further towards uniform, and the score would then measure activity.
SMOOTHING = 5.0
NO_SCORES = LOG_ODDS.empty().drop("study", "task", "workshop").rename({"student": "sequence_id"})
NO_ASSIGNMENTS = ASSIGNMENTS.empty().drop("study", "task", "workshop").rename({"student": "sequence_id"})
NO_STEP = "The student made no transition."
ONE_UNIT = (
    "One of the groups is a single unit, such as one class, so none of it is left when that is held out. "
    "`in_sample` gives the paper's score."
)


@dataclass(frozen=True)
class Scores:
    """`scores` has a row per pair of groups and sequence: `log_odds`, the `assigned` group and the `path`.

    `assignments` has a row per sequence: the one group that it is `assigned` to, the `runner_up` and the `margin`.
    """

    scores: pl.DataFrame
    reason: str | None = None
    assignments: pl.DataFrame = field(default_factory=NO_ASSIGNMENTS.clone)

    @property
    def paths(self) -> pl.DataFrame:
        """A row per step: its `term`, the `log_odds` so far, and the group that the step is `closer_to`."""
        key = ["group_a", "group_b", "sequence_id"]
        steps = self.scores.filter(pl.col("path").is_not_null()).select(*key, term="path").explode("term")
        return steps.with_columns(
            step=pl.int_range(1, pl.len() + 1).over(key),
            log_odds=pl.col("term").cum_sum().over(key),
            closer_to=_favoured(pl.col("term")),
        )


class HeldOut:
    """The stored entries of students x cells, each with what the students of all other units did."""

    def __init__(self, counts: sparse.csr_array, cells: Cells, unit: Ints, smoothing: float) -> None:
        self.student, self.cell = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr)), counts.indices
        self.smoothing, offset = smoothing, unit[self.student].astype(np.int64) * len(cells)
        parts = (self.cell, offset + self.cell, cells.rows[self.cell], offset + cells.rows[self.cell])
        codes = [np.unique(part, return_inverse=True)[1] for part in parts]
        shapes = [(code.max(initial=0) + 1, counts.shape[0]) for code in codes]
        self._sums = [
            (sparse.csr_array((counts.data, (code, self.student)), shape), code)
            for code, shape in zip(codes, shapes, strict=True)
        ]

    def others(self, members: Floats) -> tuple[Floats, Floats]:
        """Entries x columns of `members`: the count of the cell, and of its row, among the members in other units."""
        cell, own_cell, row, own_row = ((sums @ members).take(code, axis=0) for sums, code in self._sums)
        return cell - own_cell, row - own_row

    def pooled(self, members: Floats) -> tuple[Floats, Floats, Floats]:
        """`others`, and what the chain of these members adds to a count in smoothing."""
        count, row_total = self.others(members)
        return count, row_total, self.smoothing * ratio(count, row_total)


def score(
    frame: Frame,
    *,
    groups: Sequence[str] | None = None,
    in_sample: bool = False,
    smoothing: float = SMOOTHING,
    **columns: Unpack[Columns],
) -> Scores:
    """Score every sequence, those with no group too, for each pair of groups, and assign it to one of them all.

    The chains are fitted without the student who is scored, and the rest of their unit. `in_sample` gives the
    paper's score instead: everybody's sequences, no smoothing, and so possibly infinite terms.
    """
    if not smoothing > 0:
        raise UsageError(f"smoothing is {smoothing}. Give a positive number, or in_sample=True for none.")
    columns.setdefault("group", "group")
    sequences = read_sequences(frame, **columns)
    members, links = group_members(sequences, groups), sequences.links
    counts, least = sequences.counts(), 1 if in_sample else 2
    lacking = f"One of the groups has fewer than {least} students with a transition to fit its chain to."
    obstacles = {name: None if own.sum() >= least else lacking for name, own in members.items()}
    if in_sample:

        def chances(names: Sequence[str]) -> Iterator[Floats]:
            observed = np.array([members[name] for name in names], float) @ counts
            return (own[links.cell] for own in log_chances(observed, links.cells, 0))
    else:
        unit = _units(sequences.roster, members)
        obstacles |= {name: ONE_UNIT for name, own in members.items() if own.sum() > 1 and not np.ptp(unit[own])}
        held_out, width = HeldOut(counts, links.cells, unit, smoothing), np.int64(len(links.cells))
        entry = np.searchsorted(held_out.student * width + held_out.cell, links.owner * width + links.cell)

        def chances(names: Sequence[str]) -> Iterator[Floats]:
            """0 for a transition that no other unit made."""
            count, _, prior = held_out.pooled(np.sum([members[name] for name in names], axis=0, dtype=float))
            for name in names:
                own, row_total = held_out.others(members[name].astype(float))
                yield np.log2(ratio(own + prior, (row_total + smoothing) * (count > 0), 1))[entry]

    return tabulate(sequences, obstacles, chances)


def group_members(sequences: Sequences, groups: Sequence[str] | None) -> dict[str, Bools]:
    """For each group in order, which students are in it and made a transition."""
    labels = sequences.roster["group"]
    return {name: labels.eq_missing(name).to_numpy() & (sequences.lengths > 0) for name in group_order(labels, groups)}


def log_chances(observed: Floats, cells: Cells, smoothing: float) -> Floats:
    """Groups x cells: log2 p, smoothed towards these groups' pooled chain. 0 for a cell that none of them made."""
    rows = cells.row_totals(observed)[:, cells.rows]
    pooled = ratio(observed.sum(axis=0), rows.sum(axis=0))
    with np.errstate(divide="ignore"):
        return np.where(pooled > 0, np.log2(ratio(observed + smoothing * pooled, rows + smoothing)), 0)


def tabulate(
    sequences: Sequences, obstacles: Mapping[str, str | None], chances: Callable[[Sequence[str]], Iterator[Floats]]
) -> Scores:
    """`obstacles` has each group, with why it has no chain. `chances` gives some groups' log2 p of every link."""
    if len(obstacles) < 2:
        reason = "There are fewer than two groups, so there are no chains to score against."
        return Scores(NO_SCORES, reason)
    students = sequences.roster.select("sequence_id", "group").with_columns(steps=sequences.lengths)
    tables = []
    for a, b in combinations(obstacles, 2):
        table = students.select(pl.lit(a).alias("group_a"), pl.lit(b).alias("group_b"), pl.all())
        if obstacle := obstacles[a] or obstacles[b]:
            blank = NO_SCORES.select("log_odds", "assigned", "path").clear(table.height)
            tables.append(table.hstack(blank).with_columns(reason=pl.lit(obstacle)))
        else:
            tables.append(_summed(table, sequences, np.subtract(*chances((a, b)))))
    scores, fitted = pl.concat(tables), [name for name, obstacle in obstacles.items() if not obstacle]
    if len(fitted) < 2:
        return Scores(scores, scores["reason"][0])
    totals = np.array([np.bincount(sequences.links.owner, own, len(sequences)) for own in chances(fitted)], float)
    untold = scores["reason"][0] if scores["log_odds"].is_null().all() else None
    return Scores(scores, untold, _assigned(students, fitted, totals))


def _units(roster: pl.DataFrame, members: Mapping[str, Bools]) -> Ints:
    """As in the tests. Where whole classes share a group, a classmate would give it away."""
    unit = units_of(roster.get_column("unit", default=roster["sequence_id"]))
    is_member = np.any([np.zeros(len(unit), bool), *members.values()], axis=0)
    grouped = roster.filter(is_member)
    is_by_class = grouped.height and Null.of(grouped["group"], strata=grouped["stratum"]).is_by_stratum
    return joined(unit, codes(roster["stratum"])) if is_by_class else unit


def _assigned(students: pl.DataFrame, groups: Sequence[str], totals: Floats) -> pl.DataFrame:
    """`totals` is groups x students: log2 of the chance of their steps."""
    ranked = np.argsort(-totals, axis=0, kind="stable")[:2]
    with np.errstate(invalid="ignore"):
        margin = np.subtract(*np.take_along_axis(totals, ranked, axis=0)).round(12)
    first, second = (pl.Series(groups).gather(own) for own in ranked)
    is_told = (pl.col("steps") > 0) & (pl.col("margin") > 0)
    return students.with_columns(margin=pl.Series(margin, nan_to_null=True)).select(
        *students.columns,
        assigned=pl.when(is_told).then(first),
        runner_up=pl.when(is_told).then(second),
        margin=pl.when(pl.col("steps") > 0).then("margin"),
        reason=pl.when(pl.col("steps") == 0)
        .then(pl.lit(NO_STEP))
        .when(pl.col("margin").is_null())
        .then(pl.lit("The sequence is impossible under every unsmoothed chain."))
        .when(~is_told)
        .then(pl.lit("Two groups' chains make the steps equally likely.")),
    )


def _summed(table: pl.DataFrame, sequences: Sequences, terms: Floats) -> pl.DataFrame:
    links, lengths = sequences.links, sequences.lengths
    starts = np.cumsum(lengths) - lengths
    steps = pl.Series(np.bincount(starts[links.owner] + links.place, terms)).cast(pl.Float64)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    paths = pl.DataFrame({"owner": owners, "path": steps}).group_by("owner", maintain_order=True).agg("path")["path"]
    log_odds = np.where(lengths > 0, np.bincount(links.owner, terms, minlength=len(lengths)), np.nan)
    return table.with_columns(log_odds=pl.Series(log_odds, nan_to_null=True)).with_columns(
        assigned=_favoured(pl.col("log_odds")),
        path=paths.gather(pl.Series(np.cumsum(lengths > 0) - 1).set(pl.Series(lengths == 0), None)),
        reason=pl.when(pl.col("steps") == 0)
        .then(pl.lit(NO_STEP))
        .when(pl.col("log_odds").is_null())
        .then(pl.lit("The sequence is impossible under both unsmoothed chains.")),
    )


def _favoured(log_odds: pl.Expr) -> pl.Expr:
    signed = log_odds.fill_nan(None).round(12)
    return pl.when(signed > 0).then("group_a").when(signed < 0).then("group_b")
