"""Has Great Expectations judge cells. An expectation takes milliseconds to set up, so cells with one test share it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from tinkertrace.quality.cells import Between, Cell, Distinct, OneOf, Test
from tinkertrace.quality.library import Expectation, context_types, expectations, gx


def find_unexpected(cells: Iterable[Cell]) -> list[Cell]:
    """The cells that fail their test. A null fails none."""
    by_test: dict[Test, list[Cell]] = defaultdict(list)
    for cell in cells:
        by_test[cell.test].append(cell)
    columns = {f"test {number}": alike for number, alike in enumerate(by_test.values())}
    frame = pd.DataFrame({name: pd.Series([cell.value for cell in alike]) for name, alike in columns.items()})
    suite = gx.ExpectationSuite("workshop", expectations=list(map(_expectation, columns, by_test)))
    batch = _batch_definition().get_batch({"dataframe": frame})
    if batch.validate(suite, result_format="BOOLEAN_ONLY").success:
        return []
    return [
        columns[result.expectation_config.kwargs["column"]][row]
        for result in batch.validate(suite, result_format="COMPLETE").results
        if not result.success
        # An expectation that could not be evaluated names no row.
        for row in result.result.get("unexpected_index_list") or [0]
    ]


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
