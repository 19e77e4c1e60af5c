"""The page in headless Chromium, with the network blocked."""

import re
from contextlib import contextmanager

import cv2
import numpy as np
import polars as pl
import pytest

from tests.report.chromium import chromium, opened, wait_for_charts
from tests.report.stores import MARKUP, publish, renamed
from tests.report.studies import alone, figures_in, pdf_pages, results_of, wordy_log
from tinkertrace.report.charts.style import NARROW, WIDE
from tinkertrace.report.page import render_page
from tinkertrace.simulate import true_tables
from tinkertrace.steps.report import write_report
from tinkertrace_schemas.actions import ACTIONS
from tinkertrace_schemas.outcomes import OUTCOME_GROUPS
from tinkertrace_schemas.recordings import RECORDINGS, TASK_PERIODS, WORKSHOPS

pytestmark = pytest.mark.services

LEFT_OUT = {"s002": "Withdrew Wanda", "s003": "Đurić", "s004": "Łukasz Søren"}
UNFOLD = "document.querySelectorAll('details:not(.numbers)').forEach(details => details.open = true)"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def studies(awkward_store):
    """Three groups with markup and 41 states; a log with long names; one student with no score."""
    return [results_of(awkward_store), wordy_log(), alone()]


@pytest.fixture(scope="module")
def phone(browser, studies, tmp_path_factory):
    """Their page at 390 px, with every chart drawn. The tests share it, since drawing takes seconds."""
    report = tmp_path_factory.mktemp("phone") / "report.html"
    report.write_text(render_page(studies), encoding="utf-8")
    with opened(browser, report, width=390, height=800) as page:
        page.evaluate(UNFOLD)
        wait_for_charts(page)
        yield page


def test_every_chart_draws_and_is_named_by_its_title(phone, studies):
    marks = "charts => charts.map(chart => chart.querySelectorAll('svg .role-mark :is(path, line, text)').length)"
    drawn = phone.eval_on_selector_all("figure .chart", marks)
    figures = [figure for results in studies for figure in figures_in(results)]
    assert len(drawn) == len(figures) and min(drawn) >= 3
    assert "NaN" not in phone.inner_html("main")
    names = phone.eval_on_selector_all("figure .chart", "charts => charts.map(chart => chart.ariaLabel)")
    assert sorted(names) == sorted(figure.title for figure in figures)


def test_on_a_phone_all_text_of_charts_is_legible_and_inside_them(phone):
    texts = phone.locator(".chart text:not(:empty)").evaluate_all("""texts => texts.map(text => {
        const [own, chart] = [text, text.closest('svg')].map(element => element.getBoundingClientRect());
        const turn = text.getScreenCTM();
        const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(turn.a, turn.b);
        return [text.closest('.chart').ariaLabel, size, Math.min(own.left - chart.left, chart.right - own.right)];
    })""")
    assert len(texts) > 1000
    assert {chart for chart, size, margin in texts if size < 10.5 or margin < -2} == set()
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_a_table_that_is_cut_says_so(phone):
    tables = phone.evaluate("""[...document.querySelectorAll('table')].map(table => [
        table.getBoundingClientRect().right > table.parentElement.getBoundingClientRect().right + 2,
        getComputedStyle(table.parentElement, '::before').content.includes('Scroll')])""")
    assert {is_cut for is_cut, _ in tables} == {True, False}
    assert all(has_cue for is_cut, has_cue in tables if is_cut)


def test_a_charts_numbers_can_be_had_without_hovering(phone, studies):
    figure = phone.locator("figure", has_text="Outcome by group").first
    figure.locator("summary").press("Enter")
    figure.locator("table").wait_for()
    shown = [row.split("\t")[:2] for row in figure.locator("tr").all_inner_texts()[1:]]
    assert shown == [
        [group, f"{mean:.2f}"] for group, mean in studies[0][OUTCOME_GROUPS]["group", "adjusted_mean"].rows()
    ]


def test_each_timeline_has_a_mark_for_every_action_at_its_minute(phone, studies, tables):
    marks = """chart => [...chart.querySelector('.mark-symbol.role-mark').children]
        .map(mark => mark.__data__.datum).map(action => [action.second, action.lane, action.kind])"""
    start = tables[TASK_PERIODS]["start"].min()
    expected = (
        studies[0]
        .study.actions.filter(student="s02")
        .select(
            (pl.col("timestamp") - start).dt.total_seconds(),
            pl.col("action").cast(pl.String).str.to_titlecase(),
            pl.col("root_category").fill_null("Run"),
        )
    )
    drawn = phone.locator(".chart[aria-label='Timeline of s02']").evaluate(marks)
    assert [tuple(mark) for mark in drawn] == expected.rows()


def test_markup_in_names_shows_as_text(phone):
    text = phone.inner_text("main")
    assert [name for name in MARKUP.values() if name not in text] == []
    phone.locator(".card .mark-text.role-mark text").first.hover()
    assert MARKUP["task"] in phone.inner_text("#vg-tooltip-element")
    assert phone.locator("#made").count() == 0


@pytest.fixture(scope="module")
def small(browser, tmp_path_factory):
    report = tmp_path_factory.mktemp("small") / "report.html"
    report.write_text(render_page([alone()]), encoding="utf-8")
    with opened(browser, report, width=390, height=800) as page:
        wait_for_charts(page)
        yield page


def test_a_screen_reader_is_told_each_charts_title(small):
    tree = small.context.new_cdp_session(small).send("Accessibility.getFullAXTree")["nodes"]
    names = {node["name"]["value"] for node in tree if node["role"]["value"] in ("image", "graphics-document")}
    assert {"Task 1: What follows what", "Timeline of s01"} <= names and "Vega visualization" not in names


@pytest.mark.parametrize("preferred", ["dark", "light"])
def test_automatic_dark_mode_leaves_labels_dark_on_light(small, preferred):
    """Where light is preferred and dark is forced all the same, the page cannot opt out."""
    small.emulate_media(color_scheme=preferred)
    session = small.context.new_cdp_session(small)
    session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    shot = small.locator(".card svg").screenshot()
    session.send("Emulation.setAutoDarkModeOverride", {})
    picture = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert np.median(picture) == 255 and picture[:, :50].min() < 120


def test_a_folded_chart_is_drawn_only_for_the_print(small):
    assert small.locator("details .chart").count() > small.locator("details .drawn").count() == 0
    text = "".join(letter.get_text() for *_, letters in pdf_pages(small.pdf()) for letter, _ in letters)
    assert "Action number" in text


def test_a_turned_screen_gets_the_other_layout(small):
    for screen, chart in ((844, WIDE), (390, NARROW)):
        small.set_viewport_size({"width": screen, "height": 800})
        small.wait_for_selector(f".card .drawn svg[width='{chart}']")


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    """108 students in three workshops, of which the last is a study of its own. Each has an Ana; three are left out."""
    tables = renamed(true_tables(students=108, tasks=1, minutes=1, workshops=2), "student", LEFT_OUT)
    own = tables[RECORDINGS].sort("workshop", "student").filter(pl.col("action_count") > 0)
    first, second, *_, last = own.remove(pl.col("student").is_in(LEFT_OUT.values()))["student"]
    tables = renamed(tables, "student", {first: "Ana", last: "Ana", second: "Anamarija"})
    is_out = pl.col("student").is_in(LEFT_OUT.values())
    tables[RECORDINGS] = tables[RECORDINGS].with_columns(
        is_excluded=is_out, reason=pl.when(is_out).then(pl.lit("no consent"))
    )
    club = renamed(true_tables(students=2, tasks=1, minutes=2, workshops=1), "student", {"s01": "Ana", "s02": "Zed"})
    club = {table: frame.with_columns(workshop=pl.lit("club")) for table, frame in club.items()}
    club[WORKSHOPS] = club[WORKSHOPS].with_columns(study=pl.lit("the club"))
    store = publish(publish(tmp_path_factory.mktemp("school"), tables), club)
    assert tables[ACTIONS]["student"].n_unique() > 104
    return write_report(store), {*tables[RECORDINGS]["student"], "Zed"}


@pytest.fixture(scope="module")
def desk(browser, school):
    with opened(browser, school[0]) as page:
        page.evaluate("() => { window.print = () => { window.isPrinted = true } }")
        yield page


@contextmanager
def searching(page, words):
    page.locator("input").first.fill(words)
    yield page.locator(".cards").first
    page.locator("input").first.fill("")


def printed(page, names):
    """The names in the PDF that the browser prints, each as often as it appears there."""
    pages = [[letter.get_text() for letter, _ in letters] for *_, letters in pdf_pages(page.pdf())]
    text = "".join(map("".join, pages)).replace(" ", "")
    assert len(pages) == 1
    longest_first = sorted((name.replace(" ", "") for name in names), key=len, reverse=True)
    return sorted(re.findall("|".join(longest_first), text)), text


@pytest.mark.parametrize(
    ("search", "on_screen", "on_paper"),
    [
        ("anamarija", ["Anamarija"], ["Anamarija"]),
        ("ana", ["Ana", "Ana"], ["Ana", "Ana"]),
        ("duric", ["Đurić"], ["Đurić"]),
        ("lukasz soren", ["Łukasz Søren"], ["ŁukaszSøren"]),
        ("ri", ["Anamarija", "Đurić"], ["Anamarija"]),
    ],
)
def test_a_search_prints_only_those_found(desk, school, search, on_screen, on_paper):
    with searching(desk, search) as cards:
        assert cards.locator("h3").all_inner_texts() == on_screen
        assert ("no consent" in cards.inner_text()) == bool({*on_screen} & {*LEFT_OUT.values()})
        names, text = printed(desk, school[1])
        assert names == on_paper
        assert ("0min" in text) == search.startswith(("ana", "ri")), "a timeline is drawn in time for the print"


def test_a_cards_print_singles_out_one_of_three_namesakes(desk, school):
    desk.get_by_label("Print Ana", exact=True).last.click()
    desk.wait_for_function("window.isPrinted")
    # A browser lays out its preview again when the paper is changed.
    assert [printed(desk, school[1])[0] for _ in range(2)] == [["Ana"], ["Ana"]]
    desk.keyboard.press("Control")
    desk.emulate_media(media="print")
    text = desk.inner_text("body")
    desk.emulate_media(media="null")
    assert all(name in text for name in ("Zed", "Anamarija", *LEFT_OUT.values()))


def test_students_come_a_hundred_at_a_time_and_all_can_be_found(desk):
    with searching(desk, " S106") as cards:
        assert cards.locator("h3").all_inner_texts() == ["s106"]
    assert cards.locator(".card").count() == 100
    desk.get_by_text("Show more").first.click()
    assert cards.locator(".card").count() > 100


def test_the_search_bar_never_covers_the_focus(desk):
    desk.locator(".card button").nth(8).focus()
    for _ in range(12):
        desk.keyboard.press("Shift+Tab")
        bar = "document.querySelector('.toolbar').getBoundingClientRect().bottom"
        assert desk.evaluate(f"document.activeElement.getBoundingClientRect().top >= {bar}")
