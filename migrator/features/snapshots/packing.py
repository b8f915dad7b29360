"""Turns a release's saves and controls into the files of a snapshot. The same results give the same bytes."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from migrator.analysis.transitions import has_unsaved_states
from migrator.features.snapshots.tables import needed_tables
from migrator.model.build import Revision
from migrator.model.call import Failure
from migrator.model.digest import digest
from migrator.model.observation import RUNNING_GAME, Encoded
from migrator.model.results import LOAD, RESUME, SECOND_RESUME, CapturedState, LoadResult, Release, SaveCase, SaveRuns
from migrator.model.save import SEED, START, Save
from migrator.model.save_key import SaveKey
from migrator.model.snapshot import (
    FORMAT,
    FrozenFailure,
    FrozenFound,
    FrozenRoll,
    FrozenRun,
    FrozenSave,
    FrozenVisit,
    Manifest,
    Upgrade,
)
from migrator.pipeline.snapshots.layout import GIT_FILES, MANIFEST, part, seal


class Packer:
    """Equal content is stored once, under the name of its first use."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._names: dict[bytes, str] = {}
        self._taken: set[str] = set()
        self._spellings: dict[str, str] = {}
        self._saves: list[FrozenSave] = []
        self._originals: list[CapturedState] = []
        self._upgrades: dict[tuple[str, str], Upgrade] = {}
        self._found: dict[bytes, tuple[int, FrozenFound, CapturedState]] = {}

    def add(self, case: SaveCase, decoded: Encoded | None) -> None:
        save_key, save = case.save_key, case.play.save
        assert save and case.control
        where = (save_key.scenario, save_key.route)
        directory = ("control", *where)
        states = {"live": case.play.played, "unsaved": case.play.states.get(RESUME)}
        states = states if has_unsaved_states(case.play) else {}
        self._originals.append(CapturedState(save=save, decoded=decoded))
        self._saves.append(
            FrozenSave(
                scenario=save_key.scenario,
                route=save_key.route,
                seed=SEED,
                clock=save.clock,
                borrowed=case.borrowed,
                files=self._save(("saves", *where), save),
                live=self._pack_observation((*directory, "live"), states.get("live")),
                unsaved=self._pack_observation((*directory, "unsaved"), states.get("unsaved")),
                control=self._pack_runs(directory, case.control),
                decoded=self._value((*directory, "decoded"), decoded),
                found=self._all_found(directory, "", states),
                rolls=tuple(
                    FrozenRoll(dice=(0, seed), control=self._pack_runs((*directory, f"dice-0-{seed}"), runs))
                    for seed, runs in enumerate(case.seeded_controls, start=1)
                ),
            )
        )

    def add_upgrade(self, save_key: SaveKey, before: Save, after: Save) -> None:
        if (save_key.route, before.id) not in self._upgrades:
            files = self._save(("upgrades", save_key.revision, save_key.scenario, save_key.route), after)
            upgrade = Upgrade(route=save_key.route, of=before.id, clock=after.clock, files=files)
            self._upgrades[save_key.route, before.id] = upgrade

    def finish(self, revision: Revision, release: Release, **more: Any) -> Mapping[str, bytes]:
        """`more` holds further fields of the manifest."""
        metadata, routes = release.metadata, {save.route for save in self._saves}
        initial_states = {route: metadata.initial_states.get(route) for route in sorted(routes)}
        blanks = {route: self._pack_observation(("blank", route), state) for route, state in initial_states.items()}
        catalog = self._value(("catalog",), metadata.catalog)
        found_blanks = self._all_found(("blank",), "", initial_states)
        games = [*(found for _, _, found in self._found.values()), *self._originals]
        tables, loaded_tables = map(
            self._value, [("tables",), ("loaded-tables",)], needed_tables(metadata, games), strict=False
        )
        manifest = Manifest(
            format=FORMAT,
            release=revision.name,
            commit=revision.commit or "",
            date=revision.date,
            released=revision.released,
            borrowed=release.borrowed,
            functions=metadata.functions,
            catalog=catalog,
            blanks={route: file for route, file in blanks.items() if file},
            saves=tuple(self._saves),
            upgrades=tuple(self._upgrades.values()),
            found=tuple(frozen for _, frozen, _ in self._found.values()),
            found_blanks=found_blanks,
            tables=tables,
            loaded_tables=loaded_tables,
            files={name: digest(content) for name, content in sorted(self._files.items())},
            sha256="",
            **more,
        )
        table = msgspec.to_builtins(manifest)
        return {**self._files, **GIT_FILES, MANIFEST: _readable(table | {"sha256": seal(table)})}

    def _pack_runs(self, directory: tuple[str, ...], runs: SaveRuns) -> FrozenRun:
        """Format 2 stores the second resume as a load of its own, `again`, which starts from the first resume."""
        main, again_states = runs.main, {}
        if main.resumed and SECOND_RESUME in main.states:
            again_states = {LOAD: main.resumed, RESUME: main.states[SECOND_RESUME]}
        return FrozenRun(
            first=self._pack_load(directory, "", main),
            read_clock=main.read_clock,
            again=self._pack_load(directory, "again-", LoadResult(again_states)) if again_states else None,
            reload=self._pack_load(directory, "reload-", runs.reload) if runs.reload else None,
            twice=self._pack_load(directory, "twice-", runs.second_load) if runs.second_load else None,
            away={name: self._pack_load(directory, f"away-{name}-", load) for name, load in runs.absences.items()},
        )

    def _pack_load(self, directory: tuple[str, ...], prefix: str, load: LoadResult) -> FrozenVisit:
        return FrozenVisit(
            loaded=self._pack_observation((*directory, f"{prefix}loaded"), load.loaded),
            resumed=self._pack_observation((*directory, f"{prefix}resumed"), load.resumed),
            failure=_failure(load.failure) if load.failure else None,
            errors=tuple(map(_failure, load.errors)),
            found=self._all_found(directory, prefix, {"loaded": load.loaded, "resumed": load.resumed}),
        )

    def _pack_observation(self, path: tuple[str, ...], state: CapturedState | None) -> str | None:
        """With no `observe`, format 2 stores the running game as the observation."""
        if state is None:
            return None
        if state.observation:
            return self._value(path, state.observation)
        text = b'{"state":{"%s":%s}}' % (RUNNING_GAME.encode(), state.game.text) if state.game else b"{}"
        return self._value(path, Encoded.of(text))

    def _all_found(
        self, directory: tuple[str, ...], prefix: str, states: Mapping[str, CapturedState | None]
    ) -> dict[str, int]:
        return {name: self._number(directory, prefix + name, state) for name, state in states.items() if state}

    def _number(self, where: tuple[str, ...], name: str, found: CapturedState) -> int:
        """Most moments are like some other, so the manifest lists each once."""
        frozen = FrozenFound(
            game=self._value((*where, f"{name}-game"), found.game),
            files=self._save((*where, f"{name}-save"), found.save) if found.save else None,
            clock=found.save.clock if found.save else START,
            decoded=self._value((*where, f"{name}-decoded"), found.decoded),
        )
        return self._found.setdefault(msgspec.json.encode(frozen), (len(self._found), frozen, found))[0]

    def _save(self, where: tuple[str, ...], save: Save) -> dict[str, str | None]:
        return {
            path: None if path.endswith("/") else self._store((*where, path.rpartition("/")[2]), content)
            for path, content in save.files.items()
        }

    def _value(self, where: tuple[str, ...], value: Encoded | None) -> str | None:
        return self._store((*where[:-1], f"{where[-1]}.json"), _readable(json.loads(value.text))) if value else None

    def _store(self, steps: Iterable[str], content: bytes) -> str:
        if content not in self._names:
            # Some file systems take `Save` and `save` for one name.
            *folders, file = map(part, steps)
            folder = "".join(self._spellings.setdefault(step.lower(), step) + "/" for step in folders)
            name = folder + file
            if name.lower() in self._taken:
                name = f"{folder}{digest(content)[:12]}-{file}"
            self._taken.add(name.lower())
            self._names[content], self._files[name] = name, content
        return self._names[content]


def _failure(failure: Failure) -> FrozenFailure:
    return FrozenFailure(kind=failure.kind, message=failure.message, step=failure.step)


def _readable(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
