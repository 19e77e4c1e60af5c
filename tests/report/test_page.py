import html
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.report.stores import MARKUP, analysed, publish
from tests.study.logs import QUICK, logged
from tinkertrace.report import vega
from tinkertrace.report.page import render_page
from tinkertrace.simulate import true_tables
from tinkertrace.steps.report import findings, write_report
from tinkertrace.store.store import Store
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.fitting import analyze_study
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.clustering import CLUSTERS
from tinkertrace_schemas.markov import RESIDUALS
from tinkertrace_schemas.recordings import PROBLEMS, RECORDINGS, SCORES, WORKSHOPS


def page_of(store):
    return write_report(store).read_text(encoding="utf-8")


def text_of(page):
    """What a reader sees before any script runs."""
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?code>", "", markup))).split())


def figures_of(page):
    return [json.loads(spec)["wide"] for spec in re.findall(r"<figure>.*?<script[^>]*>(.*?)</script>", page, re.DOTALL)]


def test_the_stored_findings_come_first(store):
    text = text_of(page_of(store))
    for sentence in Store.open(store).table("findings")["text"]:
        assert text.index(sentence.replace(" -> ", " → ").replace("`", "")) < text.index("Who is in")
    assert "None" not in text.replace("None was found", "")


def test_the_page_is_the_same_every_time_and_holds_no_path_or_link(store):
    page = page_of(store)
    assert page == page_of(store)
    assert str(store.parent) not in page
    markup = re.sub(r"<script>.*?</script>", "", page, flags=re.DOTALL)
    assert {link[0] for link in re.findall(r'(?:href|src)="([^"]*)"', markup)} == {"#", "d"}
    assert set(re.findall(r'href="#([^"]*)"', markup)) <= set(re.findall(r' id="([^"]*)"', markup))


def test_the_heat_map_marks_the_notable_cells_and_no_others(store):
    cells = next(spec for spec in figures_of(page_of(store)) if "Beyond chance" in str(spec))["layer"][0]["data"][
        "values"
    ]
    notable = Store.open(store).read_models(RESIDUALS, "simulated").filter("notable", task="1", encoding="pairwise")
    marked = {(cell["from_state"], cell["to_state"]): cell["verdict"] for cell in cells if cell["verdict"]}
    assert marked.keys() == set(notable.select("from_state", "to_state").rows())
    assert marked["Added Motor", "Modified Motor"] == "More likely in high"


def test_the_methods_give_the_options_that_the_models_were_fitted_with(tables, tmp_path):
    text = text_of(page_of(analysed(tmp_path, tables, ["markov"], seed=41, fraction=0.125, tasks=["2"])))
    assert "up to 499 draws" in text
    assert "top and bottom 12.5% by score" in text
    assert "Task 1 was left out of these analyses." in text
    assert "The random seed was 41." in text
    assert f"polars {pl.__version__}" in text
    assert "genetic k-means" not in text


@pytest.mark.parametrize(
    ("pre_tests", "test", "outcome"),
    [(32, "ANCOVA, adjusting for pre-test,", "post-test score"), (3, "ANOVA,", "score")],
)
def test_the_page_names_the_outcome_test_that_was_made(tables, tmp_path, pre_tests, test, outcome):
    scores = tables[SCORES].with_columns(pre=pl.when(pl.int_range(pl.len()) < pre_tests).then("pre"))
    store = analysed(tmp_path, {**tables, SCORES: scores}, ["clustering"], feature_sets=["AC_f"])
    text = text_of(page_of(store))
    assert f"The {outcome}s of 32 students were compared between clusters by {test}" in text
    assert "each kind of event (by action and component), with gaps over 15 s" in text
    members = Store.open(store).read_models(CLUSTERS, "simulated").filter(cluster=1).join(scores, on="student")
    assert f"with a mean {outcome} of {members['score' if outcome == 'score' else 'post'].mean():.1f}" in text


def test_names_are_escaped_and_the_left_out_are_listed_with_their_reasons(awkward_store):
    page = page_of(awkward_store)
    assert not re.search(r"<\w+ id=made", page)
    text = text_of(page)
    assert f"s05 no {MARKUP['reason']}" in text
    assert "Could not be read 1 31" in text
    assert f"{MARKUP['file']}, line 7 Cut short." in text
    assert "How students worked: R&D {{ 7 }}" in text


def test_with_no_scores_the_page_says_why_and_shows_everybodys_chain(tables, tmp_path):
    text = text_of(page_of(analysed(tmp_path, {**tables, SCORES: SCORES.empty()}, ["markov"])))
    assert "No student has a score" in text
    assert "as a scores.csv" in text
    assert "What follows what" in text
    assert "Which steps differ" not in text


@pytest.mark.parametrize("students", [1, 2, 5])
def test_a_tiny_study_claims_nothing(students, tmp_path):
    store = analysed(tmp_path, true_tables(students=students, tasks=2, minutes=4, workshops=1), steps=[2])
    page = page_of(store)
    assert 'class="badge evidence"' not in page
    assert f"Only {students} student" in page
    assert not re.search(r"\b1 (high|low) scorers|permutations to tell|no score; no score", text_of(page))


def test_only_a_setting_makes_data_simulated(tables, tmp_path):
    real = {**tables, WORKSHOPS: tables[WORKSHOPS].with_columns(is_simulated=False)}
    assert "are simulated" not in page_of(publish(tmp_path, real))


def test_a_log_without_times_is_reported_in_its_own_words():
    rows = [{"student": f"s{place}", "score": place, "shift": place / 30} for place in range(20)]
    page = render_page([analyze_study(logged(rows, length=60), ChainOptions(**QUICK))])
    text = text_of(page)
    assert "→ ask" in text and "in the order of the log" in text
    assert not re.search(r"(?i)\b(block|motor|runs?\b|screenshot|snapshot|gesture|drag|recording|stream)", text)


def test_a_study_in_which_nobody_acted_is_explained(tables, tmp_path):
    idle = {
        **tables,
        ACTIONS: ACTIONS.empty(),
        RECORDINGS: tables[RECORDINGS].with_columns(action_count=pl.lit(0, pl.Int64)),
    }
    page = page_of(analysed(tmp_path, idle))
    assert figures_of(page) == []
    assert "Shows no action 32 0" in text_of(page)


def test_an_empty_store_is_explained(tmp_path):
    assert "holds no workshop" in page_of(Store.create(tmp_path).path)


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [("stale", "out of date"), ("damaged", "missing or damaged"), ("absent", "not been fitted")],
)
def test_models_that_cannot_be_trusted_are_explained_and_not_shown(store, tables, tmp_path, fault, explanation):
    copy = shutil.copytree(store, tmp_path / "store")
    if fault == "stale":
        publish(copy, tables)
    elif fault == "damaged":
        (copy / "models" / RESIDUALS.name / "simulated.parquet").write_bytes(b"cut")
    else:
        shutil.rmtree(copy / "models")
    page = page_of(copy)
    assert explanation in text_of(page)
    assert explanation in findings(copy)[1]
    assert "goes with the score (" not in page
    assert "Which steps differ" not in page
    assert '"name":"s01"' in page


def test_a_wrong_clock_is_called_that_and_workshops_are_not_called_classes(tmp_path):
    tables = true_tables(students=16, tasks=1, minutes=4, workshops=2)
    off = tables[RECORDINGS].head(2).select("workshop", "student", code=pl.Series(["clock_offset", "streams_apart"]))
    tables[PROBLEMS] = PROBLEMS.conform(off, message="Mend it.")
    tables[RECORDINGS] = tables[RECORDINGS].with_columns(
        is_misaligned=pl.col("student").is_in(off["student"].to_list())
    )
    tables[SCORES] = tables[SCORES].with_columns(
        group=pl.Series(["a", "a", "b", "b"] * 4), **{"class": pl.lit(None, str)}
    )
    text = text_of(page_of(analysed(tmp_path, tables, ["clustering", "outcomes"], feature_sets=["AC_f"])))
    assert "2 recordings (has a wrong clock: 1; its streams do not match: 1) left out" in text
    assert "given pre-test and workshop (16 students" in text
    assert "even where the recording is left out of the other analyses (2)" in text
    assert "adjusting for pre-test and workshop" in text
    assert not re.search(r"\bclass(es)?\b", text)


@pytest.mark.parametrize("kept", [None, b"", b"cut short"])
def test_a_broken_or_unwritable_cache_does_not_break_the_page(kept, monkeypatch, tmp_path):
    path = tmp_path / "folder" / "script"
    path.parent.touch() if kept is None else (path.parent.mkdir(), path.write_bytes(kept))
    made = []
    monkeypatch.setattr(vega, "cached_script", lambda: path)
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda _: made.append(1) or "draw()")
    assert [vega.vega_script.__wrapped__() for _ in range(2)] == ["draw()"] * 2
    assert len(made) == (2 if kept is None else 1)


def test_those_who_want_the_script_at_once_bundle_it_once(monkeypatch, tmp_path):
    made, together = [], threading.Barrier(4)
    monkeypatch.setattr(vega, "cached_script", lambda: (together.wait(), tmp_path / "script")[1])
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda _: made.append(1) or "draw()")
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(lambda _: vega.vega_script.__wrapped__(), range(4))) == {"draw()"}
    assert len(made) == 1
