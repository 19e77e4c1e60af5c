"""Has Great Expectations judge cells. An expectation takes milliseconds to set up, so cells with one test share it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import pandas as pd

from tinkertrace.quality.cells import Between, Cell, Distinct, OneOf, Test
from tinkertrace.quality.library import Expectation, context_types, expectations, gx


def find_unexpected(cells: Sequence[Cell]) -> list[Cell]:
    """The cells that fail their test, in order. A null fails none."""
    by_test: dict[Test, dict[int, object]] = defaultdict(dict)
    for number, (test, value) in enumerate(_with_one_list(cells)):
        by_test[test][number] = value
    columns = {f"test {number}": values for number, values in enumerate(by_test.values())}
    frame = pd.DataFrame({name: pd.Series(list(values.values())) for name, values in columns.items()})
    suite = gx.ExpectationSuite("workshop", expectations=list(map(_expectation, columns, by_test)))
    batch = _batch_definition().get_batch({"dataframe": frame})
    if batch.validate(suite, result_format="BOOLEAN_ONLY").success:
        return []
    unexpected = (
        list(columns[result.expectation_config.kwargs["column"]])[row]
        for result in batch.validate(suite, result_format="COMPLETE").results
        if not result.success
        # An expectation that could not be evaluated names no row.
        for row in result.result.get("unexpected_index_list") or [0]
    )
    return [cells[number] for number in sorted(unexpected)]


def _with_one_list(cells: Sequence[Cell]) -> Iterator[tuple[Test, object]]:
    """Each cell's test and value. The lists of values become one, in which each value carries its list's number."""
    lists = list(dict.fromkeys(cell.test for cell in cells if isinstance(cell.test, OneOf)))
    joined = OneOf(tuple(f"{number} {value}" for number, test in enumerate(lists) for value in test.values))
    for cell in cells:
        if isinstance(cell.test, OneOf):
            yield joined, None if cell.value is None else f"{lists.index(cell.test)} {cell.value}"
        else:
            yield cell.test, cell.value


def _expectation(column: str, test: Test) -> Expectation:
    match test:
        case OneOf(values):
            return expectations.ExpectColumnValuesToBeInSet(column=column, value_set=list(values))
        case Between(minimum, maximum):
            return expectations.ExpectColumnValuesToBeBetween(column=column, min_value=minimum, max_value=maximum)
        case Distinct():
            return expectations.ExpectColumnValuesToBeUnique(column=column)


@cache
def _batch_definition() -> Any:
    config = context_types.DataContextConfig(
        store_backend_defaults=context_types.InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=context_types.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    return (
        context.data_sources.add_pandas("store")
        .add_dataframe_asset("cells")
        .add_batch_definition_whole_dataframe("all")
    )
