"""The Node processes of one workspace that are started alike: one that waits for a launch, and a spare."""

from functools import partial

from migrator.runtimes.channel import Channel
from migrator.runtimes.node.starting import StartingWorker
from migrator.runtimes.protocol import Context
from migrator.runtimes.workspace import Workspace

REALMS_PER_PROCESS = 200
"""Node does not free all of a realm that has run modules."""
HEAD_START = 20
"""About as many launches as a process takes to start."""


class Workers:
    def __init__(self, workspace: Workspace, context: Context, env: dict[str, str], for_realms: bool) -> None:
        self._start = partial(StartingWorker, workspace, context, env, for_realms)
        self._for_realms = for_realms
        self._idle: Channel | None = None
        self._spare: StartingWorker | None = None
        self._launches = 0

    def take(self) -> Channel:
        if self._idle and self._idle.alive:
            channel, self._idle = self._idle, None
            return channel
        self._retire()
        worker, self._spare = self._spare, None
        if worker and worker.process.poll() is not None:
            worker.cancel()
            worker = None
        return (worker or self._start()).connect()

    def take_for_launch(self) -> Channel:
        channel = self.take()
        self._launches += 1
        if self._spare is None and (not self._for_realms or self._launches > REALMS_PER_PROCESS - HEAD_START):
            self._spare = self._start()
        return channel

    def take_back(self, channel: Channel, reusable: bool) -> None:
        self._idle = channel
        if not reusable or self._launches >= REALMS_PER_PROCESS:
            self._retire()

    def close(self) -> None:
        self._retire()
        if self._spare:
            self._spare.cancel()
            self._spare = None

    def _retire(self) -> None:
        if self._idle:
            self._idle.close()
        self._idle, self._launches = None, 0
