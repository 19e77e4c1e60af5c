import sys

import polars as pl
import pytest

from tinkertrace.quality.validation import Validation, ValidationError
from tinkertrace.sources.recordings.rules import RULES
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.declare import Column, Table
from tinkertrace_schemas.recordings import INPUT_EVENTS, SCORES, TASK_PERIODS

WHO = {"workshop": "w", "student": "s"}
COMMON = {**WHO, "task": "1", "visit": 1, "is_inferred": False}
EDIT = {
    **COMMON,
    "seq": 0,
    "timestamp": 10,
    "action": "ADDED",
    "root_block_id": "a",
    "root_opcode": "control_wait",
    "root_category": "Control",
    "block_ids": ["a"],
    "categories": ["Control"],
    "block_count": 1,
    "snapshot_before": "s/1.llsp3",
    "snapshot_after": "s/2.llsp3",
}
RUN = {
    **COMMON,
    "seq": 1,
    "timestamp": 20,
    "action": "RUN",
    "block_ids": [],
    "categories": [],
    "block_count": 0,
    "screenshot": "s/2.png",
    "log_file": "s/events.csv",
    "log_line": 4,
}


def check(table, *chunks):
    validation = Validation(rules=RULES, workshop="w")
    list(validation.checked(table, chunks))
    return validation.results()


def test_sound_rows_pass_and_are_counted():
    results = check(ACTIONS, ACTIONS.from_rows([EDIT, RUN]))
    assert "no two rows share workshop, student, seq" in results["expectation"]
    assert set(results["row_count"]) == {2}


@pytest.mark.parametrize(
    ("edit", "run", "expected"),
    [
        ({"timestamp": None}, {}, "an action has a time"),
        ({"action": "PASTED"}, {}, "an action is an edit or a RUN"),
        ({}, {"log_line": 0}, "log_line is within its declared range"),
        ({}, {"seq": 0}, "no two rows share workshop, student, seq"),
        ({}, {"timestamp": 5}, "in time order, but not at student s, seq 1"),
        ({"block_count": 2}, {}, "block_count is the length"),
        ({"root_block_id": "b"}, {}, "an edit has a root"),
        ({"snapshot_before": None}, {}, "names the saves"),
        ({"action": "MODIFIED"}, {}, "names its field"),
        ({"categories": ["Wheels"]}, {}, "categories are the palette's"),
        ({}, {"root_opcode": "control_wait"}, "a RUN has no root"),
        ({}, {"log_line": None}, "a RUN names its log line"),
    ],
)
def test_each_broken_expectation_is_named(edit, run, expected):
    with pytest.raises(ValidationError, match=expected):
        check(ACTIONS, ACTIONS.from_rows([EDIT | edit, RUN | run]))


@pytest.mark.parametrize("change", [lambda rows: rows.drop("task"), lambda rows: rows.cast({"seq": pl.Float64})])
def test_a_missing_column_or_another_type_fails_even_with_no_rows(change):
    with pytest.raises(ValidationError, match="columns and types"):
        check(ACTIONS, change(ACTIONS.empty()))


def test_keys_that_hold_a_null_must_be_unique_too():
    with pytest.raises(ValidationError, match="no two rows share"):
        check(SCORES, SCORES.from_rows([WHO, WHO]))


def test_task_periods_may_touch_but_not_overlap():
    def periods(second_start):
        first = {**WHO, "task": "1", "visit": 1, "start": 0, "end": 10}
        return TASK_PERIODS.from_rows([first, first | {"visit": 2, "start": second_start, "end": 20}])

    check(TASK_PERIODS, periods(10))
    with pytest.raises(ValidationError, match="do not overlap"):
        check(TASK_PERIODS, periods(9))


def test_a_fault_in_a_later_chunk_is_found_and_placed():
    events = [{**WHO, "timestamp": line, "event": "scroll", "file": "log", "line": line} for line in range(1, 6)]
    events[3]["event"] = "wave"
    with pytest.raises(ValidationError, match="line 4"):
        check(INPUT_EVENTS, *INPUT_EVENTS.from_rows(events).iter_slices(2))


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"share": 1.5}, "range"),
        ({"share": -0.5}, "range"),
        ({"share": float("nan")}, "range"),
        ({"kind": "c"}, "declared values"),
        ({"kind": "True"}, "declared values"),
        ({"note": None}, "never null"),
        ({"seq": 17}, "no two rows"),
    ],
)
def test_one_wrong_row_among_many_is_found(fault, expected):
    columns = (
        Column("seq", "integer", ""),
        Column("share", "number", "", nullable=True, minimum=0, maximum=1),
        Column("kind", "text", "", nullable=True, values=("a", "b")),
        Column("note", "text", ""),
    )
    table = Table("many", "", columns, key=("seq",))
    rows = [{"seq": n, "share": n / 999 if n % 3 else None, "kind": "ab"[n % 2], "note": "x"} for n in range(1000)]
    check(table, table.from_rows(rows))
    rows[613] |= fault
    with pytest.raises(ValidationError, match=expected):
        check(table, table.from_rows(rows))


def test_scipy_stats_is_the_real_module_for_everybody_else():
    check(ACTIONS, ACTIONS.from_rows([EDIT, RUN]))
    from scipy import stats

    assert stats is sys.modules["scipy.stats"]
    assert stats.norm.cdf(0) == 0.5


def test_tables_that_are_judged_together_keep_their_own_keys_and_faults():
    first, second = (Table(name, "", (Column("seq", "integer", "", minimum=0),), key=("seq",)) for name in "ab")

    def check_both(other):
        validation = Validation(rules={}, workshop="w")
        list(validation.checked(first, [first.from_rows([{"seq": 0}, {"seq": 5}])]))
        list(validation.checked(second, [second.from_rows([{"seq": 0}, {"seq": other}])]))
        return validation.results()

    assert set(check_both(5)["table"]) == {"a", "b"}
    with pytest.raises(ValidationError, match=r"(?s)table b failed.*range, but not at seq -1"):
        check_both(-1)
