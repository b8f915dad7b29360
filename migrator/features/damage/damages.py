"""The ways in which a save is broken."""

import codecs
import re
import string
from collections.abc import Callable, Iterator
from typing import Any

from migrator.features.damage.fields import GONE, Field, fields_of
from migrator.features.damage.parts import Part, parts_of
from migrator.model.damage import Damage
from migrator.model.observation import View
from migrator.model.save import Save

MOST_PARTS = 20
MOST_FIELDS = 100
MOST_ALTERED = 5
BLANKS = string.whitespace.encode()
WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
VERSION = re.compile(r"(?i).*(version|schema).*|_*(v|ver|format)_*")
SIGNATURE = re.compile(r"(?i)(.*[_./-])?(sig|signature|h?mac|hash|checksum|crc\d*|digest|seal|sha\d+)(\.txt)?")


def damages_of(save: Save, intact: View) -> tuple[list[Damage], dict[str, str]]:
    """`intact` is what the save loads as. Also gives what could not be tried, by topic."""
    parts = sorted(parts_of(save), key=lambda part: -len(part.content))
    damages: list[Damage] = []
    untried: dict[str, str] = {}
    if len(parts) > MOST_PARTS:
        untried["files"] = f"Only the {MOST_PARTS} largest of the save's files were damaged."
    for part in parts[:MOST_PARTS]:
        damages += _as_a_whole(part)
        # A single ID that is taken out of a map looks like one that was never earned.
        fields = [field for field in fields_of(part.content) if not _is_entry(field, intact)]
        damages += _by_field(part, fields[:MOST_FIELDS])
        damages += _altered(part, fields, intact)
        if len(fields) > MOST_FIELDS:
            untried["fields"] = f"Only the {MOST_FIELDS} outermost fields of `{part.name}` were taken out."
        if part is parts[0] and not fields:
            untried["fields"] = f"`{part.name}` is in a format that only the game can read, so no field was changed."
        elif part is parts[0] and all(damage.kind != "future-version" for damage in damages):
            untried["version"] = f"`{part.name}` has no field like a version, so no future one was tried."
    return [damage for damage in damages if damage.save.id != save.id], untried


def _as_a_whole(part: Part) -> Iterator[Damage]:
    name, content = part.name, part.content
    kind: Any = "unsigned" if SIGNATURE.fullmatch(name) else "missing"
    yield Damage(kind, part.put(None), name, f"that lacks `{name}`")
    if part.structured or not content:
        return
    letters, as_content = _letters(content)
    middle, unit = len(letters) // 2, "byte" if letters is content or content.isascii() else "character"
    # A browser takes no cookie with a control character, so the game would never see it.
    filler = b"\x01" if letters is content else "~" if name.startswith("storage/cookies/") else "\x01"
    noise = filler * len(letters[middle : middle + 4])
    damaged: list[tuple[Any, Any, str]] = [
        ("empty", letters[:0], "is empty"),
        ("cut-short", letters[:middle], "is cut off halfway"),
        ("cut-short", letters.rstrip(BLANKS if letters is content else BLANKS.decode())[:-1], f"lacks its last {unit}"),
        ("garbled", letters[:middle] + noise + letters[middle + len(noise) :], "is garbled in the middle"),
    ]
    for kind, rest, phrase in damaged:
        yield Damage(kind, part.put(as_content(rest)), name, f"whose `{name}` {phrase}")


def _letters(content: bytes) -> tuple[Any, Callable[[Any], bytes]]:
    """Text is damaged between its characters. Storage cannot hold half of one, nor can a copy that is made as text."""
    encoding = WIDE_ENCODINGS.get(content[:2], "utf-8")
    try:
        return content.decode(encoding, "surrogatepass"), lambda text: text.encode(encoding, "surrogatepass")
    except ValueError:
        return content, bytes


def _by_field(part: Part, fields: list[Field]) -> Iterator[Damage]:
    for field in fields:
        rest, key = field.write(GONE), field.path[-1]
        kind: Any = "unsigned" if SIGNATURE.fullmatch(key) else "without"
        remains = 2 * len(rest) > len(part.content)
        yield Damage(kind, part.put(rest), part.name, f"that lacks the field `{field.name}`", field.name, remains)
        if VERSION.fullmatch(key) and (future := _future(field.value)) is not None:
            phrase = f"whose `{field.name}` is {future}"
            yield Damage("future-version", part.put(field.write(future)), part.name, phrase)


def _altered(part: Part, fields: list[Field], intact: View) -> Iterator[Damage]:
    """As a cheat would: it raises the numbers that are balances, or failing those any."""
    numbers = [field for field in fields if type(field.value) in (int, float) and not VERSION.fullmatch(field.path[-1])]
    balances = [field for field in numbers if field.value and field.value in intact.balances.values()]
    for field in (balances or numbers)[:MOST_ALTERED]:
        content, phrase = field.write(field.value * 2 + 1), f"whose `{field.name}` was raised by hand"
        yield Damage("altered", part.put(content), part.name, phrase, field.name)
        for seal in fields_of(content):
            if SIGNATURE.fullmatch(seal.path[-1]):
                unsigned = part.put(seal.write(GONE))
                yield Damage("unsigned", unsigned, part.name, f"{phrase} and that lacks `{seal.name}`", seal.name)
    for name, value in intact.balances.items() if not numbers and not part.structured else ():
        digits = str(value).encode()
        if len(digits) > 1 and (match := re.search(rb"(?<![\w.])%b(?![\w.])" % re.escape(digits), part.content)):
            content = part.content[: match.start()] + b"9" * len(digits) + part.content[match.end() :]
            yield Damage("altered", part.put(content), part.name, f"whose `{name}` was raised by hand", name)


def _is_entry(field: Field, intact: View) -> bool:
    key = field.path[-1]
    return len(field.path) > 1 and key not in intact.balances and any(key in held for held in intact.ids.values())


def _future(version: Any) -> Any:
    if type(version) in (int, float):
        return version + 1000
    if isinstance(version, str) and re.search(r"\d", version):
        return re.sub(r"\d+", lambda match: str(int(match[0]) + 1000), version, count=1)
    return None
