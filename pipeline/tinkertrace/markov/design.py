"""Who is tested, against which null: the students that have an outcome and a step, with their units and strata."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.markov.arrays import Bools
from tinkertrace.markov.frames import Columns, Frame, as_list, collected, read_sequences, read_students
from tinkertrace.markov.sequences import Sequences
from tinkertrace.markov.states import as_text
from tinkertrace.null import Null, normal_scores
from tinkertrace_schemas.markov import HIGH, LOW, MIDDLE, MIN_GROUP_SIZE

# Results grow with the number of pairs of groups, and a column with more values is nearly always the wrong column.
MAX_GROUPS = 40
ONE_GROUP = "Fewer than two groups have data, so there is nothing to compare."


def group_order(labels: pl.Series, wanted: Sequence[str] | None = None) -> tuple[str, ...]:
    """The groups to compare: as wanted, else high before low, else alphabetically."""
    present = sorted(labels.drop_nulls().unique())
    if wanted is not None:
        names = tuple(dict.fromkeys(as_text(pl.Series(list(wanted)))))
        if absent := [name for name in names if name not in present]:
            raise UsageError(f"There is no group {absent[0]!r}. The groups are: {', '.join(present)}.")
        return names
    if len(present) > MAX_GROUPS:
        raise UsageError(f"There are {len(present)} groups, and the limit is {MAX_GROUPS}. Check the group column.")
    rank = {HIGH: 0, MIDDLE: 1, LOW: 2}
    return tuple(sorted(present, key=lambda name: rank.get(name.casefold(), 1)))


@dataclass(frozen=True)
class Design:
    """`null` has a row for each student who `is_tested`. Groups `left_out` are too small, and the others suffice."""

    is_tested: Bools
    null: Null
    left_out: tuple[str, ...] = ()

    @classmethod
    def of_groups(
        cls, roster: pl.DataFrame, groups: Sequence[str], is_active: Bools, covariates: pl.DataFrame | None = None
    ) -> "Design":
        """For those of `groups` that have an active student."""
        labels = roster["group"].cast(pl.Enum(groups), strict=False)
        sizes = dict(labels.filter(is_active).value_counts().iter_rows())
        small = tuple(name for name in groups if 0 < sizes.get(name, 0) < MIN_GROUP_SIZE)
        if small:
            others = cls.of(
                roster, labels, is_active & ~roster["group"].is_in(small).fill_null(False).to_numpy(), covariates
            )
            if not others.null.reason:
                return cls(others.is_tested, others.null, small)
        return cls.of(roster, labels, is_active, covariates)

    @classmethod
    def of(cls, roster: pl.DataFrame, outcome: pl.Series, is_active: Bools, known: pl.DataFrame | None) -> "Design":
        is_tested = is_active & outcome.is_not_null().to_numpy()
        outcome, roster = outcome.filter(is_tested), roster.filter(is_tested)
        columns = [] if known is None else [column.filter(is_tested) for column in known]
        # Scores enter by rank, so a covariate does too: its raw values alone would leave part of its link behind.
        columns += [normal_scores(column) for column in columns if column.dtype.is_numeric()]
        covariates = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
        tested = normal_scores(outcome) if outcome.dtype.is_numeric() else outcome
        return cls(is_tested, Null.of(tested, roster.get_column("unit", default=None), roster["stratum"], covariates))


def read_design(
    frame: Frame,
    outcome: str,
    covariates: str | Sequence[str] | None,
    groups: Sequence[str] | None,
    **columns: Unpack[Columns],
) -> tuple[Sequences, Design]:
    """The tested students' sequences, and their design. Numbers are a score, unless `groups` picks among them."""
    frame = collected(frame)
    sequences = read_sequences(frame, **columns)
    student = columns.get("sequence_id", "sequence_id")
    values = read_students(frame, "outcome", [outcome], student).to_series()
    known = read_students(frame, "covariates", as_list(covariates), student)
    roster, is_active = sequences.roster, sequences.lengths > 0
    if groups is None and values.dtype.is_numeric():
        design = Design.of(roster, values, is_active, known)
    else:
        labels = as_text(values)
        design = Design.of_groups(roster.with_columns(group=labels), group_order(labels, groups), is_active, known)
    return sequences.only(design.is_tested), design
