import csv
import json
import math
import re
import sys
import zipfile
from datetime import datetime
from xml.etree import ElementTree

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.export.small import ANA, FORMULAS, START, WORKSHOP, small_tables
from tests.report.stores import publish
from tests.stores import read
from tinkertrace.errors import UsageError
from tinkertrace.export import tables
from tinkertrace.export.cells import flat, write_csv
from tinkertrace.export.formats import Format
from tinkertrace.export.workbook import Sheet, write_sheets
from tinkertrace.steps.export import export
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.catalogue import MODEL_FAMILIES, WORKSHOP_TABLES

AWKWARD = [
    "</t></is><f>1</f>&amp;",
    ' a,"b"\\}\t\r\n ',
    "\0\x08\x1f\x7f",
    "_x0041_x0042_",
    "_x0041\x08",
    "a_x1234",
    "{} $1 Đ😀",
]
NOON = datetime.fromisoformat("2026-03-02 12:00:01.234")


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def column(path, name):
    return [row[name] for row in rows(path)]


def test_csv_holds_every_table_and_reads_back_as_the_store(modelled, tmp_path):
    assert export(modelled, "csv", tmp_path).unmodelled == []
    models = [table for family in MODEL_FAMILIES.values() for table in family]
    for folder, table in [
        *((modelled, table) for table in WORKSHOP_TABLES),
        *((modelled / "models", t) for t in models),
    ]:
        stored = read(folder, table.name)
        lists = {name: kind for name, kind in stored.schema.items() if kind == pl.List}
        exported = pl.read_csv(
            tmp_path / f"{table.name}.csv", schema={**stored.schema, **dict.fromkeys(lists, pl.String)}
        )
        exported = exported.with_columns(pl.col(pl.String).str.strip_prefix("'"))
        decoded = [pl.col(name).str.json_decode(kind) for name, kind in lists.items()]
        assert_frame_equal(exported.with_columns(decoded), stored)
        assert table.name in column(tmp_path / "dictionary.csv", "table")


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_a_csv_cell_that_begins_like_a_formula_gets_an_apostrophe(kind, tmp_path):
    write_csv([pl.DataFrame({"text": pl.Series(FORMULAS, dtype=kind), "number": -1})], tmp_path / "a.csv")
    guarded = ["'=1+1", "'+SUM(A1)", "'-2+3", "'@A1", "'\t=1", "' =1", "''=1"]
    assert column(tmp_path / "a.csv", "text") == guarded + FORMULAS[len(guarded) :]
    assert set(column(tmp_path / "a.csv", "number")) == {"-1"}


def test_a_workbook_keeps_text_as_it_is_and_holds_no_formula_or_link(tmp_path):
    frame = pl.DataFrame({"text": [*FORMULAS, "007", "😀" * 20_000], "number": float("inf")})
    write_sheets([Sheet("a", frame)], tmp_path / "a.xlsx")
    *texts, long = pl.read_excel(tmp_path / "a.xlsx")["text"]
    assert texts == [*FORMULAS, "007"]
    assert len(long.encode("utf-16-le")) // 2 <= 32_767
    assert long.endswith("has it whole]")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert not re.search(rb"<f[ >]|<hyperlink", archive.read("xl/worksheets/sheet1.xml"))


def test_a_workbook_reads_back_whatever_its_cells_hold(tmp_path, monkeypatch):
    monkeypatch.setattr("tinkertrace.export.workbook._ROWS_AT_ONCE", 3)
    frame = pl.DataFrame(
        {
            "text": [None, *AWKWARD],
            "count": [*range(-2, len(AWKWARD) - 2), None],
            "share": [None, 1e-300, 0.1 + 0.2, *[-1.5e22] * (len(AWKWARD) - 2)],
            "is_so": [True, None, *[False] * (len(AWKWARD) - 1)],
            "moment": [None, datetime.fromisoformat("1969-12-31 23:59:59.5"), *[NOON] * (len(AWKWARD) - 1)],
            "day": NOON.date(),
        }
    )
    write_sheets([Sheet("none", frame.clear()), Sheet("all", frame)], tmp_path / "a.xlsx")
    read_back = pl.read_excel(tmp_path / "a.xlsx", sheet_name="all")
    assert_frame_equal(read_back, frame, check_dtypes=False, check_exact=True)
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet2.xml"))
    assert sheet.find("{*}dimension").get("ref") == f"A1:F{frame.height + 1}"


@pytest.mark.parametrize("items", [AWKWARD, [0.5, -math.inf, math.inf, math.nan, None]])
def test_a_list_is_written_as_json(items):
    lists = [items, [], [None], None]
    written = [None if items is None else json.dumps(items, ensure_ascii=False) for items in lists]
    assert flat(pl.DataFrame({"items": lists}))["items"].to_list() == written


def test_a_workbook_has_typed_sheets(small, tmp_path):
    (path,) = export(small, "xlsx", tmp_path).files
    sheets = pl.read_excel(path, sheet_id=0, raise_if_empty=False)
    assert sheets["actions"].select("timestamp", "seq", "is_inferred").row(0) == (START.replace(tzinfo=None), 0, False)
    assert sheets["cohort"].select("student", "score").row(0) == (ANA, -1.5)
    assert sheets["workshops"]["date"].item() == START.date()
    assert "input_events" not in sheets


def test_a_table_too_long_for_a_sheet_is_refused(small, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "SHEET_ROWS", 7)
    with pytest.raises(UsageError, match=r"actions has more .* --format csv"):
        export(small, "xlsx", tmp_path)
    assert not any(tmp_path.iterdir())


def test_progsnap2_has_an_event_for_each_action_and_invents_no_result(small, tmp_path):
    export(small, "progsnap2", tmp_path)
    events = rows(tmp_path / "MainTable.csv")
    assert [event["EditType"] for event in events] == ["", "Insert", "Move", "", "Delete", "", "", "Replace"]
    assert len({event["EventID"] for event in events}) == 8
    for event in events:
        kind = ("File.Edit", "program.json") if event["EditType"] else ("X-RunClick", "")
        assert (event["EventType"], event["CodeStateSection"]) == kind
        assert (event["SubjectID"], event["ToolInstances"][:11]) == (f"{WORKSHOP}/{ANA}", "tinkertrace")
    assert "ProjectID" not in events[0]
    assert datetime.fromisoformat(events[0]["ClientTimestamp"]) == START
    assert {"Property": "CodeStateRepresentation", "Value": "Table"} in rows(tmp_path / "DatasetMetadata.csv")
    subjects = rows(tmp_path / "LinkTables/Subject.csv")
    assert [subject["X-IsIncluded"] for subject in subjects] == ["true", "false"]
    readme = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert not [name for name in (*events[0], *subjects[0]) if name.startswith("X-") and name not in readme]


def test_each_event_has_the_save_that_shows_it_and_says_if_that_is_ahead(small, tmp_path):
    export(small, "progsnap2", tmp_path)
    codes = {row["CodeStateID"]: json.loads(row["Code"]) for row in rows(tmp_path / "CodeStates.csv")}
    saves = [codes[state]["=b"]["values"]["TEXT"][0] for state in column(tmp_path / "MainTable.csv", "CodeStateID")]
    assert "".join(saves) == "01222223"
    assert "".join(is_exact[0] for is_exact in column(tmp_path / "MainTable.csv", "X-IsCodeStateExact")) == "ttfftttt"


def test_sequences_break_at_each_visit_and_leave_out_what_is_in_no_task(small, tmp_path):
    assert export(small, "sequences", tmp_path).unmodelled == ["default"]
    wide = [[row[name] for name in ("task", "T1", "T2", "T5")] for row in rows(tmp_path / "sequences_wide.csv")]
    assert wide == [
        ["1", "Run", "Added Motor", "Removed Sound"],
        ["lift", "Run", "NA", "NA"],
        ["1", "Modified Motor", "NA", "NA"],
    ]
    long = rows(tmp_path / "sequences_long.csv")
    assert [row["sequence"] + row["order"] for row in long] == ["11", "12", "13", "14", "15", "21", "31"]


def test_sequences_give_the_transitions_that_were_analysed(modelled, tmp_path):
    export(modelled, "sequences", tmp_path)
    long = pl.read_csv(tmp_path / "sequences_long.csv", infer_schema=False, null_values="NA")
    steps = long.select("task", "group", from_state="state", to_state=pl.col("state").shift(-1).over("sequence"))
    counted = steps.drop_nulls().filter(group="high").group_by(pl.all()).len("count")
    fitted = read(modelled / "models", "markov_transitions").filter(pl.col("count") > 0, encoding="root", group="high")
    assert counted.height > 20
    assert_frame_equal(counted, fitted.select(counted.columns), check_row_order=False, check_dtypes=False)


@pytest.mark.parametrize("form", Format)
def test_a_store_with_no_actions_exports(form, tmp_path):
    store = publish(tmp_path / "store", small_tables() | {ACTIONS: ACTIONS.empty()})
    assert all(path.exists() for path in export(store, form, tmp_path / "out", pseudonyms=tmp_path / "key").files)


def test_an_export_replaces_only_the_last_one_of_its_format(small, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for form in ("csv", "xlsx"):
        export(small, form, tmp_path)
    export(small, "csv", tmp_path, tables=["scores"])
    expected = {"notes.txt", "tinkertrace.xlsx", "scores.csv", "dictionary.csv", "export.json"}
    assert {path.name for path in tmp_path.iterdir()} == expected


def test_a_file_of_the_users_is_never_replaced(small, tmp_path):
    (tmp_path / "Scores.csv").write_text("mine")
    with pytest.raises(UsageError, match=r"Scores\.csv that no export wrote"):
        export(small, "csv", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("form", "options", "words"),
    [
        ("json", {}, "no format json"),
        ("csv", {"studies": ["pilot"]}, "no study pilot. It has: default"),
        ("csv", {"tables": ["clusters"]}, "no current table clusters"),
        ("sequences", {"tables": ["actions"]}, "csv or xlsx only"),
        ("csv", {"lookup": "who.csv"}, "needs --pseudonyms"),
    ],
)
def test_wrong_options_are_refused(small, tmp_path, form, options, words):
    with pytest.raises(UsageError, match=words):
        export(small, form, tmp_path, **options)


def test_the_command_says_what_it_wrote_and_what_it_lacks(command, small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = command("export", small, "--format", "xlsx", "--out", "out", "--pseudonyms", "key")
    for words in ("tinkertrace.xlsx in out, with pseudonyms", "new key", "tinkertrace analyze"):
        assert words in output


def test_what_a_killed_export_left_is_removed_by_the_next(small, tmp_path):
    (tmp_path / "out/unfinished-export-x/y").mkdir(parents=True)
    (tmp_path / "out/unfinished-export-x/y/actions.csv").write_text(ANA, encoding="utf-8")
    export(small, "csv", tmp_path / "out", tables=["scores"], pseudonyms=tmp_path / "key")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"scores.csv", "dictionary.csv", "export.json"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permission bits")
def test_names_are_their_owners_alone_unless_the_folder_was_made_for_a_team(small, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team").chmod(0o770)
    for out in ("named", "team"):
        export(small, "progsnap2", tmp_path / out)
    export(small, "csv", tmp_path / "shared", pseudonyms=tmp_path / "key", lookup=tmp_path / "who.csv")
    expected = {"named": 0o700, "named/LinkTables/Subject.csv": 0o600, "team/LinkTables/Subject.csv": 0o660}
    for name, mode in (expected | {"key": 0o600, "who.csv": 0o600}).items():
        assert (tmp_path / name).stat().st_mode & 0o777 == mode, name
