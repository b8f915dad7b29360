"""A worker slot: a workspace with its hosts, where one thread takes games through their steps."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from migrator.execution.results import Outcome, ResultCache
from migrator.execution.shapes import shape_problem
from migrator.execution.steps import Step, purpose, rolled, seed_for
from migrator.model import limits, wire
from migrator.model.activities import Activities
from migrator.model.build import Build
from migrator.model.call import MAX_CAUGHT_EXCEPTIONS, Call, Failure, Reply
from migrator.model.machine import PlayerMachine
from migrator.model.observation import RUNNING_GAME, Catalog, Encoded, Observation, view_of
from migrator.model.results import DEFAULT_SEED, Seed
from migrator.model.save import SEED, Save
from migrator.runtimes.inputs import Inputs
from migrator.runtimes.protocol import Context, Game, Host, Runtime, Start
from migrator.runtimes.reads import Recorder
from migrator.runtimes.workspace import SaveTooLarge, Workspace


class Launch:
    """One start of a game. Steps can be given a few at a time, until one fails."""

    def __init__(
        self,
        game: Game,
        workspace: Workspace,
        results: ResultCache,
        clock: float,
        machine: PlayerMachine,
        activities: Activities,
    ) -> None:
        self._game, self._workspace, self._results, self._clock = game, workspace, results, clock
        self._machine, self._activities = machine, activities
        self.outcome = Outcome()
        if self._note(game.started):
            self.outcome.functions = tuple(wire.decode(game.started.value))

    def take(self, steps: Sequence[Step]) -> Outcome:
        for is_call, group in itertools.groupby(steps, lambda step: step.call is not None):
            if self.outcome.failure or self.outcome.cut_short:
                break
            try:
                with self._activities.doing(f"{self._workspace.revision} is {purpose(steps)}"):
                    (self._call if is_call else self._handle_files)(list(group))
            except SaveTooLarge as error:
                self.outcome.failure = Failure("limit", str(error), "save")
        if self.outcome.failure and "left" not in self.outcome.saves:
            with contextlib.suppress(SaveTooLarge):
                self._capture("left")
        return self.outcome

    def _call(self, steps: list[Step]) -> None:
        replies = self._game.call([step.call for step in steps if step.call])
        # Every reply is read, even past a wrong shape, so that none is left in the pipe.
        for step, reply in zip(steps, replies, strict=False):
            assert step.call
            if self.outcome.failure or self.outcome.cut_short:
                continue
            if step.optional:
                self._clock += reply.advanced
                self._add_caught_exceptions(reply)
                self.outcome.cut_short = reply.failure
                if not reply.failure:
                    self._keep(step, reply.value)
            elif self._note(reply, _may_depend_on_absence(step.call)) and (problem := self._keep(step, reply.value)):
                self.outcome.failure = Failure("shape", problem, step.call.name)

    def _note(self, reply: Reply, counts_clock: bool = True) -> bool:
        self._clock += reply.advanced
        self.outcome.read_clock |= reply.read_clock and counts_clock
        self.outcome.read_date |= reply.read_date and counts_clock
        self.outcome.errors += reply.errors
        self._add_caught_exceptions(reply)
        self.outcome.failure = reply.failure
        return reply.failure is None

    def _add_caught_exceptions(self, reply: Reply) -> None:
        """Append the exceptions of `reply` to the outcome. One that recurs in a later step keeps its first `step`."""
        for exception in reply.caught_exceptions:
            known = self.outcome.caught_exceptions
            if all((each.message, each.traceback) != (exception.message, exception.traceback) for each in known):
                self.outcome.caught_exceptions = (*known, exception)[-MAX_CAUGHT_EXCEPTIONS:]

    def _keep(self, step: Step, text: bytes) -> str | None:
        if step.gives == "nothing":
            return None
        kind: Any = {"observation": Observation, "catalog": Catalog}.get(step.gives, Encoded)
        thing = self._results.known(kind, text)
        if thing is None:
            try:
                value = wire.decode(text)
            except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
                return f"it is not in the workers' encoding ({error})."
            if kind is not Encoded and (problem := shape_problem(step.gives, value, self._results.store)):
                return problem
            thing = kind.of(text)
            if kind is Observation and b'"enum"' not in text:
                thing.view = view_of(value)
            thing = self._results.share(thing)
        if kind is Catalog:
            self.outcome.catalog = thing
        else:
            (self.outcome.observations if kind is Observation else self.outcome.values)[step.label] = thing
        if step.gives == "game":
            self._stand_in(step.label, b'{"state":{"%s":%s}}' % (RUNNING_GAME.encode(), text))
        return None

    def _stand_in(self, label: str, text: bytes) -> None:
        known = self._results.known(Observation, text)
        self.outcome.observations[label] = known or self._results.share(Observation.of(text))

    def _handle_files(self, steps: list[Step]) -> None:
        for step in steps:
            if step.gives == "swap":
                self._workspace.restore(self._results.thing(Save, step.label))
                self._game.swap_storage()
            elif step.gives == "empty":
                self._stand_in(step.label, b"{}")
            else:
                self._capture(step.label)

    def _capture(self, label: str) -> None:
        self._game.flush()
        save = self._workspace.capture(self._clock)
        if self._machine != save.machine:
            save = Save(save.files, save.clock, self._machine)
        self.outcome.saves[label] = self._results.share(save)


def _may_depend_on_absence(call: Call) -> bool:
    """Return False for the calls that read the clock only to stamp a save, or that no absence is tried with."""
    return not (call.name.startswith("save") or call.plays_on)


class Slot:
    inputs: Inputs
    """All that the last launch may have depended on."""
    _recorder: Recorder

    def __init__(self, context: Context, results: ResultCache, runtime_of: Callable[[Build], Runtime]) -> None:
        self._context, self._results, self._runtime_of = context, results, runtime_of
        self._workspace: Workspace | None = None
        self._hosts: dict[str, Host] = {}
        self.holding: str | None = None
        """The ID of the build that is ready in the workspace."""

    @contextlib.contextmanager
    def start(
        self,
        build: Build,
        save: Save,
        away: float = 0,
        moment: str = "load",
        dice: Seed = DEFAULT_SEED,
        trace_exceptions: bool = False,
    ) -> Iterator[Launch]:
        """Starts the build on the save. `moment` seeds what the game draws as it starts. May raise `Unavailable`."""
        workspace, activities = self._workspace or self._open(), self._context.activities
        if build.runtime not in self._hosts:
            self._hosts[build.runtime] = self._runtime_of(build).create_host(workspace)
        host = self._hosts[build.runtime]
        if self.holding != build.id:
            self.holding = None
            with activities.doing(f"checking out {build.name}"):
                workspace.hold(build)
            with activities.doing(f"preparing {build.name}"):
                host.prepare(build)
        # Until the tree is known to be whole again, it holds no build.
        self.holding = None
        workspace.restore(save)
        seeds = rolled(SEED, dice.play), rolled(seed_for(moment), dice.later or dice.play)
        with activities.doing(f"starting {build.name}"):
            game = host.start(Start(save.clock + away, *seeds, save.machine, trace_exceptions))
        try:
            launch = Launch(game, workspace, self._results, save.clock + away, save.machine, activities)
            yield launch
        finally:
            game.stop()
        stray, whole = workspace.checkout.tidy(limits.SAVE_BYTES)
        if stray:
            files = {f"tree/{path}": workspace.generalize(content) for path, content in stray.items()}
            launch.outcome.stray = self._results.share(Save(files))
        self.holding = build.id if whole else None
        self.inputs = self._recorder.inputs(build, workspace.reads, workspace.checkout.is_generated or not whole)

    def renew(self, results: ResultCache) -> None:
        """For another run, which prepares each build again."""
        self._results, self.holding = results, None

    def stamp_reads(self) -> bool:
        """After a run. False if its processes may rest on something that could not be seen."""
        if self._workspace is None:
            return True
        self._recorder.stamp_pending(reads := self._workspace.reads)
        return reads.is_watched and reads.is_local

    def _open(self) -> Workspace:
        context = self._context
        self._workspace = Workspace(context.supervisor)
        self._recorder = Recorder(self._workspace.tree, context.cache, context.supervisor.mark, context.stamps)
        return self._workspace

    def close(self) -> None:
        for host in self._hosts.values():
            host.close()
        if self._workspace:
            self._workspace.close()


def unavailable(error: Exception) -> Outcome:
    return Outcome(failure=Failure("unavailable", str(error), "start"))
