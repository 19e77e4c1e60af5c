"""The methods paragraphs on the data and the software. Each analysis adds its own between them."""

from collections.abc import Iterable, Iterator

from tinkertrace import __version__
from tinkertrace.report.chapter import Chapter
from tinkertrace.report.lines import analysed, is_simulated, left_out
from tinkertrace.study.results import Results, Row
from tinkertrace.study.study import Study
from tinkertrace.study.wording import counted, listed
from tinkertrace_schemas.vocabulary import Action, SourceName


def methods(results: Results, chapters: Iterable[Chapter]) -> list[str]:
    """Paragraphs that describe what was done, and nothing that was not."""
    paragraphs = [_data(results.study), *(chapter.methods for chapter in chapters), _software(results)]
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def settings(results: Results) -> list[Row]:
    """Every option of each family of models."""
    return [
        {"family": family, "name": name, "value": ", ".join(map(str, value)) if isinstance(value, list) else value}
        for family, provenance in results.provenance.items()
        for name, value in provenance.options.items()
    ]


def _data(study: Study) -> Iterator[str]:
    cohort, noun = study.cohort, study.vocabulary.recording
    if is_simulated(study):
        yield "The data are simulated."
    yield (
        f"{counted(cohort.height, noun)} from {counted(study.workshops.height, 'workshop')} "
        f"{'was' if cohort.height == 1 else 'were'} processed with tinkertrace."
    )
    yield from _extraction(study)
    if not cohort["is_included"].all():
        yield f"We left out {left_out(study)}."
    yield f"The analyses cover {counted(study.actions.height, 'action')} by {analysed(study).rstrip(',')}."


def _extraction(study: Study) -> Iterator[str]:
    recorded = study.workshops.filter(source=SourceName.RECORDINGS.value)
    if recorded.is_empty():
        return
    recordings = study.recordings.join(recorded, on="workshop", how="semi")
    if recordings["snapshot_count"].sum():
        merged = recorded["is_merged"]
        how = "one action per gesture" if merged.all() else "without merging saves made in mid-gesture"
        how += " in some workshops" if merged.n_unique() > 1 else ""
        yield f"Edits (added, removed, moved, modified) were derived by comparing consecutive program snapshots, {how}."
    if recordings["screenshot_count"].sum() and recordings["event_count"].sum():
        yield "Runs were detected as clicks that began and ended on the run button in the screenshots."
    elif Action.RUN in study.actions["action"]:
        yield "Runs were taken from the event logs."
    else:
        yield "Runs could not be detected, which takes both screenshots and an event log."


def _software(results: Results) -> Iterator[str]:
    if not results.provenance:
        yield f"This page was written by tinkertrace {__version__}."
        return
    versions = [pair for provenance in results.provenance.values() for pair in provenance.versions.items()]
    yield f"The models were fitted with {listed(dict.fromkeys(f'{name} {release}' for name, release in versions))}."
    seeds = {family: own.options["seed"] for family, own in results.provenance.items() if "seed" in own.options}
    if len(set(seeds.values())) == 1:
        yield f"The random seed was {max(seeds.values())}."
    elif seeds:
        yield f"The random seeds were {listed(f'{seed} ({family})' for family, seed in seeds.items())}."
