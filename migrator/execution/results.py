"""What each launch of a game gave, remembered for this run and in the cache."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from migrator.cache import Store
from migrator.execution.input_cache import InputCache
from migrator.execution.steps import Step
from migrator.model.build import Build
from migrator.model.call import Failure
from migrator.model.digest import digest
from migrator.model.observation import Catalog, Encoded, Observation
from migrator.model.results import Seed
from migrator.model.save import Save
from migrator.runtimes.inputs import Inputs, Stamps


class Outcome(Struct, omit_defaults=True):
    functions: tuple[str, ...] = ()
    observations: dict[str, Observation] = {}
    catalog: Catalog | None = None
    values: dict[str, Encoded] = {}
    saves: dict[str, Save] = {}
    """What each capture took. After a failure, `left` is what was in the workspace."""
    stray: Save | None = None
    failure: Failure | None = None
    cut_short: Failure | None = None
    """How an optional step failed."""
    errors: tuple[Failure, ...] = ()
    caught_exceptions: tuple[Failure, ...] = ()
    """With `trace_exceptions`: the last distinct exceptions that the game threw and caught, in order."""
    read_clock: bool = False
    """Whether the start, a load or a resume looked at the time."""
    read_date: bool = False


class Launched(NamedTuple):
    steps: Sequence[Step]
    save: Save
    away: float
    moment: str
    dice: Seed
    repeat: int
    outcome: Outcome
    trace_exceptions: bool


class Forgotten(Exception):
    """Part of an outcome has been pruned or damaged."""


class ResultCache:
    """Equal saves and observations are one object here, and one entry in the store."""

    def __init__(self, store: Store, stamps: Stamps) -> None:
        self.store, self.inputs = store, InputCache(store, stamps)
        self._outcomes: dict[tuple[str, str], Outcome] = {}
        self._things: dict[tuple[type, str], Any] = {}
        self.encode = msgspec.msgpack.Encoder(enc_hook=lambda thing: thing.id).encode
        self.decode = msgspec.msgpack.Decoder(Outcome, dec_hook=self.thing).decode
        self.launched: dict[str, Launched] = {}
        """Of the new build, in the order in which they were first asked for."""
        self.complete = True
        """False once an outcome could not be cached, other than for the reason below."""
        self.knows_inputs = True
        """False once the new build has used what cannot be seen."""

    def recall(self, key: str, build: Build) -> Outcome | None:
        if (key, build.id) not in self._outcomes and (entry := self.inputs.get(key, build)):
            try:
                self._outcomes[key, build.id] = self.decode(entry)
            except Forgotten:
                return None
        return self._outcomes.get((key, build.id))

    def keep(self, key: str, build: Build, outcome: Outcome, inputs: Inputs) -> None:
        self._outcomes[key, build.id] = outcome
        failure = outcome.failure or outcome.cut_short
        self.inputs.use(inputs, build)
        # An old build's saves were written in the past, so they stand whatever has changed unseen since.
        if (failure and not failure.repeatable) or (outcome.failure and not (inputs.is_complete or build.is_new)):
            self.complete = False
        elif build.is_new and not inputs.is_complete:
            self.knows_inputs = False
        else:
            self.inputs.put(key, self.encode(outcome), inputs)

    def known[Kept: Encoded](self, kind: type[Kept], text: bytes) -> Kept | None:
        found: Kept | None = self._things.get((kind, digest(text)))
        return found

    def share(self, thing: Any) -> Any:
        shared = self._things.setdefault((type(thing), thing.id), thing)
        if shared is thing:
            self.store.put(thing.id, thing.pack())
        return shared

    def thing(self, kind: type, name: str) -> Any:
        if (kind, name) not in self._things:
            packed = self.store.get(name)
            if packed is None:
                raise Forgotten
            self._things.setdefault((kind, name), Save.unpack(packed) if kind is Save else kind(packed, name))
        return self._things[kind, name]
