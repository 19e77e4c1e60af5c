import numpy as np
import pytest
from pytest import approx

from tinkertrace import UsageError, markov, plan_study
from tinkertrace.planning.assumptions import Assumptions
from tinkertrace.planning.classes import Pilot, simulate

SMALL = {"workers": 0, "tasks": 1, "actions": 30, "states": 4, "replicates": 10, "stated": True}


def test_four_classes_that_are_assigned_whole_can_never_tell():
    plan = plan_study(classes=4, class_size=10, team_size=2, outcome="class", effect=2.0, **SMALL)
    assert plan.power == 0 and "classes: 4 here" in plan.reason
    assert plan.students_needed in (60, 70, 80)


def test_a_pilot_gives_back_the_work_that_it_was_simulated_with():
    frame, _ = simulate(Assumptions(effect=0, spread=0.6, tasks=2, actions=100), 100, None, np.random.default_rng(0))
    pilot = Pilot.of(markov.read_sequences(frame, task="task"))
    assert (len(pilot.counts), pilot.actions, pilot.spread) == (2, approx(100, rel=0.1), approx(0.6, abs=0.12))


def test_an_impossible_assumption_is_refused():
    with pytest.raises(UsageError, match="classes is 0"):
        plan_study(classes=0)
