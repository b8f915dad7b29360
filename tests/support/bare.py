"""Edits to the garden game that change what the verifier can find by itself."""

from tests.support.garden import ADAPTER

SEALED = """

_save, _load = save, load


def _seal(ctx):
    return __import__("hashlib").sha256((ctx.dir / "garden.json").read_bytes()).digest()


def save(garden, ctx):
    _save(garden, ctx)
    (ctx.dir / "seal").write_bytes(_seal(ctx))


def load(ctx):
    if (ctx.dir / "seal").read_bytes() != _seal(ctx):
        raise ValueError("tampered with")
    return _load(ctx)
"""


def bare(repo):
    """With no `observe` and no `catalog`."""
    return repo.append(ADAPTER, "\n\ndel observe, catalog\n")


def sealed(repo):
    """It refuses every edited save, so only play can cover an ID."""
    return repo.append(ADAPTER, SEALED)
