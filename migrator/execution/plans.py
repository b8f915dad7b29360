"""The order of steps in each kind of launch. It is written here once, for every runtime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from migrator.decoding.cached import data_of
from migrator.execution import steps
from migrator.execution.outcomes import AFTER_LOAD, OutcomeReader, is_continued, is_wholly_decoded
from migrator.execution.results import Outcome
from migrator.execution.scheduler import BuildRunner
from migrator.execution.steps import Step
from migrator.model import wire
from migrator.model.call import Call, Failure
from migrator.model.observation import Encoded, Observation
from migrator.model.results import (
    CONTINUED_PLAY,
    DEFAULT_SEED,
    LOAD,
    RESUME,
    SECOND_RESUME,
    BuildMetadata,
    CapturedState,
    LoadResult,
    SaveRuns,
    ScenarioResult,
    Script,
    Seed,
)
from migrator.model.save import NO_SAVE, Save
from migrator.model.save_key import MAIN_ROUTE

DAY = 86400
NEXT_DAY = {"1d": float(DAY)}

type StepsByCheckpoint = dict[str, list[Step]]
"""The steps that lead to each checkpoint."""


def survey_build(runner: BuildRunner) -> BuildMetadata:
    outcome = runner.launch([steps.tables()] if runner.can_inspect else [], moment="play")
    functions, tables = outcome.functions, outcome.values.get("tables")
    if "catalog" in functions:
        outcome = runner.launch([steps.catalog()], moment="play")
    build = runner.build
    metadata = BuildMetadata(build.name, functions, outcome.catalog, failure=outcome.failure, tables=tables)
    return replace(metadata, version_field=build.settings.version_field)


def create_script(scenario: str) -> Script:
    call = steps.scenario(scenario).call
    assert call
    return Script((call,))


def get_continuation(play: ScenarioResult) -> Call | None:
    """Return the call that plays the scenario of `play` again on a loaded game, if it can be."""
    return play.script.calls[0] if play.script and play.can_continue else None


@dataclass(frozen=True)
class Plans:
    """The launches of one build, on one route."""

    runner: BuildRunner
    metadata: BuildMetadata
    route: str
    absences: dict[str, float] = field(default_factory=dict)
    seed: Seed = DEFAULT_SEED

    def play(self, script: Script, goes_on: bool = True) -> ScenarioResult:
        """Play and save. If it `goes_on`, the game that was never loaded also takes the steps that follow a load."""
        is_scenario = len(script.calls) == 1 and script.calls[0].name.startswith("scenario_")
        continuation = script.calls[0] if goes_on and is_scenario and self.route == MAIN_ROUTE else None
        later = self._list_later_steps(continuation) if goes_on else {}
        played = self._apply_seed(self._build_plan({LOAD: [Step(call) for call in script.calls]}, True), self.seed.play)
        plan = [*played, *self._apply_seed(self._build_plan(later, True))]
        start = Save({}, script.clock, script.machine)
        outcome = self.runner.launch(plan, start, moment="play", dice=Seed(self.seed.play))
        states = self._reader.read_states(outcome, [LOAD, *later])
        if LOAD not in states:
            partial = {LOAD: self._reader.read_state(outcome, LOAD)} if LOAD in outcome.observations else {}
            return ScenarioResult(partial, outcome.failure, script=script)
        # A failure after the save is left to the launches that load it.
        can_continue = bool(continuation) and (outcome.failure is not None or _has_continued(outcome, states))
        if not can_continue:
            states.pop(CONTINUED_PLAY, None)
        result, save = ScenarioResult(states, script=script, can_continue=can_continue), outcome.saves[LOAD]
        if outcome.stray:
            stray = tuple(name.removeprefix("tree/") for name in outcome.stray.files)
            return replace(result, stray=stray, needs_stray=self._needs_files(outcome.stray, save))
        return result

    def run_main(self, save: Save, continuation: Call | None = None) -> LoadResult:
        """Load, resume, resume again and play on, with a save after each step."""
        return self._load({LOAD: [steps.load(self.route)], **self._list_later_steps(continuation)}, save)

    def run_save(self, save: Save, continuation: Call | None = None, with_absences: bool = True) -> SaveRuns:
        """Make the main launch, and one for each absence if the game reads the clock."""
        main = self.run_main(save, continuation)
        absences = {}
        if with_absences and main.read_clock and not main.failure:
            for name, seconds in (self.absences | ({} if DAY in self.absences.values() else NEXT_DAY)).items():
                absences[name] = self._load_after_absence(save, seconds, main, continuation)
        return SaveRuns(main, absences=absences)

    def add_reloads(self, runs: SaveRuns) -> SaveRuns:
        """Return `runs` with a load of what the game saved, and one of what its load left."""
        if runs.main.failure:
            return runs
        reload = second_load = None
        if runs.resave:
            plan = {LOAD: [steps.load(self.route, "reload")], **self._list_resume(RESUME, SECOND_RESUME)}
            reload = self._load(plan, runs.resave, "reload")
        if runs.main.files_after_load:
            second_load = self._load({LOAD: [steps.load(self.route)]}, runs.main.files_after_load)
        return replace(runs, reload=reload, second_load=second_load)

    def load_and_resume(self, save: Save) -> LoadResult:
        return self._load({LOAD: [steps.load(self.route)], **self._list_resume(RESUME, RESUME)}, save)

    def load_edited(self, save: Save) -> LoadResult:
        """Load, save and resume. Only the state after the load is captured, and without the running game."""
        look = self.look(LOAD) if "observe" in self.metadata.functions else []
        plan = [steps.load(self.route), *look, steps.save(self.route), steps.capture(LOAD)]
        outcome = self._launch([*plan, *self._list_resume(RESUME, RESUME).get(RESUME, [])], save)
        return LoadResult(self._reader.read_states(outcome, [LOAD]), outcome.failure, errors=outcome.errors)

    def load_after_other(self, save: Save, other: Save) -> LoadResult:
        load = steps.load(self.route)
        plan = self._build_plan({LOAD: [load, steps.swap(self.runner.share(save).id), load]}, True)
        outcome = self._launch(plan, Save(other.files, save.clock, save.machine))
        return LoadResult(self._reader.read_states(outcome, [LOAD]), outcome.failure)

    def is_save_pure(self, save: Save, continuation: Call | None) -> bool:
        """Return True if the call to `save` between the load and the resume changes nothing that follows."""
        if "resume" not in self.metadata.functions:
            return True
        with_save = self.run_main(save, continuation).resumed
        without_save = self._load({RESUME: [steps.load(self.route), steps.resume()]}, save).resumed
        return _summarize_state(with_save) == _summarize_state(without_save)

    def find_initial_state(self, sample: ScenarioResult | None = None) -> CapturedState | None:
        """Return a game with no progress. `sample` is a save of this build."""
        return next(self._list_initial_states(sample), None)

    def read_loaded_tables(self, save: Save) -> Encoded | None:
        plan = [steps.load(self.route), steps.tables()]
        return self._launch(plan, save).values.get("tables") if self.runner.can_inspect else None

    def trace_load(self, save: Save) -> tuple[Failure, ...]:
        """Return the exceptions that the game raises and catches while it starts and loads `save`."""
        return self.runner.launch([steps.load(self.route)], save, trace_exceptions=True).caught_exceptions

    def load_and_save(self, save: Save) -> tuple[Save, Failure | None]:
        """Return the files after a load and a save. If that fails, they are whatever is on the disk."""
        outcome = self._launch([steps.load(self.route), steps.save(self.route), steps.capture("left")], save)
        return outcome.saves.get("left", save), outcome.failure

    def roll_back(self, save: Save) -> tuple[LoadResult, Save]:
        """Load a save that the build may be unable to read. Also return the files that it leaves before a resume."""
        checkpoints = {LOAD: [steps.load(self.route)], **self._list_resume(RESUME, RESUME)}
        outcome = self._launch(self._build_load_plan(checkpoints, save), save)
        left = outcome.saves.get(LOAD) or outcome.saves.get("left", save)
        return self._reader.read_load(outcome, save, list(checkpoints)), left

    def save_over(self, own: Save, newer: Save) -> tuple[LoadResult, Save]:
        """A tab that stayed open on its `own` save, and saves after another tab has written the `newer` one."""
        plan = [steps.load(self.route), steps.swap(newer.id), steps.save(self.route), steps.capture("left")]
        outcome = self._launch(plan, own)
        return LoadResult(failure=outcome.failure, errors=outcome.errors), outcome.saves.get("left", newer)

    def expect(self, observations: Sequence[Observation], revision: str) -> Outcome:
        """`expect` gets each ID set as counts. The outcome's labels are the observations' IDs."""
        views = {
            seen.id: {"ids": seen.view.ids, "balances": seen.view.balances, "state": seen.view.state}
            for seen in observations
        }
        return self.runner.launch([steps.expect(name, wire.encode(value), revision) for name, value in views.items()])

    def look(self, label: str, inspects: bool = False) -> list[Step]:
        return steps.look(label, self.metadata.functions, self.runner.can_inspect, inspects)

    @property
    def _reader(self) -> OutcomeReader:
        return OutcomeReader(self.runner, self.metadata, self.route)

    def _load(self, checkpoints: StepsByCheckpoint, save: Save, moment: str = "load", away: float = 0) -> LoadResult:
        """If a call to `save` may change what follows it, the state after the load takes a launch of its own."""
        if LOAD in checkpoints and RESUME in checkpoints and self.route in self.metadata.impure_save_routes:
            later = {name: plan for name, plan in checkpoints.items() if name != LOAD}
            rest = self._load(later | {RESUME: [*checkpoints[LOAD], *checkpoints[RESUME]]}, save, moment)
            if rest.failure and rest.failure.step.startswith(("start", "load")):
                return rest
            first = self._load({LOAD: checkpoints[LOAD]}, save, moment)
            return first if first.failure else replace(rest, states=first.states | rest.states)
        outcome = self._launch(self._build_load_plan(checkpoints, save), save, away, moment)
        return self._reader.read_load(outcome, save, list(checkpoints))

    def _load_after_absence(
        self, save: Save, seconds: float, main: LoadResult, continuation: Call | None
    ) -> LoadResult:
        """No save comes before the resume, as it would stamp the game with the new time."""
        is_same_day = (save.clock + seconds) // DAY == save.clock // DAY and not save.machine.zone
        if is_same_day and self.route not in self.metadata.impure_save_routes:
            checkpoints = {LOAD: [steps.load(self.route)], **self._list_later_steps(continuation)}
            if not self._launch(self._build_load_plan(checkpoints, save), save).read_clock:
                # The game reads only the date.
                return replace(main, states={name: main.states[name] for name in (LOAD, RESUME) if name in main.states})
        resume = self._list_resume(RESUME, RESUME).get(RESUME, [])
        return self._load({RESUME if resume else LOAD: [steps.load(self.route), *resume]}, save, away=seconds)

    def _build_load_plan(self, checkpoints: StepsByCheckpoint, save: Save) -> list[Step]:
        is_opaque = self.route in self.metadata.opaque_routes or self.route not in self.metadata.routes
        inspects = is_opaque or not (self.metadata.has("decode", self.route) or is_wholly_decoded(save))
        load, *rest = self._build_plan(checkpoints, inspects)
        return [load, steps.capture(AFTER_LOAD), *rest]

    def _build_plan(self, checkpoints: StepsByCheckpoint, inspects_all: bool) -> list[Step]:
        """Observe and save at each checkpoint. Beside a decoded save, the running game is read only after the load."""
        plan = []
        for name, leading_steps in checkpoints.items():
            plan += leading_steps
            if inspects_all or name == LOAD or "observe" in self.metadata.functions:
                plan += self.look(name, inspects_all or name == LOAD)
            if self.route in self.metadata.routes:
                plan += [steps.save(self.route), steps.capture(name)]
        return plan

    def _list_resume(self, checkpoint: str, moment: str) -> StepsByCheckpoint:
        return {checkpoint: [steps.resume(moment)]} if "resume" in self.metadata.functions else {}

    def _list_later_steps(self, continuation: Call | None) -> StepsByCheckpoint:
        later = self._list_resume(RESUME, RESUME) | self._list_resume(SECOND_RESUME, SECOND_RESUME)
        return later | ({CONTINUED_PLAY: [steps.play_on(continuation)]} if continuation else {})

    def _list_initial_states(self, sample: ScenarioResult | None) -> Iterator[CapturedState]:
        """From `new`. Else from a load of no save or of an emptied one, the game's class, or the state after import."""
        load = [steps.load(self.route)]
        attempts: list[tuple[list[Step], Save]] = [([steps.new()], NO_SAVE)]
        if "new" not in self.metadata.functions:
            attempts = [(load, NO_SAVE)]
            if sample and sample.save:
                attempts.append((load, Save(dict.fromkeys(sample.save.files, b"{}"))))
            if sample and sample.script and self.runner.can_inspect:
                attempts.append(([*(Step(call) for call in sample.script.calls), steps.construct()], NO_SAVE))
            if sample:
                attempts.append(([], NO_SAVE))
        for plan, save in attempts:
            saving = [replace(steps.save(self.route), optional=True), steps.capture(LOAD)]
            can_save = self.route in self.metadata.routes
            outcome = self.runner.launch([*plan, *self.look(LOAD, True), *(saving if can_save else [])], save)
            if LOAD not in outcome.observations:
                continue
            state = self._reader.read_state(outcome, LOAD)
            played = sample and sample.played
            # A class that only fronts the game's globals makes no new game.
            is_played = (
                len(plan) > 1 and played and (state.observation or state.game) == (played.observation or played.game)
            )
            # With no `observe` to fail on it, only saving shows that there is no game after the import.
            is_no_game = not plan and outcome.cut_short and "observe" not in self.metadata.functions
            is_null = state.save is not None and list(data_of(state.save).parts.values()) == [None]
            if not (is_played or is_no_game or is_null):
                yield state

    def _launch(self, plan: list[Step], save: Save, away: float = 0, moment: str = "load") -> Outcome:
        return self.runner.launch(self._apply_seed(plan), save, away, moment, self.seed)

    def _apply_seed(self, plan: list[Step], number: int | None = None) -> list[Step]:
        return [steps.with_dice(step, self.seed.later if number is None else number) for step in plan]

    def _needs_files(self, stray: Save, save: Save) -> bool:
        """Return True if the game loads `save` differently with the `stray` files beside it."""
        plan = [
            steps.load(self.route),
            *self.look(LOAD),
            *self._list_resume(RESUME, RESUME).get(RESUME, []),
            *self.look(RESUME),
        ]
        without, whole = (self._launch(plan, each) for each in (save, save.with_files({**save.files, **stray.files})))
        return not whole.failure and whole.observations != without.observations


def _has_continued(outcome: Outcome, states: dict[str, CapturedState]) -> bool:
    """A scenario in a game of globals never reads `ctx.game`.

    It has started afresh if it ends as its first play did.
    """
    if not is_continued(outcome):
        return False
    has_read_game = bool(outcome.values[steps.PLAY_ON].decode().get("read"))
    return has_read_game or _summarize_state(states[LOAD]) != _summarize_state(states[CONTINUED_PLAY])


def _summarize_state(state: CapturedState | None) -> object:
    return state and (state.observation, state.save and state.save.files)
