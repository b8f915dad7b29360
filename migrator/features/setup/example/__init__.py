"""Harbor, the example game, and its history as a real git repository."""

from migrator.features.setup.example.repository import BRANCH, Stage, apply_fix, build

__all__ = ["BRANCH", "Stage", "apply_fix", "build"]
