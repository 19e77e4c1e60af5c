"""Removes a student, a person or a workshop from everything in a store, and keeps them out of later runs."""

from collections.abc import Iterable
from os import PathLike

from msgspec import Struct
from msgspec.structs import replace

from tinkertrace.errors import TinkertraceError, UsageError
from tinkertrace.names import student_key
from tinkertrace.store.erasure.sweep import begin, sweep
from tinkertrace.store.manifest import Refit
from tinkertrace.store.store import Store
from tinkertrace.workers import start_workers


class Forgotten(list[str]):
    """The workshops that still have a student of this name, who may be the same child. Its attributes say what went."""

    recordings: dict[tuple[str, str], str]
    """Why each recording went, by workshop and student."""
    partners: list[str]
    """The persons whose team's recording went, and who were not forgotten themselves."""


def forget(
    path: str | PathLike[str],
    *,
    workshop: str | None = None,
    student: str | None = None,
    person: str | None = None,
    workers: int | None = None,
) -> Forgotten:
    """Forget a student, or a person whom the scores declare, or with neither a whole workshop.

    Copies of their recordings go too, and the models and the report are made again. If this is interrupted, the next
    `forget`, `ingest` or `run` completes it.
    """
    from tinkertrace.store.erasure.request import find_erasure

    store = Store.open(path)
    try:
        with store.locked():
            erasure = find_erasure(store, workshop, student, person)
            begin(store, erasure.manifest)
            damaged = sweep(store)
    except UsageError:
        finish_forgetting(store, workers=workers)
        raise
    if damaged:
        raise TinkertraceError(
            f"A table of {damaged[0]} is missing or damaged, so the others may still name them. "
            "Ingest that workshop again, or forget it whole: either completes this."
        )
    finish_forgetting(store, workers=workers)
    forgotten = Forgotten(
        name
        for name, tables in erasure.workshops.items()
        for other in tables.students
        if student and student_key(other) == student_key(student) and (name, other) not in erasure.recordings
    )
    forgotten.recordings, forgotten.partners = erasure.recordings, sorted(erasure.partners)
    return forgotten


def finish_forgetting(store: Store, *, workers: int | None = None) -> None:
    """Make again the models, with the options that they had, and the report that a `forget` removed."""
    if store.manifest().unfinished is None or sweep(store) or (unfinished := store.manifest().unfinished) is None:
        return
    from tinkertrace.report.page import warm_up
    from tinkertrace.steps.report import write_report

    with start_workers(workers) as pool:
        if unfinished.has_report:
            pool.meanwhile(warm_up)
        _fit_again(store, unfinished.refits, workers)
    if unfinished.has_report and store.workshops():
        write_report(store.path)
    with store.locked():
        if (manifest := store.manifest()).unfinished == unfinished:
            store.save_manifest(replace(manifest, unfinished=None))


def _fit_again(store: Store, refits: Iterable[Refit], workers: int | None) -> None:
    """A study's analyses are fitted side by side, unless they had different covariates."""
    from tinkertrace.steps.analyze import analyze
    from tinkertrace.study.settings import COVARIATES, read_options

    together: dict[tuple[str, tuple[str, ...]], dict[str, Struct | None]] = {}
    for refit in refits:
        if refit.study in store.studies() and not store.has_current_models(refit.family, refit.study):
            chosen = read_options(store.analysis_settings_path, refit.options)
            together.setdefault((refit.study, tuple(chosen[COVARIATES])), {})[refit.family] = chosen.get(refit.family)
    for (study, covariates), options in together.items():
        given = filter(None, options.values())
        analyze(store.path, *given, studies=[study], families=options, covariates=[*covariates], workers=workers)
