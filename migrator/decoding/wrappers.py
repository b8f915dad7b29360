"""Takes off what a game wraps its data in: compression, base64, lz-string, percent signs, a text encoding."""

import base64
import codecs
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from migrator.decoding import lz4_block, lz_string
from migrator.decoding.data import MISFITS, Budget, Write, as_bytes, as_text

LONGEST_FRAME = 1024
MOST_LAYERS = 8
MOST_RUNS = 1000
MAGIC = re.compile(rb"(?P<gzip>\x1f\x8b\x08)|(?P<zlib>x[\x01\x5e\x9c\xda])|(?P<bz2>BZh\d)|(?P<lzma>\xfd7zXZ)")
RUNS = {
    letters: re.compile(rb"(?:[A-Za-z0-9%b]{76}\r?\n)*[A-Za-z0-9%b]+={0,3}" % (letters, letters))
    for letters in (b"+/", b"-_", b"+-")
}
BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Frame(NamedTuple):
    """What stands around the data, such as a version tag or a digest."""

    before: bytes
    after: bytes
    without: Callable[[], bytes]
    """The whole content, less this frame."""


class Layer(NamedTuple):
    content: bytes
    wrap: Write = bytes
    frames: tuple[Frame, ...] = ()

    def between(self, start: int, end: int) -> Layer:
        before, body, after = self.content[:start], self.content[start:end], self.content[end:]
        frame = Frame(before, after, partial(self.wrap, body))
        return Layer(body, lambda changed: self.wrap(before + changed + after), (*self.frames, frame))

    def holding(self, content: bytes, encode: Write) -> Layer:
        return Layer(content, lambda changed: self.wrap(encode(changed)), self.frames)


def layers(layer: Layer, budget: Budget, depth: int = 0) -> Iterator[Layer]:
    """The layer, then all that it might hold. Most wrappers have no mark, so only a format can tell which is right."""
    budget.spend(len(layer.content))
    yield layer
    for wrapper in (
        (_deflated, _compressed, _lz4, _ascii85, _percent, _base64, _wide_lz, _text) if depth < MOST_LAYERS else ()
    ):
        with suppress(*MISFITS, zlib.error):
            for inner in wrapper(layer, budget):
                yield from layers(inner, budget, depth + 1)


def _compressed(layer: Layer, budget: Budget) -> Iterator[Layer]:
    for magic in MAGIC.finditer(layer.content, 0, LONGEST_FRAME):
        with suppress(ValueError):
            yield _decompressed(layer, magic, budget)


def _decompressed(layer: Layer, magic: re.Match[bytes], budget: Budget) -> Layer:
    kind, inner, rest = str(magic.lastgroup), b"", layer.content[magic.start() :]
    module = import_module(kind)
    start = getattr(module, f"{kind.upper()}Decompressor", partial(zlib.decompressobj, zlib.MAX_WBITS | 32))
    # A file that was appended to holds several streams.
    while rest.startswith(magic[0]):
        more, rest = _inflate(start(), rest, budget.left - len(inner), budget)
        inner += more
    compress = partial(module.compress, mtime=0) if kind == "gzip" else module.compress
    return layer.between(magic.start(), len(layer.content) - len(rest)).holding(inner, compress)


def _deflated(layer: Layer, budget: Budget) -> Iterator[Layer]:
    inner, rest = _inflate(zlib.decompressobj(-zlib.MAX_WBITS), layer.content, budget.left, budget)
    if not rest:
        yield layer.holding(inner, partial(zlib.compress, wbits=-zlib.MAX_WBITS))


def _lz4(layer: Layer, budget: Budget) -> Iterator[Layer]:
    yield layer.holding(lz4_block.decompress(layer.content, budget), lz4_block.compress)


def _ascii85(layer: Layer, budget: Budget) -> Iterator[Layer]:
    if layer.content.startswith(b"<~"):
        body = layer.between(0, len(layer.content.rstrip()))
        yield body.holding(base64.a85decode(body.content, adobe=True), partial(base64.a85encode, adobe=True))


def _inflate(stream: Any, content: bytes, room: int, budget: Budget) -> tuple[bytes, bytes]:
    try:
        inner = stream.decompress(content, room + 1)
    except Exception as error:  # Each library has an error of its own.
        raise ValueError(error) from error
    if len(inner) > room:
        budget.spend(budget.left + 1)
    if not stream.eof:
        raise ValueError("the stream is cut short")
    return inner, stream.unused_data


def _percent(layer: Layer, budget: Budget) -> Iterator[Layer]:
    if b"%" in layer.content and re.fullmatch(rb"[!#-z|~]+\s*", layer.content):
        body = layer.between(0, len(layer.content.rstrip()))
        safe = bytes(set(body.content) - set(b"%"))
        if (inner := unquote_to_bytes(body.content)) != body.content:
            yield body.holding(inner, lambda new: quote_from_bytes(new, safe).encode())


def _base64(layer: Layer, budget: Budget) -> Iterator[Layer]:
    """Also lz-string's two forms that use these letters."""
    content, tried = layer.content, set()
    # After a brace, the run would be only one field of some JSON.
    for letters, pattern in RUNS.items() if content.isascii() and b"{" not in content else ():
        # A signature may be longer than what it signs.
        for run in sorted(islice(pattern.finditer(content), MOST_RUNS), key=lambda match: -len(match[0]))[:2]:
            if run.span() in tried or len(run[0]) < min(16, len(content.strip())):
                continue
            tried.add(run.span())
            body, text = layer.between(*run.span()), b"".join(run[0].split())
            with suppress(ValueError):
                yield body.holding(base64.b64decode(text + b"==", letters), partial(_to_base64, run[0], letters))
            with suppress(*MISFITS):
                yield _lz(body, "uri" if b"-" in text or (len(text) % 4 and b"/" not in text) else "base64", budget)


def _to_base64(old: bytes, letters: bytes, content: bytes) -> bytes:
    text = base64.b64encode(content, letters)
    if len(b"".join(old.split())) % 4:
        text = text.rstrip(b"=")
    newline = re.search(rb"\r?\n", old)
    return newline[0].join(re.findall(rb".{1,76}", text)) if newline else text


def _wide_lz(layer: Layer, budget: Budget) -> Iterator[Layer]:
    for form in ("utf16", "raw", "bytes") if not layer.content[:4].isascii() else ():
        with suppress(*MISFITS):
            yield _lz(layer, form, budget)


def _lz(layer: Layer, form: str, budget: Budget) -> Layer:
    return layer.holding(lz_string.decompress(layer.content, form, budget), partial(lz_string.compress, form=form))


def _text(layer: Layer, budget: Budget) -> Iterator[Layer]:
    """Formats read UTF-8."""
    content = layer.content
    bom = next((bom for bom in BOMS if content.startswith(bom)), b"")
    if bom or (len(content) > 1 and content[:2].count(0) == 1):
        encoding = BOMS.get(bom) or ("utf-16-le" if content[0] else "utf-16-be")
        yield layer.holding(
            content[len(bom) :].decode(encoding).encode(), lambda new: bom + new.decode().encode(encoding)
        )
    elif not content.isascii():
        try:
            text = as_text(content)
        except ValueError:
            if not re.search(rb"[\0-\x08]", content):
                encoding = "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", content) else "cp1252"
                yield layer.holding(content.decode(encoding).encode(), lambda new: new.decode().encode(encoding))
        else:
            # JavaScript keeps bytes in a string, one to a character.
            if MAGIC.match(inner := text.encode("latin-1")):
                yield layer.holding(inner, lambda new: as_bytes(new.decode("latin-1")))
