"""The folder into which the commands on users' own tables write their results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl
from msgspec import Struct

from tinkertrace.errors import UsageError
from tinkertrace.export.cells import write_csv
from tinkertrace.ingestion.lone_table import LoneTable
from tinkertrace.store.files import make_private_folder, remove, replacing, write_table
from tinkertrace.store.store import Store
from tinkertrace.study.fitting import analyze_study
from tinkertrace.study.results import Results
from tinkertrace.study.study import Study
from tinkertrace.workers import Progress, start_workers, wait_for
from tinkertrace_schemas.catalogue import FINDINGS_FAMILY, MODEL_FAMILIES
from tinkertrace_schemas.clustering import CLUSTER_MODEL
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.markov import SAVED_CHAINS
from tinkertrace_schemas.validations import VALIDATIONS

FORMATS = ("parquet", "csv")
REPORT_FILE = "report.html"
MODEL_FILES = {CLUSTER_MODEL: "model.json", SAVED_CHAINS: "chains.json"}


@dataclass(frozen=True)
class TableResults:
    results: Results
    """Has the `findings`, and is indexed by table."""
    notes: list[str]
    """How the table was read, and what in it may spoil the analysis."""
    report: Path


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    format: str = "parquet"

    def check(self, tables: Iterable[Table], inputs: Iterable[str | PathLike[str] | None]) -> None:
        """Refuse, before any work is done, what cannot be written or would replace an input."""
        if self.format not in FORMATS:
            raise UsageError(f"There is no format {self.format!r}. Choose {' or '.join(FORMATS)}.")
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"{self.path.name} is a file. Name a folder with --out.")
        written = [file for file in map(self._file, tables) if file.exists()]
        for given in map(Path, filter(None, inputs)):
            if given.exists() and any(map(given.samefile, written)):
                raise UsageError(f"The results would replace {given.name}. Name another folder with --out.")

    def check_for(self, family: str, inputs: Iterable[str | PathLike[str] | None]) -> None:
        if Store.is_at(self.path):
            raise UsageError(f"{self.path.name} is a store, whose report would be replaced. Choose another --out.")
        self.check([*MODEL_FAMILIES[family], *MODEL_FAMILIES[FINDINGS_FAMILY]], inputs)

    def analyze(
        self, table: LoneTable, study: Study, family: str, options: Struct, workers: int, progress: Progress
    ) -> TableResults:
        """Fit one analysis as `analyze` does, and write its tables, the cohort, the findings and the report."""
        # Imported here, since `classify` has no use for the chart libraries.
        from tinkertrace.report.page import render_page

        progress("Fitting models", 0, 1)
        # Great Expectations takes as long to import as the models take to fit.
        with start_workers(workers) as pool:
            validating = pool.submit(table.validation.results)
            fitted = analyze_study(study, options, families=[family])
            wait_for([validating])
        tables = {**table.tables, VALIDATIONS: validating.result(), **fitted.tables}
        results = Results(fitted.study, tables.get, fitted.provenance, fitted.unavailable)
        texts = {REPORT_FILE: render_page([results])}
        for kind in MODEL_FILES.keys() & fitted.tables.keys():
            # The old model goes first, so that it is never found beside new tables.
            remove(self.path / MODEL_FILES[kind])
            for model in fitted[kind]["model"]:
                texts[MODEL_FILES[kind]] = model
        self.write({kind: table.as_given(kind, rows) for kind, rows in fitted.tables.items()})
        for name, text in texts.items():
            with replacing(self.path / name) as temporary:
                temporary.write_text(text, encoding="utf-8", newline="\n")
        return TableResults(results, table.notes, self.path / REPORT_FILE)

    def write(self, tables: Mapping[Table, pl.DataFrame]) -> None:
        make_private_folder(self.path)
        for table, frame in tables.items():
            if self.format == "parquet":
                write_table(frame, table, self._file(table))
            else:
                with replacing(self._file(table)) as temporary:
                    write_csv([frame], temporary)

    def _file(self, table: Table) -> Path:
        return self.path / f"{table.name}.{self.format}"
