import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.markov.simulated import two_groups
from tinkertrace import markov
from tinkertrace.errors import TinkertraceError
from tinkertrace.steps.markov import analyze_table
from tinkertrace_schemas.catalogue import MODEL_FAMILIES

QUICK = {"permutations": 99, "shuffles": 19, "samples": 40, "max_clusters": 1, "starts": 1, "steps": ()}


@pytest.fixture
def run(tmp_path, monkeypatch, quick):
    """Analyses CSV text, in which a space ends a line, or a file. Gives a reader of the results."""
    written = {}
    monkeypatch.setattr("tinkertrace.report.page.render_page", lambda _: "")
    monkeypatch.setattr(
        "tinkertrace.export.results_folder.write_table", lambda rows, _, path: written.update({path: rows})
    )

    def analyze(table, scores=None, **options):
        paths = {}
        for name, given in (("table.csv", table), ("scores.csv", scores)):
            paths[name] = tmp_path / name if isinstance(given, str) else given
            if isinstance(given, str):
                paths[name].write_text(given.replace(" ", "\n").replace("_", " "), encoding="utf-8")
        analyze.done = analyze_table(
            paths["table.csv"], tmp_path / "out", scores=paths["scores.csv"], **QUICK, **options
        )
        return lambda name: written[tmp_path / "out" / f"markov_{name}.parquet"]

    analyze.written = written
    return analyze


def steps(read, **wanted):
    rows = read("transitions").filter(pl.col("group").is_null(), **{"encoding": "pairwise"} | wanted)
    return {source + target: count for source, target, count in rows.select("from_state", "to_state", "count").rows()}


def test_the_command_reproduces_the_reference_g_and_writes_every_table(command, shared, tmp_path):
    options = ("--permutations", 99, "--shuffles", 19, "--samples", 40, "--max-clusters", 1, "--format", "csv")
    output = command("markov", shared / "oracles/data/mvad.csv", "--out", tmp_path, *options)
    assert "712 students, in 6 states" in output
    comparison = pl.read_csv(tmp_path / "markov_comparisons.csv").row(0, named=True)
    assert (comparison["g"], comparison["df"]) == (pytest.approx(223.3850, abs=1e-4), 28)
    assert {path.stem for path in tmp_path.iterdir()} == {table.name for table in MODEL_FAMILIES["markov"]} | {
        "chains",
        "cohort",
        "findings",
        "report",
    }


def test_any_format_headers_and_row_order_give_the_results_of_the_api(run, tmp_path):
    frame = two_groups(0, size=8, states=4, composite=0.3, classes=True, shift=0.3)
    expected = markov.compare(frame, strata="class", permutations=99, seed=0)
    frame.write_parquet(tmp_path / "a.parquet")
    first = run(tmp_path / "a.parquet")("residuals")
    assert first.filter(encoding="pairwise")["residual_diff"].to_list() == pytest.approx(
        expected.residuals["residual_diff"].to_list()
    )

    mixed = frame.sample(fraction=1, shuffle=True, seed=0)
    mixed.write_ndjson(tmp_path / "b.jsonl")
    mixed.to_pandas().assign(state=mixed["state"].to_list()).to_csv(tmp_path / "c.csv")
    renamed = mixed.with_columns(pl.col("state").list.join("+")).rename({"sequence_id": "Kind", "order": "Schritt"})
    renamed.write_excel(tmp_path / "d.xlsx")
    named = {"columns": {"sequence_id": "kind", "order": "Schritt"}, "separator": "+"}
    for name, options in (("b.jsonl", {}), ("c.csv", {}), ("d.xlsx", named)):
        assert_frame_equal(run(tmp_path / name, **options)("residuals"), first)


def test_equal_times_keep_their_order_in_a_chronological_table_and_an_order_column_leads(run):
    assert steps(run("student,time,action s,1772661600,a s,1772661600,b s,1772661601,c")) == {"ab": 1, "bc": 1}
    assert steps(run("student,order,time,action,state s,2,10:00,x,b s,1,10:01,y,a")) == {"ab": 1}


def test_times_that_are_plain_numbers_have_the_unit_that_is_given(run):
    run("student,timestamp,state s,0,a s,4000,b", time_unit="ms")
    times = run.done.results.study.actions["timestamp"]
    assert (times[1] - times[0]).total_seconds() == 4


def test_times_in_a_doubtful_unit_give_the_order_and_no_seconds_in_any_workshop(run):
    read = run("workshop,student,timestamp,state v,s,4400,c v,s,0,a v,s,400,b w,t,0,a w,t,200,b")
    assert steps(read) == {"ab": 2, "bc": 1}
    assert read("step_times").is_empty()
    assert "only for the order" in " ".join(run.done.notes)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_new_folder_of_results_is_private_since_it_names_students(run, tmp_path):
    run("student,seq,state s,1,a s,2,b")
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_the_order_of_the_rows_counts_only_when_asked_for(run):
    assert steps(run("student,state s,b t,c s,a", columns={"order": ""})) == {"ba": 1}
    with pytest.raises(TinkertraceError, match="no column headed timestamp or seq"):
        run("student,state s,b s,a")


def test_no_transition_crosses_a_gap_a_task_a_return_or_a_workshop(run):
    rows = "v,s,1,x,a v,s,2,x,b v,s,3,y,c v,s,4,x,d v,s,5,x,NA v,s,6,x,e v,s,7,,f v,s,8,x,g v,s,9,x,h w,s,10,x,i"
    assert steps(run(f"workshop,student,order,task,state {rows}"), task="x") == {"ab": 1, "gh": 1}


def test_columns_are_joined_for_a_student_and_a_state(run):
    columns = {"sequence_id": ["class", "no"], "state": ["verb", "thing"]}
    read = run("class,no,order,verb,thing 1,12,1,add,x 1,12,2,run, 11,2,1,run,NA 11,2,2,add,x", columns=columns)
    assert steps(read) == {"add xrun": 1, "runadd x": 1}
    assert read("groups").select("student", "stratum").rows() == [("1/12", "1"), ("11/2", "11")]


def test_task_scores_are_summed_and_a_blank_is_not_zero(run):
    rows = 'a,1,x,s,1 a,2,y,s,"2,5" b,1,x,s,4 b,2,y,s,4 c,1,x,s,9 c,2,y,s,'
    assert run(f"student,order,task,state,score {rows}")("groups")["score"].to_list() == [3.5, 8, None]


def test_a_file_of_scores_is_matched_as_people_spell_names(run):
    table = "student,order,state,score Ana,1,a,0 ana,2,b,0 Ben,1,a,0 Eva,1,a,0"
    read = run(table, scores="Student;Exam BEN;3 ana_;7,5 Zed;1", columns={"score": "exam"}, grouping="median")
    expected = [("Ana", 7.5, "high"), ("Ben", 3, "low"), ("Eva", None, None)]
    assert read("groups").select("student", "score", "group").rows() == expected


def test_a_row_of_totals_is_no_student_and_minus_one_in_a_file_of_scores_is_no_score(run):
    read = run("student,order,state a,1,x b,1,x Total,2,", scores="name,points a,-1 b,3 Total,2")
    assert read("groups").select("student", "score").rows() == [("a", None), ("b", 3)]


def test_a_column_that_means_something_else_can_be_ignored(run):
    assert steps(run("student,order,state,score s,1,a,0 s,2,b,10", columns={"score": ""})) == {"ab": 1}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("student,order s,1", "no column headed action or state"),
        ("student,order,state", "no rows"),
        ("student,order,state s,1,a ,2,b", "line 3 names no student"),
        ("student,order,state s,1,a s,,b", "line 3 has no number for its order"),
        ("student,order,state s,1,a s,2,a s,soon,b", "line 4 has no number for its order"),
        ("student,time,state s,2026-10-25_02:58,a s,2026-10-25_02:59,b s,2026-10-25_02:01,c", "line 4 .* summer time"),
        ("student,order,state s,1,a s,1,b", "line 3 has the same time or number"),
        ("student,order,state,group s,1,a,x s,2,b,y", "line 3: s has another group"),
        ("student,order,state,score s,1,a,good", "line 2: the score is not a number"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_and_nothing_is_written(run, tmp_path, table, message):
    with pytest.raises(TinkertraceError, match=message):
        run(table)
    assert not run.written and not (tmp_path / "out").exists()


TEAMS = "student,order,state,group,{} " + " ".join(f"s{n},1,a,{'xyz'[n % 3]},{n}" for n in range(12))


@pytest.mark.parametrize(
    ("header", "options", "compared"),
    [
        ("score", {}, {"x", "y", "z"}),
        ("score", {"groups": ["z", "x"]}, {"x", "z"}),
        ("score", {"fraction": 0.25}, {"high", "low"}),
        ("score", {"within_class": True}, {"high", "low"}),
        ("exam", {"columns": {"score": "exam"}}, {"high", "low"}),
        ("exam", {"columns": {"score": "exam", "group": "group"}}, {"x", "y", "z"}),
    ],
)
def test_an_option_goes_before_a_column_that_was_only_found(run, header, options, compared):
    assert set(run(TEAMS.format(header), **options)("groups").filter("is_compared")["group"]) == compared


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": ["x", "w"]}, "no group 'w'"),
        ({"groups": ["x"]}, "two or more"),
        ({"groups": ["x", "y"], "fraction": 0.3}, "Drop one"),
        ({"columns": {"group": "group"}, "fraction": 0.3}, "Drop one"),
    ],
)
def test_a_choice_of_groups_that_cannot_be_followed_is_refused(run, options, message):
    with pytest.raises(TinkertraceError, match=message):
        run(TEAMS.format("score"), **options)


def test_results_never_replace_the_input(tmp_path):
    (table := tmp_path / "markov_states.csv").write_text("student,order,state\ns,1,a\n")
    with pytest.raises(TinkertraceError, match="would replace"):
        analyze_table(table, tmp_path, format="csv")


def test_a_table_past_the_limits_is_refused_and_nothing_is_written(run, tmp_path):
    with pytest.raises(TinkertraceError, match="limit is 500"):
        run("student,order,state " + " ".join(f"s,{step},x{step}" for step in range(501)))
    assert not run.written and not (tmp_path / "out").exists()


def test_a_named_order_that_starts_again_each_day_follows_the_date(run):
    rows = "s,2026-03-03,1.5,c s,2026-03-02,2.5,a s,2026-03-02,9,b"
    assert steps(run(f"student,date,second,state {rows}", columns={"order": "second"})) == {"ab": 1, "bc": 1}


def test_the_command_takes_named_patterns_and_times_beside_a_count(command, tmp_path, monkeypatch):
    monkeypatch.setattr("tinkertrace.report.page.render_page", lambda _: "")
    rows = (f"ana,{n},{action},2026-03-02T09:00:{5 * n:02}" for n, action in enumerate("abcab"))
    (table := tmp_path / "log.csv").write_text("\n".join(["student,n,action,when", *rows]))
    options = ("markov", table, "--out", tmp_path / "out", "--order", "n", "--time", "when", "--max-clusters", 1)
    assert "on average 5.0 seconds" in command(*options, "--pattern", "Back = a -> ... -> a", "--pattern", "On=a->b")
    counts = pl.read_parquet(tmp_path / "out/markov_named_counts.parquet")
    assert counts["name", "count"].rows() == [("Back", 1), ("On", 2)]
    with pytest.raises(TinkertraceError, match="a name of its own"):
        command(*options, "--pattern", "a -> b")
