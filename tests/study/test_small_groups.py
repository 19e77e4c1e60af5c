import json

import pytest

from tests.study.logs import QUICK, logged
from tinkertrace.report.page import chapters
from tinkertrace.study.chains.options import ChainOptions
from tinkertrace.study.fitting import analyze_study


@pytest.mark.parametrize("others", ["a", "ab"])
def test_no_figure_or_table_describes_a_group_of_two(others):
    groups = ["twins"] * 2 + list(others) * 8
    rows = [{"student": f"s{n}", "group": group, "post": 77.125 if n < 2 else n} for n, group in enumerate(groups)]
    results = analyze_study(logged(rows, length=30), ChainOptions(**QUICK), families=["markov", "outcomes"])
    sections = {section.anchor: section for chapter in chapters(results) for section in chapter.sections}
    figures = [figure for section in sections.values() for figure in section.figures]
    assert len(figures) > 3
    assert not [
        figure.name for figure in figures if "twins" in figure.title + json.dumps(figure.draw(600), default=str)
    ]
    task = dict(sections["task-1"].content)
    assert "twins" in task.pop("small")
    assert "twins" not in str([task["sizes"], task["cells"], task["largest"], task["assigned"]["rows"]])
    assert "77.125" not in str(sections["outcomes"].content) + str(sections["process"].content)
