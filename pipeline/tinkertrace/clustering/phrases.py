"""Features, conditions and hints in English."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tinkertrace.clustering.events import Kind
from tinkertrace.clustering.features import PAUSE, FeatureSet
from tinkertrace_schemas.clustering import LAYERS

# Turns some layers' values into an activity, such as "adding Motor blocks", or into a log's own words in quotes.
Phrasing = Callable[[Mapping[str, str | None]], str]

GENERAL_LEVELS = (("outcome",), ("outcome", "family"))

# By measure: the feature, less of it, and more of it.
_EVENT_WORDS = {
    "f": ("share of {}", "less {}", "more {}"),
    "m": ("mean time before {}", "less time before {}", "more time before {}"),
    "s": ("SD of the time before {}", "a steadier pace when {}", "a more varied pace when {}"),
}
_PAUSE_WORDS = {
    "f": ("share of pauses", "fewer pauses", "more pauses"),
    "m": ("mean length of pauses", "shorter pauses", "longer pauses"),
    "s": ("SD of the length of pauses", "pauses of more even length", "pauses of more varied length"),
}


def quote_layers(layers: Mapping[str, str | None]) -> str:
    """The phrasing for events of which nothing is known but their values.

    >>> quote_layers({"family": "Revise", "action": "join", "component": "wire"})
    'doing "join" with "wire" as part of "Revise"'
    """
    links = {
        "action": ("doing", ""),
        "component": ("using", "with"),
        "family": ("doing", "as part of"),
        "outcome": ("getting the outcome", "with the outcome"),
    }
    given = [layer for layer in links if layers.get(layer)]
    parts = [f'{links[layer][layer != given[0]]} "{layers[layer]}"' for layer in given]
    return " ".join(parts) or f"acting with no {' or '.join(layers)}"


@dataclass(frozen=True)
class Wording:
    """The words for the columns of one feature set."""

    feature_set: FeatureSet
    kinds: Sequence[Kind]
    phrasing: Phrasing

    def name(self, column: int) -> str:
        kind, measure = self._split(column)
        return f"{'.'.join(value or 'none' for value in kind) or 'pause'}_{measure}"

    def feature(self, column: int) -> str:
        return self._fill(column, 0)

    def tendency(self, column: int, is_above: bool) -> str:
        return self._fill(column, 1 + is_above)

    def condition(self, column: int, is_above: bool, threshold: float) -> str:
        measure = self._split(column)[1]
        amount = f"{100 * threshold:.3g}% of events" if measure == "f" else f"{round(threshold, 2):g} s"
        statistic = {"f": "", "m": "mean ", "s": "SD "}[measure]
        return f"{self.tendency(column, is_above)} ({statistic}{'over' if is_above else 'at most'} {amount})"

    def advice(self, column: int, is_raising: bool, holds: Callable[[list[int]], bool]) -> tuple[str, ...]:
        """Hints that narrow from the outcome, to the family, to the action and component; or else from the action.

        What holds for one kind of event may be reversed for its family. So a general hint says "more" or "less" only
        if that `holds` for the sum of the shares that it covers, and otherwise just draws attention.
        """
        kind, measure = self._split(column)
        known = self._layers(kind, LAYERS)
        levels = [level for level in GENERAL_LEVELS if any(map(known.get, level))]
        hints = []
        for level in levels or [("action",)] * bool(known.get("action")):
            general = self._layers(kind, level)
            if self.phrasing(general) != self.phrasing(known):
                places = [place for place, layer in enumerate(self.feature_set.layers) if layer in level]
                covered = [
                    i for i, other in enumerate(self.kinds) if other and all(other[at] == kind[at] for at in places)
                ]
                is_directed = len(covered) == 1 or (measure == "f" and holds(covered))
                attention = f"Higher and lower scorers differed in how they went about {self.phrasing(general)}."
                hints.append(self._hint(column, is_raising, level) if is_directed else attention)
        return tuple(dict.fromkeys([*hints, self._hint(column, is_raising)]))

    def _hint(self, column: int, is_raising: bool, layers: Sequence[str] = LAYERS) -> str:
        """It states an association. Nothing shows that following it raises a score, so it gives no order."""
        kind, measure = self._split(column)
        phrase = "" if kind == PAUSE else self.phrasing(self._layers(kind, layers))
        if measure == "f" and phrase.partition(" ")[0].endswith("ing"):
            return f"Higher scores went with {phrase} {'more' if is_raising else 'less'} often."
        return f"Higher scores went with {self._fill(column, 1 + is_raising, layers)}."

    def _layers(self, kind: Kind, wanted: Sequence[str]) -> dict[str, str | None]:
        return {layer: value for layer, value in zip(self.feature_set.layers, kind, strict=False) if layer in wanted}

    def _split(self, column: int) -> tuple[Kind, str]:
        measure, kind = divmod(column, len(self.kinds))
        return self.kinds[kind], self.feature_set.measures[measure]

    def _fill(self, column: int, sentence: int, layers: Sequence[str] = LAYERS) -> str:
        kind, measure = self._split(column)
        if kind == PAUSE:
            return _PAUSE_WORDS[measure][sentence]
        return _EVENT_WORDS[measure][sentence].format(self.phrasing(self._layers(kind, layers)))
