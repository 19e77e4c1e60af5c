import shutil

import pytest
from polars.testing import assert_frame_equal

from tests.stores import everything_in, read
from tinkertrace.errors import UsageError
from tinkertrace.ingestion.outcome import State
from tinkertrace.steps.analyze import analyze
from tinkertrace.steps.forget import forget
from tinkertrace.steps.ingest import ingest
from tinkertrace.steps.report import write_report
from tinkertrace.store.store import Store

pytestmark = pytest.mark.usefixtures("quick")

FEW_DRAWS = {"permutations": 19, "samples": 40, "shuffles": 19, "max_clusters": 1, "starts": 1}


def test_a_forgotten_student_is_nowhere_and_stays_out(spring, store, clean):
    (spring / "ben-okafor.zip").write_bytes(b"the folder as it was uploaded")
    ingest(spring, store, workers=0)
    analyze(store, workers=0, seed=7, **FEW_DRAWS)
    analyze(store, families=["clustering"], workers=0, seed=8, **FEW_DRAWS)
    write_report(store)
    assert "ben-okafor" in (store / "report.html").read_text(encoding="utf-8")

    forget(store, student="Ben-Okafor", workers=0)
    assert "okafor" not in everything_in(store).lower()
    assert_frame_equal(read(store, "actions"), read(clean, "actions").remove(student="ben-okafor"))
    assert read(store, "models/cohort").height == 2
    (study,) = Store.open(store).studies()
    seeds = [Store.open(store).provenance(family, study).options["seed"] for family in ("markov", "clustering")]
    assert seeds == [7, 8]
    assert "ana-horvat" in (store / "report.html").read_text(encoding="utf-8")

    forget(store, student="ben-okafor", workers=0)
    assert not ingest(spring, store, force=True, workers=0)[0].has_failed
    assert "okafor" not in everything_in(store).lower()


def test_a_forgotten_workshop_is_nowhere_and_stays_out(command, original, store):
    analyze(store, families=["markov"], workers=0, **FEW_DRAWS)
    command("forget", store, "--workshop", "spring")
    assert ingest(original, store, workers=0)[0].state == State.FORGOTTEN
    assert not list(store.rglob("*.parquet"))
    assert "spring" not in everything_in(store) and "horvat" not in everything_in(store)


def test_a_name_that_is_unknown_or_ambiguous_forgets_nobody(spring, store):
    ingest(shutil.copytree(spring, spring.with_name("autumn")), store, workers=0)
    with pytest.raises(UsageError, match="no student ben-okafr"):
        forget(store, student="ben-okafr")
    with pytest.raises(UsageError, match="autumn, spring"):
        forget(store, student="ben-okafor")
    assert read(store, "recordings").height == 6
    gone = forget(store, workshop="autumn", student="ben-okafor").recordings
    assert gone == {("autumn", "ben-okafor"): "theirs", ("spring", "ben-okafor"): "a copy"}


def test_a_forgotten_name_comes_back_in_no_copy_file_name_or_reason(spring, store):
    shutil.copytree(spring / "ben-okafor", spring / "ben-okafor (1)")
    (spring / "Ben_Okafor consent.pdf").write_text("")
    with (spring / "workshop.toml").open("a") as file:
        file.write('[students.ana-horvat]\nexclude = "paired with Ben Okafor"\n')
    ingest(spring, store, workers=0)
    forget(store, student="ben-okafor", workers=0)
    assert "okafor" not in everything_in(store).lower()
    shutil.rmtree(spring / "ben-okafor")
    assert ingest(spring, store, workers=0)[0].state == State.PUBLISHED
    assert "okafor" not in everything_in(store).lower()
