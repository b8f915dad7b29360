"""Finds the game's folder from anywhere inside it."""

from pathlib import Path

from migrator.config.reading import has_config


def find_game_folder(start: Path) -> Path:
    """The nearest folder, up to the repository's top, with a configuration or an adapter; else `start`."""
    here = start.resolve()
    folders = [here, *here.parents]
    top = next((number for number, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    for folder in folders[: top + 1]:
        if has_config(folder) or any(path.is_file() for path in folder.glob("migrator_adapter.*")):
            return folder
    return start
