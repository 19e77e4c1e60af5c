"""Renders the report: one HTML page that holds its data, styles and scripts, and asks the network for nothing."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from tinkertrace import __version__
from tinkertrace.report.chapter import Chapter
from tinkertrace.report.figures import layouts
from tinkertrace.report.lines import is_simulated, overview
from tinkertrace.report.methods import methods, settings
from tinkertrace.report.quality import quality_section
from tinkertrace.report.students import students_section
from tinkertrace.report.vega import vega_script
from tinkertrace.store.receipts import Refusal
from tinkertrace.study import wording
from tinkertrace.study.analyses import ANALYSES
from tinkertrace.study.results import Results
from tinkertrace_schemas.markov import ALPHA, SIDE_ALPHA
from tinkertrace_schemas.vocabulary import DEFAULT_STUDY


def render_page(studies: list[Results], refusals: Sequence[Refusal] = ()) -> str:
    assets = files("tinkertrace.report") / "templates"
    return (
        _environment()
        .get_template("page.html")
        .render(
            studies=[_study(results, refusals) for results in studies],
            version=__version__,
            style=Markup((assets / "page.css").read_text(encoding="utf-8")),
            script=Markup((assets / "page.js").read_text(encoding="utf-8")),
            vega=Markup(vega_script()),
        )
    )


def warm_up() -> None:
    """Do the part of `render_page` that needs no results, while waiting for those."""
    for analysis in ANALYSES:
        import_module(analysis.module("section"))
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


def chapters(results: Results) -> list[Chapter]:
    return [analysis.chapter(results) for analysis in results.analyses]


def _study(results: Results, refusals: Sequence[Refusal]) -> dict[str, Any]:
    study, parts = results.study, chapters(results)
    sections = [section for chapter in parts for section in chapter.sections]
    anchors = {finding: section.anchor for section in reversed(sections) for finding in section.findings}
    return {
        "name": study.name,
        "is_simulated": is_simulated(study),
        "refusals": [refusal for refusal in refusals if refusal.workshop in study.workshops["workshop"]],
        "vocabulary": study.vocabulary,
        "noun": study.noun,
        "overview": overview(study),
        "findings": [(finding, anchors.get(finding)) for finding in results.findings],
        "quality": quality_section(results),
        "sections": sections,
        "students": students_section(study, parts),
        "methods": methods(results, parts),
        "settings": settings(results),
        "terms": {"Action": study.vocabulary.action} | {k: v for chapter in parts for k, v in chapter.terms.items()},
    }


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader("tinkertrace.report"), jinja2.PackageLoader("tinkertrace", "study")]
        ),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"alpha": ALPHA, "side_alpha": SIDE_ALPHA, "default_study": DEFAULT_STUDY}
    environment.filters |= {"layouts": layouts, "typeset": _typeset}
    named = (wording.capitalized, wording.counted, wording.plural, wording.number, wording.p_value, wording.percent)
    environment.filters |= {function.__name__: function for function in named}
    return environment


def _typeset(text: str) -> Markup:
    """Stored findings keep to ASCII, for terminals.

    >>> print(_typeset("Set `date` for <b> -> c"))
    Set <code>date</code> for &lt;b&gt; → c
    """
    return Markup(re.sub("`([a-z_ ]+)`", r"<code>\1</code>", str(escape(text.replace(" -> ", " → ")))))
