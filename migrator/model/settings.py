"""The configuration, as typed data. `schemas/config.schema.json` describes the file."""

from typing import Literal

from msgspec import Struct

RuntimeName = Literal["python", "node", "browser", "command"]


class Browser(Struct, frozen=True):
    page: str = "index.html"
    ready: str = "true"
    executable: str | None = None
    server: str | None = None
    urls: dict[str, str] = {}
    before: tuple[str, ...] = ()
    root: str = "."
    packages: tuple[str, ...] = ()
    entry: str | None = None


class Settings(Struct, frozen=True):
    """How to run one revision."""

    adapter: str | None = None
    helpers: tuple[str, ...] = ()
    runtime: RuntimeName | None = None
    saves: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    env: dict[str, str] = {}
    ports: tuple[int | str, ...] = ()
    setup: str | None = None
    skip: str | None = None
    lacks: tuple[str, ...] = ()
    python: str | None = None
    path: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    skip_requirements: tuple[str, ...] = ()
    browser: Browser | None = None
    command: tuple[str, ...] = ()
    schema: str | None = None
    schema_files: tuple[str, ...] = ()
    version_field: str | None = None

    def is_in_saves(self, path: str) -> bool:
        """Of a path in the game's folder."""
        return any(f"{path}/".startswith(f"{folder}/") for folder in self.saves)


class Acceptance(Struct, frozen=True):
    rule: str
    subject: str
    reason: str
    releases: tuple[str, ...] = ()
    amount: int | float | None = None
    seen: tuple[str, ...] = ()


class Policy(Struct, frozen=True):
    """What the game's developers have declared about their changes."""

    renames: dict[str, dict[str, tuple[str | int, ...]]] = {}
    accept: tuple[Acceptance, ...] = ()
    ignore: dict[str, str] = {}
    """Paths in the save or the running game, each with the reason why it is neither compared nor edited."""
