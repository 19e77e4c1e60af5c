"""Students and their snapshots as zips, read in place."""

import io
import shutil
import zipfile

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.ingestion.conftest import original, searched_once, spring  # noqa: F401
from tests.ingestion.test_classrooms import ANA, BEN, CLEO, WHAT, expected, tables_of  # noqa: F401
from tinkertrace.sources import zips
from tinkertrace.sources.recordings import look
from tinkertrace.sources.recordings.listing import list_folder
from tinkertrace.sources.recordings.workshop import open_folder
from tinkertrace.sources.source import Given
from tinkertrace.steps.check import check
from tinkertrace.steps.ingest import ingest
from tinkertrace_schemas.recordings import RECORDINGS

# ruff: noqa: F811
LAB_ZIP = "Lego Spike abcdefghijklmnop.zip"


def pack(folder, target, *, inside="", keep=False, method=zipfile.ZIP_DEFLATED, slash="/"):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            archive.writestr((inside + path.relative_to(folder).as_posix()).replace("/", slash), path.read_bytes())
        archive.writestr("__MACOSX/._1772787602000.png", b"\0")
    if not keep:
        shutil.rmtree(folder)
    target.write_bytes(data.getvalue())
    return target


def assert_unchanged(folder, expected):
    tables = tables_of(folder)
    assert tables["problems"].is_empty()
    assert_frame_equal(tables["actions"][WHAT], expected["actions"][WHAT])
    assert_frame_equal(tables["recordings"], expected["recordings"], check_row_order=False)
    assert tables["files"]["file"].is_unique().all()
    return tables


def test_a_zip_of_snapshots_is_read_and_its_loose_copies_count_once(spring, expected):
    pack(spring / ANA / "snapshots", spring / ANA / LAB_ZIP)
    pack(spring / BEN / "snapshots", spring / BEN / LAB_ZIP, keep=True)
    pack(spring / CLEO / "snapshots", spring / CLEO / LAB_ZIP, keep=True)
    for path in sorted((spring / CLEO / "snapshots").iterdir())[::2]:
        path.unlink()
    actions = assert_unchanged(spring, expected)["actions"]
    assert actions.filter(student=ANA)["snapshot_after"].str.starts_with(f"{ANA}/{LAB_ZIP}/").all()


@pytest.mark.usefixtures("quick")
def test_each_student_may_be_a_zip_however_it_was_packed(spring, expected, tmp_path):
    pack(spring / ANA / "snapshots", spring / ANA / LAB_ZIP)
    pack(spring / ANA, spring / f"{ANA}.zip", inside=f"{ANA}/")
    pack(spring / BEN, spring / f"{BEN}.ZIP", method=zipfile.ZIP_STORED, slash="\\")
    pack(spring / CLEO, spring / f"{CLEO}.zip", keep=True)
    assert_unchanged(spring, expected)
    shutil.rmtree(spring / CLEO)
    (looked,) = check([spring])
    assert looked.tables[RECORDINGS]["status"].to_list() == ["complete"] * 3
    (outcome,) = ingest(spring, tmp_path / "store", workers=0)
    assert not outcome.has_failed, outcome.describe()
    assert_frame_equal(pl.read_parquet(tmp_path / "store/actions")[WHAT], expected["actions"][WHAT])


def test_workers_check_a_large_class_as_one_process_does(spring, monkeypatch):
    pack(spring / CLEO, spring / f"{CLEO}.zip")
    (alone,) = check([spring])
    monkeypatch.setattr(look, "_WORTH_WORKERS", 1)
    (shared,) = check([spring])
    for table, rows in alone.tables.items():
        assert_frame_equal(shared.tables[table], rows)


def test_other_zips_and_solutions_are_no_students(spring, expected):
    save = max((spring / ANA / "snapshots").iterdir())
    (spring / "solutions").mkdir()
    shutil.copy(save, spring / "solutions" / "1.llsp3")
    shutil.copy(save, spring / ANA / "my project.zip")
    pack(spring / "solutions", spring / BEN / "handout.zip", keep=True)
    assert_unchanged(spring, expected)


def cut(path):
    path.write_bytes(path.read_bytes()[:-100])


def holed(path):
    data = path.read_bytes()
    path.write_bytes(data[:200] + bytes(50) + data[250:])


@pytest.mark.parametrize("fault", [cut, holed, "MAX_DIRECTORY_BYTES", "MAX_MEMBER_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_zip_that_is_damaged_or_past_a_limit_is_a_problem(spring, fault, monkeypatch):
    path = pack(spring / ANA / "snapshots", spring / ANA / LAB_ZIP)
    fault(path) if callable(fault) else monkeypatch.setattr(zips, fault, 100)
    tables = tables_of(spring)
    assert "bad_zip" in tables["problems"]["code"]
    assert tables["recordings"]["status"].to_list() == ["partial", "complete", "complete"]


def test_a_second_download_of_a_zip_is_the_same_student_but_a_namesake_is_not(spring, expected):
    shutil.copy(pack(spring / ANA, spring / f"{ANA}.zip"), spring / f"{ANA} (1).zip")
    pack(spring / BEN, spring / f"{BEN} - Copy.zip", keep=True)
    assert_unchanged(spring, expected)
    pack(spring / CLEO, spring / f"{BEN} (2).zip")
    assert sorted(open_folder(spring, Given()).students) == sorted([ANA, BEN, f"{BEN} (2)"])


def test_zips_inside_a_zip_share_its_limits(tmp_path, monkeypatch):
    (tmp_path / "ana").mkdir()
    for number in range(3):
        with zipfile.ZipFile(tmp_path / f"ana/{number}.zip", "w", zipfile.ZIP_DEFLATED) as inner:
            inner.writestr(f"177278760200{number}.png", bytes(4000))
    pack(tmp_path / "ana", tmp_path / "ana/all.zip", keep=True)
    monkeypatch.setattr(zips, "MAX_UNPACKED_BYTES", 10_000)
    assert [file.file for file in list_folder(tmp_path, "ana", {}) if file.reason == "bad_zip"] == ["ana/all.zip"]
