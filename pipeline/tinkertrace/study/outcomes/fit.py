"""The outcome analysis of one study."""

import polars as pl

from tinkertrace.study.outcomes.changes import gains, lesson_changes
from tinkertrace.study.outcomes.conditions import compare_conditions
from tinkertrace.study.outcomes.options import OutcomeOptions
from tinkertrace.study.study import Study
from tinkertrace_schemas.columns import SCORE_NUMBERS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.outcomes import LESSON_CHANGES, OUTCOME_GAINS, OUTCOME_TABLES


def fit(study: Study, options: OutcomeOptions) -> dict[Table, pl.DataFrame]:
    """Every table of `OUTCOME_TABLES`; empty where the scores lack what it needs."""
    # A child's scores count once, however many lessons repeat them.
    is_new = pl.col("person").is_null() | pl.struct("person", "group", *SCORE_NUMBERS).is_first_distinct()
    students = study.enrolled.filter(is_new)
    rows = compare_conditions(students, study.covariates, study.stratum_noun)
    rows |= {OUTCOME_GAINS: gains(students), LESSON_CHANGES: lesson_changes(study)}
    return {table: table.conform(table.from_rows(rows.get(table, [])), study=study.name) for table in OUTCOME_TABLES}
