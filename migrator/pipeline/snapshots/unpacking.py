"""Turns a snapshot back into the results that its release once gave."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from migrator.cache import Store
from migrator.execution.outcomes import is_wholly_decoded
from migrator.execution.shapes import shape_problem
from migrator.model import wire
from migrator.model.call import Failure
from migrator.model.observation import Catalog, Encoded, Observation
from migrator.model.results import (
    LOAD,
    RESUME,
    SECOND_RESUME,
    BuildMetadata,
    CapturedState,
    LoadResult,
    SaveCase,
    SaveRuns,
    ScenarioResult,
)
from migrator.model.save import Save
from migrator.model.save_key import SaveKey
from migrator.model.snapshot import FrozenFailure, FrozenFound, FrozenRun, FrozenSave, FrozenVisit, Snapshot


class Malformed(Exception):
    """The hashes fit, but what they vouch for makes no sense."""


class Unpacked:
    """A snapshot of format 1 or 2. Format 1 has only the observations, and format 2 also the saved and running game."""

    def __init__(self, snapshot: Snapshot, name: str, store: Store) -> None:
        """`name` is what this run calls the release."""
        self.snapshot, manifest = snapshot, snapshot.manifest
        self._store = store
        self._values: dict[tuple[type, str], Any] = {}
        self._captures = [self._read_capture(each) for each in manifest.found]
        initial_states = {
            route: self._read_state(file, manifest.found_blanks.get(route)) for route, file in manifest.blanks.items()
        }
        self.metadata = BuildMetadata(
            name,
            manifest.functions,
            self._value(Catalog, manifest.catalog),
            initial_states,
            tables=self._tables(manifest.tables),
            loaded_tables=self._tables(manifest.loaded_tables),
        )
        self.cases = [self._read_case(save) for save in manifest.saves]
        self.upgrades = {f"{each.route}/{each.of}": self._save(each.files, each.clock) for each in manifest.upgrades}

    def _read_case(self, frozen: FrozenSave) -> SaveCase:
        if not (frozen.control.first.loaded and frozen.control.first.resumed):
            raise Malformed(f"the save of `{frozen.scenario}` has no control")
        played = self._read_state(frozen.live, frozen.found.get("live"))
        decoded = self._value(Encoded, frozen.decoded)
        save = self._save(frozen.files, frozen.clock)
        played = replace(played, save=save, decoded=decoded if self._uses_decode(frozen.route, save) else None)
        states, control = {LOAD: played}, self._read_runs(frozen.control)
        if self.snapshot.manifest.format == 1:
            # Format 1 lacks the data that was saved after the load, so the save is taken to have loaded unchanged.
            loaded = replace(control.main.states[LOAD], save=save, decoded=played.decoded)
            control = replace(control, main=replace(control.main, states=control.main.states | {LOAD: loaded}))
        if frozen.unsaved:
            states[RESUME] = self._read_state(frozen.unsaved, frozen.found.get("unsaved"))
        seeded = [roll.control for roll in frozen.rolls if roll.control and not roll.dice[0]]
        return SaveCase(
            SaveKey(self.metadata.name, frozen.scenario, frozen.route),
            ScenarioResult(states),
            control,
            seeded_controls=tuple(map(self._read_runs, seeded)),
            frozen_decoded=decoded,
            adapter=None,
            borrowed=frozen.borrowed,
            scripted=not self.snapshot.manifest.player,
            snapshot=self.snapshot.folder,
        )

    def _uses_decode(self, route: str, save: Save) -> bool:
        """Return True if the release's states on `route` are read through the adapter's `decode`."""
        if self._captures:
            return any(capture.decoded for capture in self._captures)
        return self.metadata.has("encode", route) or not is_wholly_decoded(save)

    def _read_runs(self, run: FrozenRun) -> SaveRuns:
        main = replace(self._read_load(run.first), read_clock=run.read_clock)
        if run.again:
            again = self._read_load(run.again)
            second_resume = {SECOND_RESUME: again.states[RESUME]} if RESUME in again.states else {}
            main = replace(main, states=main.states | second_resume, failure=main.failure or again.failure)
        reload, second_load = (self._read_load(each) if each else None for each in (run.reload, run.twice))
        return SaveRuns(
            main, reload, second_load, absences={name: self._read_load(each) for name, each in run.away.items()}
        )

    def _read_load(self, visit: FrozenVisit) -> LoadResult:
        states = {LOAD: self._read_state(visit.loaded, visit.found.get("loaded"))} if visit.loaded else {}
        if visit.resumed and "resume" in self.snapshot.manifest.functions:
            states[RESUME] = self._read_state(visit.resumed, visit.found.get("resumed"))
        failure = _failure(visit.failure) if visit.failure else None
        return LoadResult(states, failure, errors=tuple(map(_failure, visit.errors)))

    def _read_state(self, observation_file: str | None, capture_index: int | None) -> CapturedState:
        """With no `observe`, the file of an observation only repeats the running game."""
        if capture_index is not None and capture_index >= len(self._captures):
            raise Malformed("the manifest refers to more entries under `found` than it has")
        state = CapturedState() if capture_index is None else self._captures[capture_index]
        observation = self._value(Observation, observation_file)
        return replace(state, observation=observation) if "observe" in self.snapshot.manifest.functions else state

    def _read_capture(self, found: FrozenFound) -> CapturedState:
        save = None if found.files is None else self._save(found.files, found.clock)
        return CapturedState(None, self._value(Encoded, found.game), save, self._value(Encoded, found.decoded))

    def _tables(self, file: str | None) -> Encoded | None:
        tables = self._value(Encoded, file)
        try:
            msgspec.convert(tables.decode() if tables else {}, dict[str, list[str]])
        except msgspec.ValidationError as error:
            raise Malformed(f"{file} has the wrong shape: {error}") from error
        return tables

    def _save(self, files: Mapping[str, str | None], clock: float) -> Save:
        return Save({path: self._content(file) if file else b"" for path, file in files.items()}, clock)

    def _value[Kind: Encoded](self, kind: type[Kind], file: str | None) -> Kind | None:
        if file and (kind, file) not in self._values:
            try:
                text = json.dumps(json.loads(self._content(file)), separators=(",", ":")).encode()
                value = wire.decode(text)
            except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
                raise Malformed(f"{file} cannot be read ({error})") from error
            if kind is not Encoded and (problem := shape_problem(kind.__name__.lower(), value, self._store)):
                raise Malformed(f"{file} has the wrong shape: {problem.rstrip('.')}")
            self._values[kind, file] = kind.of(text)
        return self._values[kind, file] if file else None

    def _content(self, file: str) -> bytes:
        if file not in self.snapshot.contents:
            raise Malformed(f"{file} has no SHA-256 in the manifest")
        return self.snapshot.contents[file]


def _failure(failure: FrozenFailure) -> Failure:
    return Failure(failure.kind, failure.message, failure.step)
