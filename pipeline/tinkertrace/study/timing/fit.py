"""Times a study's steps, for the groups whose chains are compared."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from tinkertrace import markov
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.chains.roster import Roster
from tinkertrace.study.chains.sequences import root_sequences
from tinkertrace.study.study import Study
from tinkertrace_schemas.columns import RECORDING
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import MIN_GROUP_SIZE
from tinkertrace_schemas.recordings import INPUT_EVENTS
from tinkertrace_schemas.timing import MIX, PAUSES, STEP_TIMES
from tinkertrace_schemas.vocabulary import Event


def timing_tables(
    study: Study, roster: Roster, steps: pl.DataFrame, options: ChainOptions
) -> Iterator[tuple[Table, pl.DataFrame]]:
    """`steps` are those of every analysed task."""
    sequences = root_sequences(_cut_where_unrecorded(study, roster, steps), list(study.vocabulary.states))
    known = roster.recordings.join(roster.learners, on="learner").select("group", "unit", sequence_id="recording")
    known = sequences.roster.drop("group", "unit").join(known, on="sequence_id", maintain_order="left")
    # The times and the stripes of a group of one or two would be those of children whom a reader could name.
    labels = roster.learners["group"]
    if compared := [group for group in roster.groups.compared if (labels == group).sum() >= MIN_GROUP_SIZE]:
        sequences = replace(sequences, roster=known).only(known["group"].is_in(compared).fill_null(False).to_numpy())
    else:
        sequences = replace(sequences, roster=known.with_columns(group=pl.lit(None, pl.String)))
    times = markov.step_times(sequences, break_minutes=options.break_minutes)
    yield STEP_TIMES, times.steps
    yield PAUSES, times.pauses
    yield MIX, markov.action_mix(sequences, break_minutes=options.break_minutes)


def _cut_where_unrecorded(study: Study, roster: Roster, steps: pl.DataFrame) -> pl.DataFrame:
    """The steps, with a new visit wherever the recorder was paused or started again."""
    cuts = _interruptions(study).join(roster.recordings, on=RECORDING).select("recording", cut="timestamp")
    if cuts.is_empty():
        return steps
    moments = steps.select("recording", "order", "timestamp").drop_nulls().sort("timestamp")
    latest = moments.join_asof(
        cuts.sort("cut"), left_on="timestamp", right_on="cut", by="recording", check_sortedness=False
    )
    marked = steps.join(latest.select("order", "cut"), on="order", how="left", maintain_order="left")
    return marked.with_columns(visit=pl.struct("visit", "cut").rle_id()).drop("cut")


def _interruptions(study: Study) -> pl.DataFrame:
    """When each pause of the recorder began and ended, and when each later log began: every sitting has its own."""
    columns = [*RECORDING, "timestamp", "event", "file"]
    events = INPUT_EVENTS.empty().select(columns)
    pauses, starts = [events], [events.drop("event")]
    is_pause = pl.col("event") == Event.PAUSE.value
    for chunk in study.chunks(INPUT_EVENTS, columns):
        events = pl.concat([events.tail(1), chunk])
        pauses.append(events.filter(is_pause | (is_pause.shift() & (pl.col("student") == pl.col("student").shift()))))
        starts.append(chunk.group_by(*RECORDING, "file").agg(pl.min("timestamp")).select(starts[0].columns))
    later = pl.concat(starts).group_by(*RECORDING, "file").agg(pl.min("timestamp"))
    later = later.filter(pl.col("timestamp") > pl.min("timestamp").over(RECORDING))
    # An action at the very moment of a pause came before it.
    paused = pl.concat(pauses).with_columns(pl.col("timestamp") + pl.duration(microseconds=is_pause.cast(pl.Int64)))
    return pl.concat(part.select(*RECORDING, "timestamp") for part in (later, paused))
