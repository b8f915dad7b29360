"""Folders that a user names for a command to fill."""

from pathlib import Path

from migrator.model.errors import UsageError


def claim(folder: Path) -> None:
    """Makes the folder, unless it is there and empty. Nothing is ever overwritten."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UsageError(f"{folder} is in the way, and is left as it is. Name a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"The folder {folder} cannot be made: {error.strerror}. Name another.") from error
