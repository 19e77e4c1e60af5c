"""Counts and tests a study's longer patterns, with the design of the study-wide test."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from tinkertrace import markov
from tinkertrace.markov.habits import fewest_students
from tinkertrace.markov.longer_patterns import judged
from tinkertrace.markov.named_patterns import count_named, unknown_words
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.chains.roster import Roster
from tinkertrace.study.chains.sequences import root_sequences
from tinkertrace.study.chains.verdict import answer_of, design_of
from tinkertrace.study.study import Study
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import ALPHA, SIDE_ALPHA, VERDICTS, Question
from tinkertrace_schemas.patterns import NAMED_COUNTS, NAMED_MEASURE, NAMED_PATTERNS, PATTERN_COUNTS, PATTERNS

# Runs of two are the steps, which the study-wide test has judged.
SHORTEST = 3
COUNTED_OF_EACH_LENGTH = 500
_COUNTED = {"students": "recordings"}


def pattern_tables(
    study: Study, roster: Roster, steps: pl.DataFrame, is_linked: bool, options: ChainOptions
) -> Iterator[tuple[Table, pl.DataFrame]]:
    """`steps` are those of every analysed task. Without a study-wide link, a pattern must meet a stricter level."""
    layers = list(study.vocabulary.states)
    if options.patterns:
        states = root_sequences(steps, layers).layers
        rows = [
            {"name": name, "notation": text, "unknown": unknown_words(name, text, states)}
            for name, text in options.patterns.items()
        ]
        yield NAMED_PATTERNS, NAMED_PATTERNS.from_rows(rows)

    sequences = root_sequences(steps, layers if options.pattern_categories else layers[:1])
    fewest = fewest_students(len(sequences))
    counts = markov.count_patterns(sequences, options.pattern_length, min_length=SHORTEST, min_students=fewest)
    counts = counts.filter(pl.int_range(pl.len()).over("length") < COUNTED_OF_EACH_LENGTH)
    yield PATTERN_COUNTS, counts.drop("group").rename(_COUNTED)

    design = design_of(study, roster, steps, options)
    test = design.about | {"question": Question.PATTERNS.value}
    if not test["reason"]:
        given = design.recordings.rename({"recording": "sequence_id"})
        known = sequences.roster.drop("unit", "stratum").join(given, "sequence_id", "left", maintain_order="left")
        found = markov.patterns(
            replace(sequences, roster=known),
            "outcome",
            options.pattern_length,
            min_length=SHORTEST,
            covariates=design.covariates,
            groups=design.groups or None,
            permutations=options.permutations,
            seed=options.seed,
        )
        test |= answer_of(found, design)
        yield PATTERNS, judged(found.patterns, ALPHA if is_linked else SIDE_ALPHA).drop("direction").rename(_COUNTED)
    yield VERDICTS, VERDICTS.from_rows([test])


def with_named(
    study: Study, recordings: pl.DataFrame, steps: pl.DataFrame, patterns: Mapping[str, str], measures: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One task's rows of `NAMED_COUNTS`; and `measures`, whose `sequence_id` is a learner, with each pattern's rate."""
    if not patterns:
        return NAMED_COUNTS.empty(), measures
    counts = count_named(root_sequences(steps, list(study.vocabulary.states)), patterns)
    counts = recordings.join(counts, left_on="recording", right_on="sequence_id", maintain_order="left_right")
    rates = counts.group_by(sequence_id="learner").agg(
        pl.col("rate").filter(pl.col("name") == name).mean().alias(NAMED_MEASURE + name) for name in patterns
    )
    return counts.drop("recording", "learner"), measures.join(rates, "sequence_id", "left", maintain_order="left")
