"""What an export reads: the chosen studies of a store, under their own names or under pseudonyms."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from tinkertrace.errors import UsageError
from tinkertrace.export.pseudonyms import Pseudonyms
from tinkertrace.store.erasure.striking import distinct, name_spans
from tinkertrace.store.store import FAMILY_OF, Store
from tinkertrace.study.cohort import load_study
from tinkertrace_schemas.catalogue import MODEL_FAMILIES, WORKSHOP_TABLES
from tinkertrace_schemas.cohort import COHORT
from tinkertrace_schemas.declare import Holds, Table
from tinkertrace_schemas.patterns import NAMED_PATTERNS
from tinkertrace_schemas.recordings import PEOPLE, PROBLEMS, RECORDINGS
from tinkertrace_schemas.vocabulary import Action


class Source:
    """Use it inside `Store.steadily`, so that no generations mix."""

    def __init__(self, store: Store, studies: Sequence[str] | None, key: bytes | None) -> None:
        self.store = store
        self.studies = choose_studies(store, studies)
        self.workshops = [workshop for workshops in self.studies.values() for workshop in workshops]
        self.pseudonyms = None if key is None else _pseudonyms(store, key)
        if self.pseudonyms:
            self.workshops.sort(key=self.pseudonyms.workshop)
        self.modelled = {
            family: [study for study in self.studies if store.has_current_models(family, study)]
            for family in MODEL_FAMILIES
        }

    @property
    def tables(self) -> list[Table]:
        """Models that are missing or out of date are left out. Who would be analysed is always known."""
        models = [table for family, tables in MODEL_FAMILIES.items() if self.modelled[family] for table in tables]
        return list(dict.fromkeys([*WORKSHOP_TABLES, COHORT, *models]))

    def chunks(self, table: Table) -> Iterator[pl.DataFrame]:
        """An empty frame, then the table workshop by workshop or study by study."""
        yield table.empty()
        if table in WORKSHOP_TABLES:
            yield from (self.read(table, workshop) for workshop in self.workshops)
        elif table is COHORT:
            yield from (self.shared(load_study(self.store, study).cohort, table) for study in self.studies)
        else:
            studies = self.modelled[FAMILY_OF[table]]
            yield from (self.shared(self.store.read_models(table, study), table) for study in studies)

    def read(self, table: Table, workshop: str) -> pl.DataFrame:
        return self.shared(self.store.read(table, [workshop]), table)

    def shared(self, frame: pl.DataFrame, table: Table) -> pl.DataFrame:
        """The rows as they may leave the store."""
        return frame if self.pseudonyms is None else self.pseudonyms.apply(frame, table)


def _pseudonyms(store: Store, key: bytes) -> Pseudonyms:
    def texts(holds: Holds, table: Table) -> set[str]:
        names = [column.name for column in table.columns if column.holds is holds]
        chunks = (store.read(table, [workshop], columns=names) for workshop in store.workshops() if names)
        return {text for chunk in chunks for cells in chunk for text in distinct(cells)}

    # Someone who has a score but no recording is named only among the problems.
    names = texts(Holds.STUDENT, RECORDINGS) | texts(Holds.STUDENT, PROBLEMS) | texts(Holds.PERSON, PEOPLE)
    labels = {label for table in WORKSHOP_TABLES for label in texts(Holds.LABEL, table)} - {*Action}
    for study in store.studies():
        if store.has_current_models(FAMILY_OF[NAMED_PATTERNS], study):
            named = store.read_models(NAMED_PATTERNS, study)
            labels |= {*named["name"], *named["notation"]}
    return Pseudonyms(key, store.workshops(), names | _forgotten_in(store, labels), labels)


def _forgotten_in(store: Store, labels: Iterable[str]) -> set[str]:
    """The store no longer lists these names, but an export hid them before and must go on doing so."""
    manifest = store.manifest()
    marked = list(filter(manifest.marked_scopes, store.workshops()))
    composed = (unicodedata.normalize("NFC", label) for label in labels if manifest.forgotten)
    return {
        name
        for name in {label[start:end] for label in composed for start, end in name_spans(label)}
        if manifest.is_name_part(name)
        or manifest.is_forgotten(name)
        or any(manifest.is_forgotten(workshop, name) for workshop in marked)
    }


def choose_studies(store: Store, names: Sequence[str] | None) -> dict[str, list[str]]:
    """The named studies, or all, each with its workshops."""
    studies = store.studies(names)
    if not studies:
        raise UsageError("The store holds no workshop yet. Run `tinkertrace ingest` first.")
    return studies
