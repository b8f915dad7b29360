"""Decides which `--format` goes to which `--output`."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from migrator.model.errors import UsageError

ENDINGS = {".json": "json", ".xml": "junit", ".md": "markdown", ".html": "html"}

Pairs = list[tuple[str, str]]


def paired(formats: Sequence[str], outputs: Sequence[str], options: Sequence[str | None]) -> Pairs:
    """Each format with its file, or `-`. `options` has the name of each option on the command line, in order."""
    if not formats:
        return [(_named_by(file) or "text", file) for file in outputs]
    if len(outputs) > len(formats):
        raise UsageError("Give each --output its own --format.")
    in_order = list(itertools.zip_longest(formats, outputs, fillvalue="-"))
    by_place = _by_place(formats, outputs, options)
    if by_place and sorted(by_place) == sorted(in_order):
        return in_order
    fitting = [
        pairs
        for pairs in (in_order, by_place)
        if pairs and all(_named_by(file) == name or _named_by(file) not in formats for name, file in pairs)
    ]
    if len(fitting) != 1:
        raise UsageError(
            "It is not clear which --format each --output is for. "
            "Put each --output right after its --format, and `--output -` after the one for standard output."
        )
    return fitting[0]


def _by_place(formats: Sequence[str], outputs: Sequence[str], options: Sequence[str | None]) -> Pairs | None:
    """Each file with the format just before it. None if some file has none."""
    order = [name for name in options if name in ("formats", "outputs")]
    has_file = [after == "outputs" for name, after in itertools.pairwise([*order, None]) if name == "formats"]
    if sum(has_file) < len(outputs):
        return None
    files = iter(outputs)
    return [(name, next(files) if has else "-") for name, has in zip(formats, has_file, strict=True)]


def _named_by(file: str) -> str | None:
    return ENDINGS.get(Path(file).suffix.lower())
