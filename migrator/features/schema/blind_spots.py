"""`migrator schema blind`: the saved fields that no observation depends on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial

from migrator.analysis.files import DECODED
from migrator.analysis.id_sets import list_id_sets
from migrator.analysis.messages import describe_failure, format_id
from migrator.analysis.normalize import decode_files
from migrator.analysis.schemas.documents import Document, from_decoded
from migrator.analysis.schemas.layout import Path, find_maps, slots, spelt
from migrator.analysis.schemas.versions import is_version_field
from migrator.features.ids.command import played
from migrator.features.schema.command import list_fresh_runs
from migrator.features.schema.field_probe import Effect, Sample, effect_of
from migrator.model.call import Failure
from migrator.model.errors import Unavailable
from migrator.model.observation import Observation
from migrator.model.results import CapturedState, FreshRun
from migrator.model.routes import function_for
from migrator.model.save_key import MAIN_ROUTE
from migrator.pipeline.decoding import decode_saves
from migrator.pipeline.pipeline import Pipeline
from migrator.pipeline.project import Project


@dataclass(frozen=True)
class BlindSpots:
    fields: dict[str, Effect | None]
    """None for a field that is null or empty in every save, so that nothing could be changed."""
    by_experiment: bool
    """False where the save can be decoded but not encoded, so that values could only be looked for."""
    has_observe: bool


def blind_spots(project: Project, revision: str | None, route: str = MAIN_ROUTE) -> BlindSpots:
    pipeline = played(project, None, revision)
    new = pipeline.played.new
    fresh_runs = {fresh_run.save_key.scenario: fresh_run for fresh_run in list_fresh_runs(pipeline, route)}
    samples = {scenario: _sample(pipeline, fresh_run) for scenario, fresh_run in fresh_runs.items()}
    documents = {scenario: sample.document for scenario, sample in samples.items()}
    id_sets = list_id_sets(pipeline.analyze(pipeline.played).latest_context)
    ids = {format_id(name) for each in id_sets for name in (*each.new_ids, *each.new_table)}
    maps = find_maps([[document.data for document in documents.values()]], ids)
    fields = _fields(documents, maps, pipeline.builds.new.settings.version_field)
    filled = {path: scenarios for path, scenarios in fields.items() if scenarios}
    has_observe = "observe" in new.functions
    can_write = new.has("encode", route) or not any(sample.state.decoded for sample in samples.values())
    effects: dict[Path, Effect] = {}
    if not has_observe:
        effects = dict.fromkeys(filled, "compared")
    elif can_write:
        with project.scheduler.phase("changing fields"):
            tried = {
                path: pipeline.launcher.on_new(
                    pipeline.played, route, partial(effect_of, path, [samples[each] for each in scenarios])
                )
                for path, scenarios in filled.items()
            }
        effects = {path: each.result for path, each in tried.items()}
    else:
        for path, scenarios in filled.items():
            shown = (_is_shown(path, maps, documents[each], samples[each].state.observation) for each in scenarios)
            effects[path] = "observed" if all(shown) else "blind"
    return BlindSpots({spelt(path): effects.get(path) for path in fields}, has_observe and can_write, has_observe)


def _sample(pipeline: Pipeline, fresh_run: FreshRun) -> Sample:
    state, route = fresh_run.play.played, fresh_run.save_key.route
    assert state
    document = _document(state, pipeline.builds.new.settings.schema_files if route == MAIN_ROUTE else ())
    if not document:
        raise Unavailable(f"The save cannot be read: {_why_unread(pipeline, route, state)}.")
    return Sample(state, document)


def _document(state: CapturedState, patterns: Sequence[str]) -> Document | None:
    """Laid out as for a schema: the one file's data, or each of several under its name."""
    data = decode_files(state)
    names = {path: _name(path) for path in sorted(data)}
    if patterns and DECODED not in data:
        names = {
            path: name
            for path, name in names.items()
            if any(fnmatchcase(path, each) or fnmatchcase(name, each) for each in patterns)
        }
    files = dict(zip(names.values() if len(set(names.values())) == len(names) else names, names, strict=True))
    parts = {name: from_decoded(data[path]).data for name, path in files.items()}
    return Document(parts if len(parts) > 1 else next(iter(parts.values())), files) if parts else None


def _name(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".txt" if path.startswith("storage/") else "")


def _why_unread(pipeline: Pipeline, route: str, state: CapturedState) -> str:
    assert state.save
    if decode_files(state):
        return "it holds no file that `schema_files` names and that can be decoded"
    for decoded in decode_saves(pipeline.launcher, pipeline.played, (), [(route, state.save)]).values():
        if isinstance(decoded, Failure):
            return describe_failure(decoded)
    function = function_for("decode", route)
    return f"none of its files can be decoded. Give the adapter a `{function}(ctx)` that returns it as plain data"


def _fields(documents: dict[str, Document], maps: Collection[Path], version: str | None) -> dict[Path, list[str]]:
    """Each with the scenarios whose saves have a value there."""
    leaves: dict[Path, dict[str, None]] = {}
    for scenario, document in documents.items():
        for path, holder, key in slots(document.data, maps):
            is_value = holder[key] is not None and not isinstance(holder[key], dict | list)
            leaves.setdefault(path, {}).update({scenario: None} if is_value else {})
    parents = {path[:-1] for path in leaves}
    return {
        path: list(scenarios)
        for path, scenarios in leaves.items()
        if scenarios or path not in parents
        if not (version and is_version_field(spelt(path), version, documents.values()))
    }


def _is_shown(field: Path, maps: Collection[Path], document: Document, seen: Observation | None) -> bool:
    observed = slots(from_decoded(seen.decode()).data, ()) if seen else ()
    values = [value for _, holder, key in observed for value in (holder[key], str(key))]
    texts = {repr(value) for value in values if not isinstance(value, dict | list)}
    return all(repr(holder[key]) in texts for path, holder, key in slots(document.data, maps) if path == field)
