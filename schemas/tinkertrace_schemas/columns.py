"""Columns that tables of several families share."""

from dataclasses import replace

from tinkertrace_schemas.declare import Column, Holds

STUDY = Column("study", "text", "The study: workshops that are modelled together.", holds=Holds.LABEL)
WORKSHOP = Column(
    "workshop", "text", "The workshop's name: its folder's, unless workshop.toml sets one.", holds=Holds.WORKSHOP
)
STUDENT = Column(
    "student",
    "text",
    "The student's folder, or their id in a log. With `workshop` it names a recording.",
    holds=Holds.STUDENT,
)
RECORDING = [WORKSHOP.name, STUDENT.name]
"""The key of one recording."""
PERSON = Column(
    "person", "text", "A child, as the scores name them: the same in every workshop of a study.", holds=Holds.PERSON
)
TASK = Column(
    "task", "text", "The task, as the task log names it; `all` where there is no task log.", holds=Holds.LABEL
)
TIMESTAMP = Column("timestamp", "timestamp", "When it happened, in UTC.")
FILE = Column("file", "text", "The raw file, relative to the workshop's folder.", holds=Holds.PATH)
LINE = Column("line", "integer", "The line or row of that file, from 1.", minimum=1)
SCORE = Column("score", "number", "The student's score; null if blank or not evaluated.", nullable=True)
PRE = Column("pre", "number", "The pre-test score.", nullable=True)
POST = Column("post", "number", "The post-test score.", nullable=True)
SCORE_NUMBERS = (SCORE.name, PRE.name, POST.name)
OUTCOMES = (SCORE.name, POST.name)
"""Those that say what was learnt."""
GIVEN_GROUP = Column("group", "text", "The group that the scores file gives.", nullable=True, holds=Holds.LABEL)
CLASS = Column("class", "text", "The school class that the scores file gives.", nullable=True, holds=Holds.CLASS)
REASON = Column("reason", "text", "Why, in words; null where nothing needs explaining.", nullable=True)
RAW_REASON = replace(REASON, holds=Holds.MESSAGE)
"""A reason that comes from raw files, and may quote them."""


def number(name: str, description: str) -> Column:
    """A statistic, null where it cannot be computed."""
    return Column(name, "number", description, nullable=True)


def share(name: str, description: str) -> Column:
    """A statistic from 0 to 1, null where it cannot be computed."""
    return Column(name, "number", description, nullable=True, minimum=0, maximum=1)


def count(name: str, description: str) -> Column:
    return Column(name, "integer", description, minimum=0)
