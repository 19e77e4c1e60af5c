"""What the analyses of one study are given."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tinkertrace.sources.logs.vocabulary import EVENTS
from tinkertrace.sources.recordings.vocabulary import BLOCKS
from tinkertrace.sources.vocabulary import Vocabulary
from tinkertrace.study.people import pooled, teams
from tinkertrace_schemas.columns import RECORDING, SCORE_NUMBERS
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.vocabulary import SourceName

VOCABULARIES = {SourceName.RECORDINGS: BLOCKS, SourceName.LOG: EVENTS}


def vocabulary_of(workshops: pl.DataFrame) -> Vocabulary:
    """That of their source. Several sources, or one with no words of its own, are read as a log."""
    sources = workshops["source"].unique()
    return VOCABULARIES.get(sources.item(), EVENTS) if len(sources) == 1 else EVENTS


@dataclass(frozen=True)
class Study:
    """One study's tables, as `tinkertrace_schemas` declares them, sorted by recording.

    `recordings` and `cohort` list every recording. All other frames but `enrolled` hold the included ones only.
    """

    name: str
    workshops: pl.DataFrame
    recordings: pl.DataFrame
    cohort: pl.DataFrame
    members: pl.DataFrame
    """A row per recording and `person`, null if undeclared: their own scores and covariates, and the cohort's ids."""
    enrolled: pl.DataFrame
    """The same with ids of its own, for tests of the scores alone: a broken laptop does not void a child's tests."""
    covariates: Mapping[str, str]
    """The columns of `members` that analysis.toml asks to adjust for, each with its name there."""
    actions: pl.DataFrame
    """Only the vocabulary's columns, `coded`, in the order of `seq`."""
    task_periods: pl.DataFrame
    task_scores: pl.DataFrame
    """A row per recording and scored `task`, with its team's mean `score`."""
    read: Callable[[Table, Sequence[str], str], Iterable[pl.DataFrame]]
    """Some columns of any table of one workshop, part by part."""

    def chunks(self, table: Table, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Some columns of any workshop table, part by part, with the rows of those left out too."""
        return (chunk for name in self.workshops["workshop"].sort() for chunk in self.read(table, columns, name))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.workshops)

    def learners(self, by_group: bool = False) -> pl.DataFrame:
        """A row per `learner`, with the `unit` and `stratum` for tests of the scores, or of the given groups."""
        ids = self.cohort.filter("is_included").group_by("learner")
        unit, stratum = ("group_unit", "group_stratum") if by_group else ("unit", "stratum")
        learners = ids.agg(pl.first(*SCORE_NUMBERS, "group"), unit=pl.first(unit), stratum=pl.first(stratum))
        covariates = self.members.group_by("learner").agg(pooled(self.members, name) for name in self.covariates)
        return learners.join(covariates, on="learner").sort("learner")

    @cached_property
    def is_by_class(self) -> bool:
        """Whether the given groups were assigned to whole classes."""
        return self.members["group_stratum"].has_nulls()

    @cached_property
    def is_scored_by_post(self) -> bool:
        """Whether the post-test stands in for the score."""
        return bool(self.members["score"].eq_missing(self.members["post"]).all())

    @cached_property
    def has_namesakes(self) -> bool:
        """Whether recordings share a unit for their name alone."""
        return self.members.filter(pl.col("person").is_null() & (pl.len().over("unit") > 1)).height > 0

    @cached_property
    def stratum_noun(self) -> str:
        classes = self.members["class"]
        return "workshop" if not classes.count() else "class or workshop" if classes.has_nulls() else "class"

    @cached_property
    def noun(self) -> str:
        """What a learner is called: a student, a pair or a team; a recording, where one child may be several."""
        declared = teams(self.members).join(self.members.select(*RECORDING, "learner"), on=RECORDING)
        if self.has_namesakes or declared["team"].n_unique() < declared["learner"].n_unique():
            return self.vocabulary.recording
        sizes = set(self.members.group_by(RECORDING).len()["len"])
        return "student" if sizes <= {1} else "pair" if sizes == {2} else "team"

    @cached_property
    def recording_noun(self) -> str:
        """What a recording is called: a student or a team only if they have no other."""
        is_repeated = self.members.n_unique(RECORDING) > self.members["learner"].n_unique()
        return self.vocabulary.recording if is_repeated else self.noun
