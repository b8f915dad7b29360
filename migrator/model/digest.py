"""Names for content."""

import hashlib

import msgspec


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def key_of(*parts: object) -> str:
    """One name for any mix of strings, numbers, containers and structs."""
    return digest(msgspec.json.encode(parts, order="deterministic"))
