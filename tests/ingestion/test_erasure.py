"""A forgotten child stays out under any name, and takes nobody else along."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.ingestion.tiny import block, events, once, record, save, stored, write_log
from tests.stores import everything_in, read
from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.ingestion.outcome import State
from tinkertrace.steps.export import export
from tinkertrace.steps.forget import forget
from tinkertrace.steps.ingest import ingest
from tinkertrace.store.store import Store

pytestmark = pytest.mark.usefixtures("quick")
# These ingest too often for the default suite.
slow = pytest.mark.services


@pytest.fixture
def out(tmp_path):
    return tmp_path / "store"


def test_she_stays_out_whatever_is_renamed_or_copied(tmp_path, out):
    spring = record(tmp_path / "raw/spring", "s1", "s2", "withdrawn")
    shutil.copytree(spring / "withdrawn", spring / "laptop7")
    once(spring, out)
    gone = forget(out, student="laptop7").recordings
    assert gone == {("spring", "laptop7"): "theirs", ("spring", "withdrawn"): "a copy"}

    (spring / "withdrawn").rename(spring / "benjamin")
    (spring / "scores.csv").write_text("student,score\ns1,1\nbenjamin,3\n")
    renamed = spring.rename(spring.with_name("spring-2026"))
    outcome = once(renamed, out)
    assert stored(out) == ["spring-2026/s1", "spring-2026/s2"]
    assert "takes the place of spring" in outcome.describe() and "someone forgotten" in outcome.describe()
    assert once(renamed, out).state == State.UNCHANGED

    # The next class gets the old folder name, has a laptop7 of its own, and a part of her recording by mistake.
    spring = record(tmp_path / "raw/spring", "laptop7", "s3", hour=24)
    shutil.copytree(renamed / "benjamin", spring / "halved")
    for file in sorted((spring / "halved/snapshots").iterdir())[::2]:
        file.unlink()
    once(spring, out)
    assert stored(out) == ["spring-2026/s1", "spring-2026/s2", "spring/laptop7", "spring/s3"]
    assert not any(name in everything_in(out) for name in ("withdrawn", "benjamin", "halved"))


@slow
def test_the_next_class_in_a_renamed_workshops_folder_keeps_its_namesake(tmp_path, out):
    log = write_log(tmp_path / "spring.csv", {student: events(student) for student in ("s1", "s2", "s3")})
    once(log, out)
    forget(out, student="s2")
    archived = log.rename(tmp_path / "archived.csv")
    write_log(log, {student: events(f"next {student}") for student in ("s1", "s2")})
    ingest([archived, log], out, replace=True, workers=0)
    assert stored(out) == ["archived/s1", "archived/s3", "spring/s1", "spring/s2"]


@slow
def test_a_copy_with_only_her_log_is_known_in_another_time_zone(original, store, tmp_path):
    forget(store, student="ben-okafor")
    autumn = record(tmp_path / "autumn", "s1")
    shutil.copytree(original / "ben-okafor", autumn / "laptop7", ignore=shutil.ignore_patterns("s*shots"))
    once(autumn, store, timezone="Asia/Tokyo")
    assert [name for name in stored(store) if "autumn" in name] == ["autumn/s1"]


@pytest.mark.parametrize("forgotten", ["idle", "s1"])
@slow
def test_classmates_with_the_same_starter_files_stay(tmp_path, out, forgotten):
    spring, everybody = tmp_path / "spring", ["idle", "s1", "s2"]
    record(spring, "s1", "s2")
    for student in everybody:
        for count in range(1, 6):
            save(spring / student, 1772787000_123 + 7001 * count, {str(at): block(99 * at) for at in range(count)})
    once(spring, out)
    forget(out, student=forgotten)
    once(spring, out, force=True)
    assert stored(out) == [f"spring/{student}" for student in everybody if student != forgotten]


@pytest.mark.parametrize("clock", ["fine", "minutes", "none"])
@slow
def test_a_logs_student_stays_out_under_a_new_id_and_file_name(tmp_path, out, clock):
    rows = {student: events(student, clock) for student in ("s01", "s02", "s03")}
    log = write_log(tmp_path / "raw/events.csv", rows, clock)
    once(log, out)
    forget(out, student="s02")
    log.unlink()
    rows["p77"] = rows.pop("s02") + events("s02", clock, 25)[20:]
    once(write_log(tmp_path / "raw/export.csv", rows | {"late": events("late", clock)}, clock), out)
    other = {student: events(f"other {student}", clock) for student in ("s01", "s02")}
    once(write_log(tmp_path / "raw/other.csv", other, clock), out)
    assert stored(out) == ["export/late", "export/s01", "export/s03", "other/s01", "other/s02"]


def test_a_classmate_who_did_the_same_in_the_same_minutes_stays(tmp_path, out):
    rows = {"s01": events("script", "minutes"), "s02": events("script", "minutes"), "s03": events("own", "minutes")}
    once(write_log(tmp_path / "events.csv", rows), out)
    forget(out, student="s01")
    forget(out, student="s03")
    once(write_log(tmp_path / "events.csv", rows | {"s04": rows["s03"]}), out)
    assert stored(out) == ["events/s02", "events/s04"]


@pytest.mark.parametrize("clock", ["fine", "none"])
@slow
def test_a_forgotten_workshop_stays_out_under_a_new_name(tmp_path, out, clock):
    rows = {student: events(student, clock) for student in ("s01", "s02", "s03")}
    log = write_log(tmp_path / "events.csv", rows, clock)
    once(log, out)
    forget(out, workshop="events")
    renamed = write_log(tmp_path / "export.csv", rows | {"late": events("late", clock)}, clock)
    assert once(renamed, out).state == State.FORGOTTEN
    assert not list(out.rglob("*.parquet")) and "s01" not in everything_in(out)


@slow
def test_a_log_of_which_everybody_is_forgotten_is_passed_over(tmp_path, out):
    log = write_log(tmp_path / "events.csv", {"s01": events("s01")})
    once(log, out)
    forget(out, student="s01")
    assert once(log, out).state == State.FORGOTTEN


@slow
def test_no_spelling_of_her_name_stays_or_comes_back(tmp_path, out):
    name = "Đurđa Müller"
    spring = record(tmp_path / "spring", name, "Durda Specimen")
    record(spring, "Second Sample", typed="hello MULLER durda", title="with_DurdaMuller_")
    written = ["Djurdja Mueller", '"Müller, Đurđa"', "durda.muller", "Durda Mullerr", "Second Sample"]
    scores = "student,score\n" + "".join(f"{student},3\n" for student in written)
    (spring / "scores.csv").write_text(scores, encoding="utf-8")
    (spring / "MullerDurda consent.pdf").write_text("")
    autumn = record(tmp_path / "autumn", "s1", hour=24)
    shutil.copy(spring / "scores.csv", autumn)
    ingest([spring, autumn], out, workers=0)
    before = read(out, "actions").remove(student=name)

    forget(out, student="muller durda")
    for _ in range(2):
        assert "ller" not in everything_in(out).lower()
        assert stored(out) == ["autumn/s1", "spring/Durda Specimen", "spring/Second Sample"]
        actions = read(out, "actions")
        assert actions["new_value"].drop_nulls().to_list() == ["hello (forgotten)"]
        assert actions["action"].equals(before["action"])
        assert actions["snapshot_after"].is_in(read(out, "programs")["file"].implode()).all()
        assert not any(outcome.has_failed for outcome in ingest([spring, autumn], out, force=True, workers=0))
    assert Store.open(out).manifest().is_name_part("MULLER")


def test_her_first_name_goes_from_messages_unless_a_classmate_has_it(tmp_path, out):
    spring = record(tmp_path / "spring", "Zorana Perkovic recording", "Ivo Perkovic")
    (spring / "scores.csv").write_text("student,score\nZorana,1\nPerkovic,2\nIvo Perkovic,3\n")
    (spring / "consent_zorana.pdf").touch()
    once(spring, out)
    forget(out, student="Zorana Perkovic recording")
    assert "zorana" not in everything_in(out).lower()
    assert read(out, "problems")["message"].str.starts_with("Perkovic has no recording.").any()
    once(spring, out)
    assert "zorana" not in everything_in(out).lower() and stored(out) == ["spring/Ivo Perkovic"]


def test_a_newcomer_to_a_refused_workshop_can_be_forgotten(tmp_path, out):
    spring = record(tmp_path / "spring", "s1", "s2")
    once(spring, out)
    shutil.rmtree(spring / "s2")
    assert once(record(spring, "withdrawn"), out).state == State.REFUSED
    assert list(forget(out, student="withdrawn").recordings) == [("spring", "withdrawn")]
    assert "withdrawn" not in everything_in(out)
    (spring / "withdrawn").rename(spring / "s3")
    once(record(spring, "s2"), out)
    assert stored(out) == ["spring/s1", "spring/s2"]


def test_forget_reaches_what_a_killed_export_left(tmp_path, out, monkeypatch):
    once(write_log(tmp_path / "log/events.csv", {student: events(student) for student in ("s1", "withdrawn")}), out)

    def killed(*_):
        for name in ("store", "share"):
            shutil.copytree(tmp_path / name, tmp_path / "killed" / name)
        raise KeyboardInterrupt

    monkeypatch.setattr("tinkertrace.export.folder.Folder.receive", killed)
    with pytest.raises(KeyboardInterrupt):
        export(out, "csv", tmp_path / "share")
    assert list((tmp_path / "killed").rglob("actions.csv"))
    forget(tmp_path / "killed/store", student="withdrawn")
    assert not list((tmp_path / "killed").rglob("*.csv"))


@pytest.fixture
def lessons(tmp_path, out):
    """Mia works alone in the first lesson and with Leo in the second. Another study has a Mia too."""
    seats = {"one": "a,mia\nb,leo\n", "two": "a,zoe\nb,mia\nb,leo\n", "far": "a,mia\nb,kim\n"}
    for hour, (name, rows) in enumerate(seats.items()):
        record(tmp_path / name, "a", "b", hour=hour)
        (tmp_path / name / "scores.csv").write_text("student,person,score\n" + rows.replace("\n", ",1\n"))
    (tmp_path / "far/workshop.toml").write_text('study = "other"')
    ingest([tmp_path / name for name in seats], out, workers=0)


@pytest.mark.parametrize("who", [{"person": "Mia"}, {"student": "a"}])
@slow
def test_a_person_goes_with_all_their_recordings_now_and_later(lessons, tmp_path, out, who):
    with pytest.raises(UsageError, match="--workshop"):
        forget(out, **who)
    forgotten = forget(out, workshop="one", **who)
    assert forgotten.recordings == {("one", "a"): "theirs", ("two", "b"): "their team's"}
    assert forgotten.partners == ["leo"]
    three = record(tmp_path / "three", "a", "b", hour=9)
    (three / "scores.csv").write_text("student,person,score\na,zoe,1\na,mia,1\nb,leo,1\n")
    once(three, out)
    assert stored(out) == ["far/a", "far/b", "one/b", "three/b", "two/a"]
    assert read(out, "people").filter(person="mia")["workshop"].to_list() == ["far"]


@slow
def test_a_stored_recording_goes_once_a_forgotten_person_is_declared_for_it(lessons, tmp_path, out):
    forget(out, workshop="one", person="zoe")
    with (tmp_path / "one/scores.csv").open("a") as scores:
        scores.write("b,zoe,1\n")
    assert once(tmp_path / "one", out).state == State.PUBLISHED
    assert "one/b" not in stored(out)


@slow
def test_a_classmate_never_goes_because_names_were_swapped(tmp_path, out):
    log = write_log(tmp_path / "events.csv", {student: events(student) for student in ("s1", "s2", "s3")})
    once(log, out)
    forget(out, student="s2")
    swapped = write_log(tmp_path / "other/events.csv", {"s1": events("s2"), "s2": events("s1"), "s3": events("s3")})
    assert once(swapped, out).state == State.REFUSED
    once(log, out)
    assert stored(out) == ["events/s1", "events/s3"]


@slow
def test_a_damaged_table_delays_a_forget_only_until_the_next_run(tmp_path, out):
    log = write_log(tmp_path / "events.csv", {student: events(student) for student in ("s1", "withdrawn")})
    once(log, out)
    (out / "clicks/events.parquet").unlink()
    with pytest.raises(TinkertraceError, match="Ingest that workshop again"):
        forget(out, student="withdrawn")
    once(log, out)
    assert "withdrawn" not in everything_in(out) and Store.open(out).manifest().unfinished is None


@slow
def test_ingesting_again_mends_a_workshop_that_lost_its_list_of_recordings(tmp_path, out):
    log = write_log(tmp_path / "events.csv", {"s1": events("s1")})
    once(log, out)
    (out / "recordings/events.parquet").unlink()
    once(log, out)
    assert stored(out) == ["events/s1"]


@slow
def test_a_teams_recording_goes_without_its_members_other_lessons(lessons, out):
    forgotten = forget(out, workshop="two", student="b")
    assert (list(forgotten.recordings), forgotten.partners) == ([("two", "b")], ["leo", "mia"])
    assert sorted(forgotten) == ["far", "one"]


@slow
def test_those_forgotten_under_the_first_format_stay_out_by_name(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "store/format-1", tmp_path / "store")
    (name,) = Store.open(out).workshops()
    workshop = record(tmp_path / name, "s01", "s02", "S03")
    once(workshop, out, replace=True)
    once(workshop.rename(tmp_path / "renamed"), out)
    assert stored(out) == ["renamed/s01", "renamed/s02"]


@slow
def test_a_forget_that_is_killed_at_any_moment_is_completed_by_the_next_run(tmp_path, out, monkeypatch):
    log = write_log(tmp_path / "events.csv", {student: events(student) for student in ("s1", "s2", "withdrawn")})
    once(log, out)
    # Stand-ins: the real models and report take seconds, and test_forget.py has them.
    made = []
    monkeypatch.setattr("tinkertrace.steps.report.write_report", made.append)
    (out / "report.html").write_text("withdrawn")
    stops, replace = [], os.replace

    def stopping(source, target):
        replace(source, target)
        stops.append(shutil.copytree(out, tmp_path / f"stop{len(stops)}"))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", stopping)
        forget(out, student="withdrawn")
    for at, stop in enumerate([*stops[:-2:7], stops[-2]]):
        assert Store.open(stop).table("actions").filter(pl.col("student") == "withdrawn").is_empty()
        assert "withdrawn" not in everything_in(stop)
        forget(stop, student="withdrawn") if at % 2 else once(log, stop)
        assert made[-1] == stop and Store.open(stop).manifest().unfinished is None
