"""Runs ES-module adapters under Node. See `docs/node.md`."""

from migrator.runtimes.node.runtime import NodeRuntime as create

__all__ = ["create"]
