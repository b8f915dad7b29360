"""The results of all launches of a run. The pipeline collects them, and the analysis reads them."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from migrator.model.call import Call, Failure
from migrator.model.machine import USUAL_MACHINE, PlayerMachine
from migrator.model.observation import Catalog, Encoded, Observation
from migrator.model.report import Violation
from migrator.model.routes import function_for
from migrator.model.save import START, Save
from migrator.model.save_key import MAIN_ROUTE, SaveKey
from migrator.model.snapshot import Unreadable

LOAD, RESUME, SECOND_RESUME, CONTINUED_PLAY = CHECKPOINTS = ("load", "resume", "second resume", "continued play")
"""The steps after which a launch captures the state, in order."""


class Seed(Struct, frozen=True, order=True):
    """Selects the random numbers of a launch. 0 is the default sequence."""

    play: int = 0
    later: int = 0
    """For the load and every step after it."""


DEFAULT_SEED = Seed()


class Script(Struct, frozen=True):
    """The calls that play a game up to its save."""

    calls: tuple[Call, ...]
    clock: float = START
    machine: PlayerMachine = USUAL_MACHINE


class CapturedState(Struct, frozen=True, omit_defaults=True):
    """A game at one checkpoint. A source that was not captured is None."""

    observation: Observation | None = None
    """The result of the adapter's `observe`."""
    game: Encoded | None = None
    """The running game."""
    save: Save | None = None
    """The files after a call to `save`."""
    decoded: Encoded | None = None
    """The result of the adapter's `decode` for those files."""
    is_new_build: bool = False


class LoadResult(Struct, frozen=True, omit_defaults=True):
    """One launch of a build on a save."""

    states: dict[str, CapturedState] = {}
    """By checkpoint."""
    failure: Failure | None = None
    """In any step before continued play."""
    continued_play_failure: Failure | None = None
    errors: tuple[Failure, ...] = ()
    """Uncaught errors that did not end the launch."""
    files_after_load: Save | None = None
    """The files before the first call to `save`, if the load changed them."""
    overwrites_save: bool = False
    """True if the load destroyed content of the save."""
    read_clock: bool = False

    @property
    def loaded(self) -> CapturedState | None:
        return self.states.get(LOAD)

    @property
    def resumed(self) -> CapturedState | None:
        """The state after the first resume, or after the load if the adapter has no `resume`."""
        return self.states.get(RESUME) or (None if self.failure else self.loaded)


class ScenarioResult(Struct, frozen=True, omit_defaults=True):
    """A scenario that was played and saved, or a save from another source."""

    states: dict[str, CapturedState] = {}
    """By checkpoint, for a game that was never loaded. `LOAD` is the state that the save holds."""
    failure: Failure | None = None
    """Why there is no save."""
    stray: tuple[str, ...] = ()
    """Files that it wrote in the tree, outside the `saves` directories."""
    needs_stray: bool = False
    """True if the load gives another result when those files exist."""
    script: Script | None = None
    can_continue: bool = False
    """True if the scenario can be played again on a loaded game."""

    @property
    def played(self) -> CapturedState | None:
        return self.states.get(LOAD)

    @property
    def save(self) -> Save | None:
        return self.played.save if self.played else None


class SaveRuns(Struct, frozen=True, omit_defaults=True):
    """All launches of one build on one save."""

    main: LoadResult
    reload: LoadResult | None = None
    """A load of what `main` saved after its first resume."""
    second_load: LoadResult | None = None
    """A load of `main.files_after_load`."""
    after_other_save: LoadResult | None = None
    """A load in a process that has loaded another save before."""
    absences: dict[str, LoadResult] = {}
    """By the name of the absence. Empty if the game never read the clock."""

    @property
    def resave(self) -> Save | None:
        """What the build saved after its first resume."""
        return self.main.resumed.save if self.main.resumed else None

    def list_launches(self) -> Iterator[tuple[str, LoadResult]]:
        """Yield each launch with its name for messages."""
        named = {
            "load": self.main,
            "reload": self.reload,
            "second load": self.second_load,
            "load after another save": self.after_other_save,
        }
        yield from ((name, result) for name, result in named.items() if result)
        yield from ((f"load after {absence} away", result) for absence, result in self.absences.items())


class FreshRun(Struct, frozen=True, omit_defaults=True):
    """A scenario that the new build played from the start."""

    save_key: SaveKey
    play: ScenarioResult
    runs: SaveRuns | None = None
    seeded_plays: tuple[ScenarioResult, ...] = ()
    """The same scenario under other seeds."""
    repeated_play: ScenarioResult | None = None
    """The same scenario under the same seed, in a new process."""


class Chain(Struct, frozen=True):
    """A save that reaches the new build by way of later releases."""

    via: tuple[str, ...]
    arrival: LoadResult | None = None
    refusals: dict[str, Failure] = {}
    """The releases that could not load and save it. The next release got the files that they left."""


class Rollback(Struct, frozen=True):
    """A save of the new build, opened by an old build and then by the new one again."""

    save_key: SaveKey
    origin: Literal["new", "migrated", "open tab"]
    before: LoadResult
    old: LoadResult
    after: LoadResult


class SaveCase(Struct, frozen=True, omit_defaults=True):
    """One old save with its runs in both builds."""

    save_key: SaveKey
    play: ScenarioResult
    control: SaveRuns | None = None
    fresh_key: SaveKey | None = None
    migrated: SaveRuns | None = None
    """None if the run was narrowed to other saves."""
    chains: tuple[Chain, ...] = ()
    in_latest_release: LoadResult | None = None
    """The load of this save by the latest release, if that is a later one."""
    seeded_controls: tuple[SaveRuns, ...] = ()
    """The control under other seeds."""
    repeated_control: SaveRuns | None = None
    """The control under the same seed, in a new process."""
    caught_exceptions: tuple[Failure, ...] = ()
    """What the new build raised and caught while it loaded this save. Collected only for a save that was reset."""
    adapter: Literal["own", "lent"] | None = "own"
    """Which adapter can load it in its own build. None for a save that has only a frozen control."""
    borrowed: bool = False
    """True if the new build's adapter played it."""
    scripted: bool = True
    """True if a scenario made it. Any other save, such as a player's, needs no fresh run."""
    snapshot: str | None = None
    """The directory of its snapshot."""
    frozen_decoded: Encoded | None = None
    """The result of `decode` for this save, from its snapshot."""
    frozen_load_failure: Failure | None = None
    """How its release fails to load this frozen save today."""
    outlasts_resave: bool = False
    """True if the new build's `save` removed only logs, and the old build loads the same game without them."""
    missed_release: str | None = None
    """The latest release, if that cannot run and its snapshot has not seen this save."""


class EnvironmentVariant(Struct, frozen=True):
    """A scenario that both builds played with another time zone, language, encoding or date."""

    description: str
    case: SaveCase
    fresh_run: FreshRun


class BuildMetadata(Struct, frozen=True):
    """What is known of a build apart from its saves."""

    name: str
    functions: tuple[str, ...] = ()
    catalog: Catalog | None = None
    initial_states: dict[str, CapturedState] = {}
    """A new game, by route."""
    failure: Failure | None = None
    adapter_files: tuple[str, ...] = ()
    tables: Encoded | None = None
    """The collections of names in its code, once it has started."""
    loaded_tables: Encoded | None = None
    """The same, once it has loaded a save."""
    version_field: str | None = None
    impure_save_routes: tuple[str, ...] = ()
    """The routes on which an extra call to `save` may change what follows. All builds get the new build's."""
    opaque_routes: tuple[str, ...] = ()
    """The routes on which the new build writes a file that cannot be decoded. All builds get the new build's."""

    @property
    def scenarios(self) -> list[str]:
        return [name.removeprefix("scenario_") for name in self.functions if name.startswith("scenario_")]

    @property
    def routes(self) -> list[str]:
        kinds = [name.removeprefix("save_") for name in self.functions if name.startswith("save_")]
        main = [MAIN_ROUTE] if {"save", "load"} <= set(self.functions) else []
        return main + [kind for kind in kinds if f"load_{kind}" in self.functions]

    def has(self, verb: str, route: str) -> bool:
        return function_for(verb, route) in self.functions


EditKind = Literal["removed ID", "listed ID", "flag", "counter", "name", "extreme"]


class EditItem(Struct, frozen=True):
    path: tuple[str | int, ...]
    """Of a field in the saved data. For an ID, of the collection or the text field that receives it."""
    value: str | int | float | bool


class Edit(Struct, frozen=True):
    """A change to a save's data, which makes a save that no scenario played."""

    kind: EditKind
    items: tuple[EditItem, ...]
    cleared_path: tuple[str | int, ...] | None = None
    """A collection that is emptied first."""
    machine: PlayerMachine = USUAL_MACHINE


class GeneratedSaveResult(Struct, frozen=True):
    """An edited save that the old build loaded and saved, and the new build's load of the result."""

    save_key: SaveKey
    """Of the save that was edited."""
    edit: Edit
    control: LoadResult | None = None
    """None if the save cannot be written."""
    migrated: LoadResult | None = None
    """None if the old build refuses the save."""
    expected: Observation | None = None
    """The result of `expect` for the control."""
    baseline: GeneratedSaveResult | None = None
    """The same without the items, or with ASCII names in their place."""
    own: LoadResult | None = None
    """The new build's load of one of its own saves with that edit. It is run only if an item seems to be lost."""


class Release(Struct, frozen=True):
    """An old build and its saves."""

    metadata: BuildMetadata
    cases: tuple[SaveCase, ...] = ()
    borrowed: bool = False
    """True if it has no adapter of its own."""
    other_adapter: bool = False
    """True if its adapter differs from the new build's."""
    still_observed: tuple[tuple[str, str], ...] = ()
    """If so, each section and name that the new build's adapter observes in this build."""
    half_routes: tuple[str, ...] = ()
    """New routes that it cannot save by, though it has their loader."""
    skip: str | None = None
    lacks: tuple[str, ...] = ()
    """The scenarios and routes that the config says it cannot play."""
    expected: dict[str, Observation] = {}
    """The result of `expect`, by the ID of its argument."""
    expect_failures: dict[str, Failure] = {}
    """By `scenario/route`."""
    rollbacks: tuple[Rollback, ...] = ()
    upgrades: dict[str, Save] = {}
    """From its snapshot: what it made of earlier saves, by `route/ID`."""
    later: tuple[str, ...] = ()
    """The releases that its players could upgrade through."""
    released: bool = True
    """False for a commit that no player is known to have had, such as the merge base."""
    role: str = ""
    """Its relation to the new build, if its name does not say."""
    unsupported: bool = False
    """True if it is older than `oldest`, so that its saves must be refused."""
    unfetched: bool = False
    """True if the clone lacks its commit, or some of its files."""
    frozen: str | None = None
    """Why it cannot run, if all that is known of it comes from snapshots."""
    variants: tuple[EnvironmentVariant, ...] = ()
    generated_saves: tuple[GeneratedSaveResult, ...] = ()
    removed_strings: tuple[str, ...] = ()
    """The strings in its saves that occur in its source, and not in the new build's."""

    @property
    def name(self) -> str:
        return self.metadata.name


class RunResults(Struct, frozen=True):
    new: BuildMetadata
    fresh_runs: tuple[FreshRun, ...] = ()
    releases: tuple[Release, ...] = ()
    gaps: tuple[str, ...] = ()
    """Why releases may be missing."""
    notes: tuple[str, ...] = ()
    """Which releases were left out with good reason."""
    unreadable: tuple[Unreadable, ...] = ()
    """Snapshots that could not be used."""
    violations: tuple[Violation, ...] = ()
    """What checks found in other inputs than states, such as the game's schemas."""
    unread_fields: tuple[str, ...] = ()
    """The keys that old saves lack and that the new build's source names just once, to define them."""

    @property
    def cases(self) -> list[SaveCase]:
        return [case for release in self.releases for case in release.cases]

    @property
    def latest_release(self) -> Release | None:
        """The last supported release that runs, or else the last old build that does."""
        builds = [each for each in self.runnable_releases if not each.unsupported]
        releases = [each for each in builds if each.released] or builds
        return releases[-1] if releases else None

    @property
    def runnable_releases(self) -> list[Release]:
        """Without those that are skipped, that do not start, or of which only snapshots are left."""
        return [each for each in self.releases if not (each.skip or each.frozen or each.metadata.failure)]
