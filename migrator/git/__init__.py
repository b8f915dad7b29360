"""Revisions and their trees, read from git without writing to the repository."""

from migrator.git.choosing import Choice
from migrator.git.game_folder import find_game_folder
from migrator.git.history import History

__all__ = ["Choice", "History", "find_game_folder"]
