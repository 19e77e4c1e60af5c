"""The analysed sequences, in the long and wide tables that R's tna and TraMineR read."""

from pathlib import Path

import polars as pl

from tinkertrace.export.cells import write_csv
from tinkertrace.export.source import Source
from tinkertrace.study.cohort import load_study
from tinkertrace.tables.coding import spelled
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.cohort import COHORT
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.markov import GROUPS

# Not `sequence_id`, which `tinkertrace markov` would take for a student: one student may have several sequences.
_ABOUT = ["sequence", "study", *RECORDING, "task", "visit", "group", "stratum", "score"]
_WIDE_CELLS = 2_000_000
# In a column of text, R reads a blank as a state of its own.
_MISSING = "NA"


def write_sequences(source: Source, folder: Path) -> None:
    long = pl.concat(_states(source, study) for study in source.studies).select(
        pl.struct(*RECORDING, "task", "visit").rle_id().add(1).alias("sequence"), pl.all()
    )
    long = long.select(*_ABOUT, pl.int_range(1, pl.len() + 1).over("sequence").alias("order"), "timestamp", "state")
    write_csv([long], folder / "sequences_long.csv", null=_MISSING)

    rows = long.group_by(_ABOUT, maintain_order=True).agg("state")
    width = max(rows["state"].list.len(), default=1)
    steps = [pl.col("state").list.get(index, null_on_oob=True).alias(f"T{index + 1}") for index in range(width)]
    parts = (rows.clear(), *rows.iter_slices(_WIDE_CELLS // width + 1))
    write_csv((part.select(*_ABOUT, *steps) for part in parts), folder / "sequences_wide.csv", null=_MISSING)


def _states(source: Source, name: str) -> pl.DataFrame:
    """Each action in a task, of the students who are analysed, with its state in the `root` encoding."""
    study = load_study(source.store, name)
    people = source.shared(study.cohort, COHORT).select("study", *RECORDING, "group", "stratum", "score")
    if name in source.modelled["markov"]:
        groups = source.shared(source.store.read_models(GROUPS, name), GROUPS).select(*RECORDING, "group")
        people = people.drop("group").join(groups, on=RECORDING, how="left")
    actions = source.shared(spelled(study.actions.drop_nulls("task")), ACTIONS)
    return (
        actions.with_columns(state=study.vocabulary.main_state)
        .join(people, on=RECORDING, maintain_order="left")
        .select(*_ABOUT[1:], "timestamp", "state")
    )
