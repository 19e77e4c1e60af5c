"""Chains as states on a ring with arrows between them, in the same places for every group."""

import cmath
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tinkertrace.errors import UsageError
from tinkertrace.names import suggestion
from tinkertrace.report.charts.style import (
    FEW_STEPS,
    GREY,
    INK,
    LINE,
    NARROW,
    WIDE,
    Spec,
    field,
    layer,
    looks,
    require_one,
    state_order,
    styled,
    text_width,
    tooltip,
    with_group,
    wrapped,
)
from tinkertrace.study.chains.options import MOST_DIAGRAM_STATES
from tinkertrace.study.wording import percent
from tinkertrace_schemas.vocabulary import CATEGORY_COLOURS

DIAGRAM_STATES = 8
LEAST_PROBABILITY = 0.15
SIGNS = {1: "▲", -1: "▼", 0: ""}

# In pixels. Points are complex numbers, from the panel's centre and with y downwards.
_NODE, _SPACING, _LONE_WIDTH = 19, 20, 620
_ALONG, _THINNING = np.linspace(0, 1, 41), 5

_Step = tuple[str, str]
_Line = NDArray[np.complex128]


def transition_diagram(
    transitions: pl.DataFrame,
    residuals: pl.DataFrame | None = None,
    states: Sequence[str] | None = None,
    least: float = LEAST_PROBABILITY,
    width: int = WIDE,
) -> Spec:
    """A diagram for each `group`, of these `states` or the most frequent, with the probabilities of `least` or more.

    A state's repeats are the number inside its dot. Transitions that `residuals` marks as notable are always drawn,
    with a sign for whether that group made them more or less often.
    """
    require_one(transitions)
    transitions, marked = with_group(transitions), _marked(residuals)
    look = looks(transitions["group"].unique(maintain_order=True).to_list())
    columns = 2 if len(look) > 1 and width >= 2 * NARROW else 1
    panel = min((width - _SPACING * columns) // columns, _LONE_WIDTH)
    nodes, height = _nodes(_shown(transitions, marked, states), panel)
    panels = []
    for group, (colour, _) in look.items():
        signs = {step: sign for (own, step), sign in marked.items() if own == group}
        arrows = _arrows(transitions.filter(group=group), nodes, signs, least, colour)
        title = {"text": wrapped(group, 0.85 * panel), "color": colour}
        panels.append(
            {"layer": _layers(nodes, arrows, panel, height), "title": title, "width": panel, "height": height}
        )
    # The page's Vega-Embed does not know a wrapping `concat` for Vega-Lite, and would draw nothing.
    lines = [{"hconcat": panels[at : at + columns], "spacing": _SPACING} for at in range(0, len(panels), columns)]
    return styled({"vconcat": lines}, width)


def _marked(residuals: pl.DataFrame | None) -> dict[tuple[str, _Step], int]:
    """By group and step, 1 if it was more common there and -1 if less. The largest differences come first."""
    marked: dict[tuple[str, _Step], int] = {}
    if residuals is not None:
        notable = residuals.filter("notable_study" if "notable_study" in residuals.columns else "notable")
        for cell in notable.sort(-pl.col("residual_diff").abs(), maintain_order=True).to_dicts():
            sign = 1 if (cell["probability_diff"] or cell["residual_diff"]) > 0 else -1
            for group, own in ((cell["group_a"], sign), (cell["group_b"], -sign)):
                marked.setdefault((group, (cell["from_state"], cell["to_state"])), own)
    return marked


def _shown(transitions: pl.DataFrame, marked: dict[tuple[str, _Step], int], wanted: Sequence[str] | None) -> list[str]:
    visits = pl.concat([transitions.select("count", state=end) for end in ("from_state", "to_state")])
    frequent = visits.group_by("state").agg(pl.sum("count")).sort("count", "state", descending=[True, False])["state"]
    if not wanted:
        first = dict.fromkeys([*(state for _, step in marked for state in step), *frequent])
        return state_order(list(first)[:DIAGRAM_STATES])
    if unknown := [state for state in wanted if state not in frequent]:
        raise UsageError(f"There is no state {unknown[0]!r}.{suggestion(unknown[0], frequent)}")
    if len(set(wanted)) > MOST_DIAGRAM_STATES:
        raise UsageError(f"A diagram holds up to {MOST_DIAGRAM_STATES} states. Choose fewer, or draw a heat map.")
    return list(dict.fromkeys(wanted))


def _nodes(states: list[str], width: int) -> tuple[dict[str, dict[str, Any]], int]:
    """Each state's place and label, and the panel's height. The ring grows taller until every label fits whole."""
    turns = [(number + 0.5) * 2 * math.pi / len(states) for number in range(len(states))]
    # Between a circle and a box, which leaves room for an arrow between the two dots on top.
    across = [round(math.copysign(0.27 * width * abs(math.sin(turn)) ** 0.6, math.sin(turn))) for turn in turns]
    rooms = [width / 2 - abs(x) - 6 for x in across]
    # A label with a word too long to stand beside its dot goes above or below it.
    beside = [text_width(state.split()) <= room - _NODE - 4 for state, room in zip(states, rooms, strict=True)]
    labels = [
        wrapped(state, room - (_NODE + 4) * fits) for state, room, fits in zip(states, rooms, beside, strict=True)
    ]
    tallest = LINE * max(label.count("\n") + 1 for label in labels)
    radius = len(states) * max(22, tallest // 4 + 6)
    nodes = {}
    for state, turn, x, label, fits in zip(states, turns, across, labels, beside, strict=True):
        place, side = complex(x, round(-radius * math.cos(turn))), 1 if x >= 0 else -1
        half = LINE * label.count("\n") / 2
        # At the ring's top and bottom, a label moves outwards to clear the arrows of its neighbours.
        lift = math.cos(turn) * (8 + half) if fits else math.copysign(_NODE + 9 + half, math.cos(turn))
        nodes[state] = {
            "place": place,
            "label": label,
            "ring": CATEGORY_COLOURS.get(state.partition(" ")[2], INK),
            "align": "left" if side > 0 else "right",
            **_point("node", place),
            **_point("label", place + complex(side * (_NODE + 4) * fits, -half - lift)),
        }
    return nodes, 2 * (radius + tallest + _NODE // 2)


def _arrows(
    chain: pl.DataFrame, nodes: dict[str, dict[str, Any]], signs: dict[_Step, int], least: float, colour: str
) -> list[dict[str, Any]]:
    """The marked ones last, to lie on top. A marked step that this group never made has an arrow too."""
    made = chain.filter(pl.col("from_state").is_in(list(nodes))).select(
        "from_state", "to_state", "count", "probability"
    )
    left = set(made["from_state"])
    steps = {step: (0, 0.0) for step in signs if step[0] in left} | {(a, b): (n, p) for a, b, n, p in made.rows()}
    drawn = {
        step: (count, share)
        for step, (count, share) in sorted(steps.items(), key=lambda own: (own[0] not in signs, -own[1][1]))
        if step[1] in nodes and (step in signs or (share >= least and count > 1))
    }
    taken = [node["place"] for node in nodes.values()]
    curves = {(a, b): _curve(nodes[a]["place"], nodes[b]["place"], taken) for a, b in drawn if a != b}
    arrows = []
    for step, (count, share) in drawn.items():
        sign = signs.get(step, 0)
        arrow = {
            "name": " → ".join(step),
            "group": chain["group"][0],
            "count": count,
            "share": round(share, 3),
            "label": SIGNS[sign] + percent(share),
            "sign": sign,
            "ink": colour if sign else GREY,
            "opacity": 1.0 if sign else 0.8 if count >= FEW_STEPS else 0.35,
        }
        if (line := curves.get(step)) is None:
            arrows.append(arrow | _point("text", nodes[step[0]]["place"]))
            continue
        taken.append(_clearest(line, [other for other in curves.values() if other is not line], taken))
        shape = {
            "line_x": [round(point.real, 1) for point in line[::_THINNING].tolist()],
            "line_y": [round(point.imag, 1) for point in line[::_THINNING].tolist()],
            "step": list(range(len(line[::_THINNING]))),
            "angle": round(math.degrees(cmath.phase((line[-1] - line[-2]) * 1j))),
        }
        arrows.append(arrow | shape | _point("tip", line[-1]) | _point("text", taken[-1]))
    return arrows[::-1]


def _curve(source: complex, target: complex, places: list[complex]) -> _Line:
    """It bends left to clear its opposite, and inwards as far as it must to clear other states."""
    others, left = np.array([place for place in places if place not in (source, target)]), (source - target) * 20j
    left /= abs(target - source)

    def through(bend: complex) -> _Line:
        start = source + (bend - source) / abs(bend - source) * _NODE
        end = target + (bend - target) / abs(bend - target) * (_NODE + 8)
        return np.asarray((1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * bend + _ALONG**2 * end)

    for reach in (1, 0.85, 0.7, 0.55, 0.4, 0.2):
        middle = reach * (source + target) / 2
        both = np.array([through(middle + left), through(middle - left)])
        if np.abs(both[..., None] - others).min(initial=np.inf) > _NODE + 5:
            break
    return np.asarray(both[0])


def _clearest(line: _Line, others: list[_Line], taken: list[complex]) -> complex:
    """The place for an arrow's number: off the dots and other numbers first, then off other arrows."""

    def room(points: _Line, enough: float) -> NDArray[np.float64]:
        # Numbers are wider than tall.
        across, down = line.real[:, None] - points.real, line.imag[:, None] - points.imag
        return np.asarray(np.sqrt((across**2 + (1.8 * down) ** 2).min(axis=1, initial=enough**2)))

    score = 3 * room(np.array(taken), 38) + room(np.ravel(others), 22) - 8 * np.abs(_ALONG - 0.35)
    return complex(line[np.argmax(np.where(_ALONG < 0.8, score, -np.inf))])


def _layers(nodes: dict[str, dict[str, Any]], arrows: list[dict[str, Any]], width: int, height: int) -> list[Spec]:
    def at(name: str) -> Spec:
        return {
            "x": field(f"{name}_x:Q", axis=None, scale={"domain": [-width / 2, width / 2], "nice": False}),
            "y": field(f"{name}_y:Q", axis=None, scale={"domain": [height / 2, -height / 2], "nice": False}),
        }

    ink = {"color": field("ink:N", scale=None), "opacity": field("opacity:Q", scale=None)}
    lines = {
        "detail": field("name:N"),
        "order": field("step:Q"),
        "strokeWidth": field("share:Q", scale={"domain": [0, 1], "range": [1, 7]}, legend=None),
        "strokeDash": field("sign:N", scale={"domain": [-1, 0, 1], "range": [[5, 3], [1, 0], [1, 0]]}, legend=None),
    }
    tips = {
        "angle": field("angle:Q", scale=None),
        "size": field("share:Q", scale={"domain": [0, 1], "range": [60, 300]}, legend=None),
    }
    has_line, text = "isValid(datum.angle)", at("text") | {"text": field("label:N")}
    curves = layer("line", at("line") | ink | lines, where=has_line, interpolate="catmull-rom")
    curves["transform"].append({"flatten": ["line_x", "line_y", "step"]})
    weight = {"expr": "datum.sign ? 'bold' : 'normal'"}
    numbers = tooltip(group="Group", name="Step", share=("Share", ".1%"), count=("Times", ","))
    dots = {"values": [{name: value for name, value in node.items() if name != "place"} for node in nodes.values()]}
    circles = at("node") | {"stroke": field("ring:N", scale=None)}
    names = at("label") | {"text": field("label:N")}
    drawn = [
        curves,
        layer("point", at("tip") | ink | tips, where=has_line, shape="triangle-up", filled=True),
        layer("circle", circles, size=(2 * _NODE) ** 2, opacity=1, fill="white", strokeWidth=2.5) | {"data": dots},
        layer("text", names, baseline="middle", align={"expr": "datum.align"}) | {"data": dots},
        layer("text", text, where=has_line, fontWeight=weight, stroke="white", strokeWidth=4, strokeJoin="round"),
        layer("text", text | {"tooltip": numbers}, fontWeight=weight),
    ]
    return [{"data": {"values": arrows}, "layer": drawn}]


def _point(name: str, point: complex) -> dict[str, float]:
    return {f"{name}_x": round(point.real), f"{name}_y": round(point.imag)}
