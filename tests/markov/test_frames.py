from collections import Counter
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise, product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.markov.simulated import frame_of
from tinkertrace import markov
from tinkertrace.errors import UsageError
from tinkertrace.markov.frames import _sorted


def counts(frame, **options):
    return {a + b: count for a, b, count, _ in markov.fit(frame, **options).transitions.rows()}


actions = st.lists(st.sampled_from("abcd"), max_size=3)


@given(st.lists(st.lists(actions, min_size=1, max_size=8), min_size=1, max_size=4), st.integers(0, 9))
def test_counts_are_those_of_a_plain_loop_whatever_the_row_order(sequences, seed):
    frame = frame_of(*sequences).sample(fraction=1, shuffle=True, seed=seed)
    steps = [step for sequence in sequences for step in pairwise(sequence)]
    assert counts(frame) == Counter(a + b for one, other in steps for a, b in product(set(one), set(other)))
    assert counts(frame, encoding="root") == Counter(one[0] + other[0] for one, other in steps if one and other)


def test_no_transition_crosses_students_visits_or_a_missing_state():
    frame = frame_of("ab", ["c", None, "d", " ", "e", "f", "g"]).with_columns(stay=pl.col("order") // 6)
    assert counts(frame, visit="stay") == {"ab": 1, "ef": 1}


@pytest.mark.parametrize(
    "order",
    [[Decimal("10.5"), Decimal("2"), Decimal("9.25")], pd.PeriodIndex(["2026-02", "2025-12", "2026-01"], freq="M")],
)
def test_decimals_and_periods_order_the_actions(order):
    assert counts(pd.DataFrame({"sequence_id": 1, "order": order, "state": list("cab")})) == {"ab": 1, "bc": 1}


def test_times_of_day_that_pass_midnight_are_refused():
    with pytest.raises(UsageError, match="midnight"):
        markov.fit(frame_of("ab").with_columns(order=pl.Series([time(23, 59), time(0, 1)])))


@pytest.mark.parametrize(
    ("analysis", "options"),
    [
        (markov.compare, {"seed": None}),
        (markov.compare, {"permutations": 1e3}),
        (markov.compare, {"sequence_id": ["group", "sequence_id"]}),
        (markov.fit, {"group": "group"}),
        (markov.bootstrap, {"group": "group"}),
        (markov.order_test, {"group": "group"}),
        (markov.mixture, {"strata": "group"}),
    ],
)
def test_an_argument_that_cannot_be_followed_is_refused_by_name(analysis, options):
    with pytest.raises(UsageError, match=next(iter(options))):
        analysis(frame_of(*["abab"] * 8, groups="xxxxyyyy"), **options)


def test_padding_of_unequal_lengths_is_no_state():
    wide = pd.DataFrame([[1, 2, 1], [2, 1, None], [1, None, None]])
    long = wide.reset_index(names="sequence_id").melt("sequence_id", var_name="order", value_name="state")
    assert counts(long) == {"12": 1, "21": 2}


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.lazy(),
        lambda frame: frame.to_pandas(),
        lambda frame: frame.to_pandas().astype("category"),
        lambda frame: frame.to_pandas().assign(state=lambda df: [[s] if s == "a" else s for s in df.state]),
        lambda frame: frame.with_columns(pl.concat_list("state")).to_pandas(),
        lambda frame: frame.cast(pl.String),
        lambda frame: frame.cast(pl.String).cast(pl.Categorical),
        lambda frame: frame.with_columns(pl.col("order") / 10 - 0.5),
        lambda frame: frame.with_columns(pl.col("order") * 10**17),
        lambda frame: frame.with_columns(pl.from_epoch("order").dt.to_string("%FT%TZ")),
    ],
)
def test_any_kind_of_frame_gives_the_same_chain(convert):
    assert counts(convert(frame_of("aaaaaaaaaabc", "cb").reverse())) == {"aa": 9, "ab": 1, "bc": 1, "cb": 1}


def test_tied_rows_are_refused_unless_the_user_says_what_they_mean():
    frame = pl.DataFrame({"sequence_id": "s7", "order": [1, 2, 2, 3], "state": list("acbd")})
    with pytest.raises(UsageError, match="Sequence s7 has several rows whose 'order' is 2"):
        markov.fit(frame)
    assert counts(frame, ties="rows") == {"ac": 1, "cb": 1, "bd": 1}
    assert counts(frame, ties="merge") == {"ab": 1, "ac": 1, "bd": 1, "cd": 1}


def test_a_chronological_log_keeps_its_order_within_a_second():
    times = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=second) for second in (0, 1, 1)]
    frame = pl.DataFrame({"sequence_id": 1, "order": times, "state": list("acb")})
    assert counts(frame) == {"ac": 1, "cb": 1}
    with pytest.raises(UsageError, match="order is unknown"):
        markov.fit(frame.reverse())


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (frame_of("ab").rename({"state": "action"}), "no column 'state'.*sequence_id, order, action"),
        (frame_of("ab", groups="x").with_columns(order=pl.Series([1.0, float("nan")])), "'order' is empty in 1 rows"),
        (
            frame_of("ab", groups="x").with_columns(order=pl.Series(["step 2", "step 10"])),
            "neither numbers nor ISO times",
        ),
        (frame_of("ab").with_columns(group="state"), "Sequence 0 has more than one value in 'group'"),
        (frame_of(list(map(str, range(501))), groups="a"), "501 different states"),
        ([1, 2], "not list"),
    ],
)
def test_a_frame_that_would_mislead_is_refused(frame, message):
    with pytest.raises(UsageError, match=message):
        markov.compare(frame)


@pytest.mark.parametrize("frame", [frame_of("a", "b", groups="xy"), frame_of("a", groups="x").clear()])
def test_no_transitions_give_reasons(frame):
    for analysis in (markov.fit, markov.compare, markov.bootstrap, markov.order_test, markov.score):
        assert analysis(frame).reason
    assert markov.predict(frame)["reason"].item()
    with pytest.raises(UsageError, match="no transition"):
        _ = markov.fit(frame).stationary
    with pytest.raises(UsageError, match="nothing to cluster"):
        markov.mixture(frame, k=2)


def test_keys_too_large_to_carry_their_row_are_sorted_alike():
    keys = np.random.default_rng(0).integers(50, size=300)
    assert _sorted(keys)[0].tolist() == _sorted(keys << 56)[0].tolist() == np.argsort(keys, kind="stable").tolist()
