"""Assembles and validates a workshop's tables, on the terms that the store sets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from functools import partial

import msgspec
import polars as pl

from tinkertrace.digest import digest
from tinkertrace.ingestion.extraction import extract_student
from tinkertrace.ingestion.lineage import find_kin, is_another, new_names, study_spelling
from tinkertrace.ingestion.plan import Plan, make_plan, pending
from tinkertrace.ingestion.safeguards import refuse_passing_loss
from tinkertrace.quality.validation import Validation
from tinkertrace.sources.accounting import failed
from tinkertrace.sources.catalogue import source_of
from tinkertrace.sources.settings import SETTINGS_FILE
from tinkertrace.sources.source import Terms
from tinkertrace.store.erasure.marks import declared, former_scopes, marked, recognised
from tinkertrace.store.erasure.striking import Striker
from tinkertrace.store.generation import Generation
from tinkertrace.store.manifest import Manifest, persons_of
from tinkertrace.store.receipts import read_receipt
from tinkertrace.store.store import Store
from tinkertrace.store.studies import own_study
from tinkertrace_schemas.catalogue import WORKSHOP_TABLES
from tinkertrace_schemas.declare import Table
from tinkertrace_schemas.recordings import PEOPLE, RECORDINGS
from tinkertrace_schemas.validations import VALIDATIONS


@dataclass(frozen=True)
class Draft:
    """A workshop on its way into the store. Its plan's manifest has marks that are saved only if it is published."""

    plan: Plan
    study: str | None = None
    """In place of the workshop's own spelling."""
    excluded: Sequence[str] = ()
    """Those who stay excluded, though workshop.toml is gone."""
    declared: frozenset[str] = frozenset()
    """The students who turned out to be, or to sit with, a forgotten person."""
    left_out_count: int = 0
    staged: Generation | None = None
    """None if everybody in it is forgotten."""
    replaced: Sequence[Generation] = ()
    """What the store has of it, under this name or a former one."""
    copied: Sequence[Generation] = ()

    @property
    def former_names(self) -> list[str]:
        return [stored.workshop for stored in self.replaced if stored.workshop != self.plan.workshop.name]

    @property
    def notes(self) -> list[str]:
        notes = [f"It takes the place of {name}, which held the same recordings." for name in self.former_names]
        notes += [f"It holds the same recordings as {stored.workshop}." for stored in self.copied]
        if self.left_out_count:
            notes.append(
                f"Left out: {self.left_out_count} recording(s) with the name or the work of someone forgotten."
            )
        if self.excluded:
            notes.append(f"{', '.join(self.excluded)}: still excluded. Only a {SETTINGS_FILE} can lift an exclusion.")
        was_out = {student for stored in self.replaced for student in stored.excluded}
        if self.staged and (lifted := was_out & self.staged.students - self.staged.excluded):
            notes.append(f"{', '.join(sorted(lifted))}: no longer excluded, as {SETTINGS_FILE} does not say so now.")
        return notes


def stage(
    store: Store, draft: Draft, faults: Mapping[str, str], named: Collection[str], *, force: bool, replace: bool
) -> Draft:
    """Only the tables show whose recordings they hold. If that changes the terms, they are assembled once more."""
    name, settings = draft.plan.workshop.name, draft.plan.workshop.settings
    publication = store.workshop(name)
    while not draft.plan.is_all_forgotten:
        plan = draft.plan
        stored = [store.generation(name, plan.manifest.salt)] if publication.stamp() else []
        remaining = _extract_missing(store, plan, faults)
        if stored and not replace:
            refuse_passing_loss(stored[0], remaining)
        # A workshop published with passing faults does not match its plan, so the next run tries again.
        fingerprint = digest(plan.fingerprint, remaining) if remaining else plan.fingerprint
        terms = Terms(
            plan.is_forgotten,
            plan.covariates,
            partial(plan.manifest.is_forgotten, persons_of(own_study(settings.study, settings.source))),
            left_out=set(filter(plan.is_forgotten, plan.workshop.students)),
        )
        # Tables that an earlier call staged do not tell who was left out of them.
        if plan.manifest.traces or not publication.is_staged(fingerprint):
            _write(store, draft, terms, remaining, fingerprint)
        staged = Generation(name, publication.staged_chunks, plan.manifest.salt)
        is_in_doubt = force or replace or not stored or read_receipt(store, name).is_taking_over
        kin = find_kin(store, plan.workshop, staged, named) if is_in_doubt else []
        replaced = [*stored, *(other.tables for other in kin if other.is_renamed)]
        draft = changed(draft, replaced=replaced, copied=[other.tables for other in kin if not other.is_renamed])
        amended = _amended(store, draft, staged, terms.left_out)
        if amended == draft and (staged.students or stored):
            return changed(draft, staged=staged, left_out_count=len(terms.left_out))
        draft = amended
        publication.unstage()
        store.extractions(name).keep_only({recording.fingerprint for recording in draft.plan.recordings})
        if all(map(draft.plan.is_forgotten, staged.students)):
            break
    store.extractions(name).keep_only(())
    return draft


def _amended(store: Store, draft: Draft, staged: Generation, left_out: Collection[str]) -> Draft:
    """What was forgotten or excluded in a workshop stays so under its new name, and in its copies."""
    plan, name, study = draft.plan, staged.workshop, study_spelling(store, staged)
    earlier = [*draft.replaced, *draft.copied]
    known = {student for tables in earlier for student in tables.students}
    students = recognised(plan.manifest, staged, staged.students - known, left_out)
    manifest = marked(plan.manifest, staged, students).inheriting(name, former_scopes(plan.manifest, staged))
    if _has_moved_on(store, manifest, draft.replaced, staged):
        manifest = manifest.releasing(name)
    excluded = set(draft.excluded)
    for tables in earlier:
        manifest = manifest.inheriting(name, manifest.marked_scopes(tables.workshop))
        manifest = manifest.inheriting(persons_of(staged.study), manifest.marked_scopes(persons_of(tables.study)))
        if not plan.has_settings and tables.excluded:
            excluded |= {new for old, new in new_names(tables, staged).items() if old in tables.excluded}
    return changed(
        draft,
        plan=plan if manifest == plan.manifest else make_plan(store, plan.workshop, manifest),
        study=draft.study if study == staged.about("study") else study,
        excluded=tuple(sorted(excluded)),
        declared=draft.declared | declared(plan.manifest, staged),
    )


def _has_moved_on(store: Store, manifest: Manifest, replaced: Sequence[Generation], staged: Generation) -> bool:
    """Whether the next class got this name, while the last one is stored under another, with its marks."""
    name, scopes = staged.workshop, set(manifest.marked_scopes(staged.workshop))
    heirs = (other for other in store.workshops() if other != name and scopes <= set(manifest.scopes_of(other)))
    return bool(scopes) and any(heirs) and any(old.workshop == name and is_another(old, staged) for old in replaced)


def _extract_missing(store: Store, plan: Plan, faults: Mapping[str, str]) -> dict[str, str]:
    """Extract the students who changed since the extraction. Returns the faults that still stand."""
    remaining = {
        recording.student: faults.get(recording.student) or extract_student(store, plan.workshop, recording)
        for recording in pending(store, plan)
    }
    return {student: fault for student, fault in remaining.items() if fault}


def _write(store: Store, draft: Draft, terms: Terms, faults: Mapping[str, str], fingerprint: str) -> None:
    plan, source = draft.plan, source_of(draft.plan.workshop)
    own = plan.workshop.settings
    settings = msgspec.structs.replace(own, study=draft.study or own.study, exclude=[*own.exclude, *draft.excluded])
    workshop = changed(plan.workshop, settings=settings)
    assembly = source.assemble(workshop, partial(_students, store, plan, faults), terms)

    def chunks(table: Table) -> Iterator[pl.DataFrame]:
        rows = assembly.get(table, table.empty())
        return iter([rows] if isinstance(rows, pl.DataFrame) else rows)

    striker = Striker.of(plan.manifest, workshop.name, pl.concat(chunks(RECORDINGS)), pl.concat(chunks(PEOPLE)))
    validation = Validation(workshop.name, source.rules)
    with store.workshop(workshop.name).staging(fingerprint) as write:
        for table in WORKSHOP_TABLES:
            if table != VALIDATIONS:
                write(table, validation.checked(table, map(partial(striker.rows, table), chunks(table))))
        write(VALIDATIONS, [validation.results()])


def _students(store: Store, plan: Plan, faults: Mapping[str, str], table: Table) -> Iterator[pl.DataFrame]:
    extractions = store.extractions(plan.workshop.name)
    for recording in plan.recordings:
        if fault := faults.get(recording.student):
            reason = f"It could not be read this time ({fault}). The next run tries again."
            yield failed(plan.workshop.name, recording.student, recording.files, reason).get(table, table.empty())
        else:
            yield extractions.load(recording.fingerprint, table)
