"""Keeps a worker that forks itself for each launch, so that its engine starts once for a build."""

from migrator.model.machine import PlayerMachine
from migrator.runtimes import cleanup
from migrator.runtimes.channel import Channel
from migrator.runtimes.workspace import Workspace

STOP_SECONDS = 5


class KeptWorker:
    """On `stop`, the fork ends and its parent answers `ended`. That parent then takes the next `start`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: tuple[Channel, PlayerMachine] | None = None

    def take(self, machine: PlayerMachine) -> Channel | None:
        if self._waiting and self._waiting[0].alive and self._waiting[1] == machine:
            (channel, _), self._waiting = self._waiting, None
            return channel
        self.close()
        return None

    def end_launch(self, channel: Channel, machine: PlayerMachine, may_fork: bool) -> None:
        self._waiting = channel, machine
        if may_fork and channel.alive and not channel.game_ended:
            channel.ask({"do": "stop"}, "stop", STOP_SECONDS)
        if may_fork and channel.game_ended and not channel.spawned:
            channel.game_ended = False
        else:
            self.close()

    def close(self) -> None:
        if self._waiting:
            (channel, _), self._waiting = self._waiting, None
            channel.close()
            cleanup.kill_marked(self._workspace.root.name)
