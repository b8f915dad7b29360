"""The compression of the npm package lz-string: LZW over UTF-16 units, as bits that each form spells in its own way."""

import struct
from string import ascii_lowercase, ascii_uppercase, digits

from migrator.decoding.data import Budget, as_bytes, as_text

LETTERS = {form: ascii_uppercase + ascii_lowercase + digits + last for form, last in (("base64", "+/"), ("uri", "+-"))}
BITS = {ord(letter): f"{at:06b}" for letters in LETTERS.values() for at, letter in enumerate(letters)}
WIDTHS = {"base64": 6, "uri": 6, "utf16": 15, "raw": 16, "bytes": 16}
END = 2
"""The codes below it announce a new unit of 8 or 16 bits."""


def decompress(content: bytes, form: str, budget: Budget) -> bytes:
    # Each code has its lowest bit first, so read from the end it is a plain binary number.
    bits = _bits(content, form)[::-1]
    at, words, word, pieces, size, room = len(bits), [b""] * 3, b"", [], 0, budget.left
    while True:
        width = len(words).bit_length()
        if at < width:
            raise ValueError("the end mark is missing")
        code, at = int(bits[at - width : at], 2), at - width
        if code == END:
            break
        if code < END:
            width = 8 << code
            entry, at = int(bits[at - width : at], 2).to_bytes(2), at - width
            words.append(entry)
        else:
            entry = word + word[:2] if code == len(words) and word else words[code]
        if word:
            words.append(word + entry[:2])
        pieces.append(word := entry)
        if (size := size + len(entry)) > room:
            budget.spend(size)
    if "1" in bits[:at]:
        raise ValueError("there is more after the end mark")
    return as_bytes(b"".join(pieces).decode("utf-16-be", "surrogatepass"))


def compress(content: bytes, form: str) -> bytes:
    codes: dict[str, int] = {}
    unsent: set[str] = set()
    fields: list[str] = []
    word, known = "", END

    def send(value: int, width: int) -> None:
        fields.append(f"{value:0{width}b}"[::-1])

    def send_word() -> None:
        nonlocal known
        if word in unsent:
            unsent.remove(word)
            wide = int(ord(word) > 0xFF)
            send(wide, known.bit_length())
            send(ord(word), 8 << wide)
            known += 1
        else:
            send(codes[word], known.bit_length())
        known += 1

    for unit in map(chr, _units(as_text(content).encode("utf-16-be", "surrogatepass"))):
        if unit not in codes:
            codes[unit] = len(codes) + 3
            unsent.add(unit)
        if (longer := word + unit) in codes:
            word = longer
        else:
            send_word()
            codes[longer] = len(codes) + 3
            word = unit
    if word:
        send_word()
    send(END, known.bit_length())
    return _spelled("".join(fields), form)


def _units(content: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f">{len(content) // 2}H", content)


def _bits(content: bytes, form: str) -> str:
    if form in LETTERS:
        return content.decode().rstrip("=").translate(BITS)
    if form != "bytes":
        content = as_text(content).encode("utf-16-be", "surrogatepass")
    if form == "utf16":
        return "".join([f"{unit - 32:015b}" for unit in _units(content)])
    return f"{int.from_bytes(content):0{8 * len(content)}b}"


def _spelled(bits: str, form: str) -> bytes:
    width = WIDTHS[form]
    bits += "0" * (width - len(bits) % width)
    values = [int(bits[at : at + width], 2) for at in range(0, len(bits), width)]
    if form in LETTERS:
        padding = "=" * (-len(values) % 4) if form == "base64" else ""
        return ("".join(map(LETTERS[form].__getitem__, values)) + padding).encode()
    if form == "utf16":
        return "".join([chr(value + 32) for value in (*values, 0)]).encode()
    content = struct.pack(f">{len(values)}H", *values)
    return content if form == "bytes" else as_bytes(content.decode("utf-16-be", "surrogatepass"))
