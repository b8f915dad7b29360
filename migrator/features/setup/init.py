"""`migrator init`: writes an adapter and a config to fill in. What is already there is never touched."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from migrator.config.reading import has_config, read_config
from migrator.features.setup import templates
from migrator.features.setup.detecting import detect
from migrator.files import write_file
from migrator.model.errors import UsageError
from migrator.model.settings import Settings
from migrator.pipeline.selection import DEFAULT_ADAPTERS, SCRIPTS

OWN_WORKER = 'Write a worker of your own, as "The protocol" in docs/runtimes.md describes, and name it in `command`.'
UNSUPPORTED = {
    "godot4": f"This is a Godot 4 project, which is not supported: the included worker is for Godot 3. {OWN_WORKER}",
    "csharp": "This looks like a C# game. Copy the worker, the adapter and the config from examples/csharp in "
    "migrator's repository, as docs/csharp.md describes.",
}


@dataclass(frozen=True)
class Scaffold:
    title: str
    adapter: str
    written: list[str]
    kept: list[str]
    to_add: str
    """Lines that a config which was kept needs for this kind of game."""
    in_git: bool
    is_page: bool


def init(folder: Path, runtime: str | None = None) -> Scaffold:
    config, detected = read_config(folder), detect(folder)
    settings = config.settings(lambda span: False)
    present = next((name for name in DEFAULT_ADAPTERS if (folder / name).exists()), None)
    chosen = settings.adapter or present
    fitting = [name for name, kind in templates.KINDS.items() if _fits(kind, chosen)]
    name = runtime or _declared(settings) or detected.kind
    if problem := UNSUPPORTED.get("godot4" if (name, detected.kind) == ("godot", "godot4") else name or ""):
        raise UsageError(f"{problem} Nothing was written.")
    if chosen and name not in fitting:
        if runtime or not fitting:
            raise UsageError(
                f"This game's adapter is {chosen}, which is not what `init` would write. It is left as it is."
            )
        name = fitting[0]
    if name is None:
        raise UsageError(
            f"No game was recognised in {folder}. Run this in the game's folder, "
            f"or give --runtime with one of: {', '.join(templates.KINDS)}."
        )
    kind = templates.KINDS[name]
    usual = kind.adapter.replace(".mjs", ".ts") if detected.is_bundled else kind.adapter
    adapter, config_text = chosen or usual, templates.config_text(kind, detected.page)
    files = {adapter: templates.adapter_text(kind, detected.package)}
    files |= {} if has_config(folder) else {config.file: config_text}
    written = [file for file in files if not os.path.lexists(folder / file)]
    for file in written:
        write_file(folder / file, files[file].encode())
    lacking = tomllib.loads(config_text).keys() - config.common.keys() if config.file not in written else set()
    lines = [line for line in config_text.splitlines() if line and not line.startswith("#")]
    to_add = "\n".join(line for line in lines if line.split()[0] in lacking or "browser" in lacking)
    kept = [file for file in (adapter, config.file) if file not in written]
    in_git = any((each / ".git").exists() for each in (folder, *folder.parents))
    return Scaffold(kind.title, adapter, written, kept, to_add, in_git, name == "browser")


def _fits(kind: templates.Kind, adapter: str | None) -> bool:
    suffix = Path(adapter or "").suffix
    return (".mjs" if suffix in SCRIPTS else suffix) == Path(kind.adapter).suffix


def _declared(settings: Settings) -> str | None:
    return settings.runtime if settings.runtime in templates.KINDS else "browser" if settings.browser else None
