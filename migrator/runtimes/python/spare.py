"""A process that starts, and imports a game's libraries, while the launch before its own plays."""

from migrator.runtimes.python.fork_server import ForkServer


class Spare:
    def __init__(self, server: ForkServer, libraries: list[str], clock: float) -> None:
        self.server, server.libraries = server, libraries
        server.send({"do": "import_ahead", "libraries": libraries, "standard": [], "clock": clock})

    def fits(self, made_for: object, libraries: list[str]) -> bool:
        server = self.server
        return server.channel.alive and server.made_for == made_for and server.libraries in ([], libraries)

    def is_clean(self, timeout: float) -> bool:
        """Waits for the libraries. False if they might have come out otherwise in the launch itself."""
        return self.server.channel.receive("start", timeout).value == b"true"
