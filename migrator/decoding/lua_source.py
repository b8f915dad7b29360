"""Saves that are Lua source: a table, with `return` or without, or assignments. It is parsed and never run."""

import math
import re
import tomllib
from contextlib import suppress
from functools import partial
from typing import Any

from migrator.decoding.data import VALUE_BYTES, Budget, Decoded, same

TOKEN = re.compile(
    rb"""(?xs) (?: \s+ | --\[(?P<c>=*)\[.*?\](?P=c)\] | --[^\n]* )*+
    (?: (?P<number> 0[xX][0-9a-fA-F.]+(?:[pP][+-]?\d+)? | (?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)? )
      | (?P<name> [A-Za-z_]\w* )
      | (?P<quoted> "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' )
      | \[(?P<l>=*)\[ (?:\r?\n)?+ (?P<long>.*?) \](?P=l)\]
      | (?P<mark> [][{}()=,;./-] | \Z ) )"""
)
ESCAPE = re.compile(rb"(?s)\\(?:(\d{1,3})|x([0-9a-fA-F]{2})|u\{([0-9a-fA-F]+)\}|z\s*|(\r\n|.))")
LETTERS = {bytes([letter]): bytes([code]) for letter, code in zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True)}
WORDS: dict[bytes, Any] = {b"true": True, b"false": False, b"nil": None}
KEYWORDS = re.compile(
    r"and|break|do|else|elseif|end|false|for|function|goto|if|in|local|nil|not|or|repeat|return|then|true|until|while"
)

Table = dict[Any, Any]


def read(content: bytes, budget: Budget) -> Decoded:
    parser = _Parser(content, budget)
    start, found = parser.chunk()
    if not isinstance(found, dict) or (start is None and (not found or _is_toml(content))):
        raise ValueError("no Lua table")
    met: list[int] = []
    data = _plain(found, budget, met, ())
    return Decoded(data, partial(_write, start, data) if len(met) == len(set(met)) else _refuse)


def _is_toml(content: bytes) -> bool:
    with suppress(ValueError):
        return bool(tomllib.loads(content.decode()))
    return False


class _Parser:
    def __init__(self, content: bytes, budget: Budget) -> None:
        self._content, self._budget, self._end = content, budget, 0
        self._locals: Table = {}
        self._globals: Table = {}
        self._advance()

    def chunk(self) -> tuple[bytes | None, Any]:
        """What stands before the table, or None if the data is the global variables."""
        if self._is(b"{"):
            return self._finish(b"", self._value(0))
        while not self._is(b""):
            if self._take(b"return"):
                return self._finish(b"return ", self._value(0))
            if self._take(b"local"):
                name = self._name()
                self._locals[name] = self._value(0) if self._take(b"=") else None
            elif not (self._take(b"do") or self._take(b"end") or self._take(b";")):
                holder, key = self._place(0)
                self._expect(b"=")
                holder[key] = self._value(0)
        return None, self._globals

    def _finish(self, start: bytes, value: Any) -> tuple[bytes, Any]:
        while self._take(b";") or self._take(b"end"):
            pass
        self._expect(b"")
        return start, value

    def _advance(self) -> None:
        if not (token := TOKEN.match(self._content, self._end)):
            raise ValueError("no Lua data")
        self._token, self._end, self._word = (
            token,
            token.end(),
            token["mark"] if token["name"] is None else token["name"],
        )

    def _is(self, word: bytes) -> bool:
        return self._word == word

    def _take(self, word: bytes) -> bool:
        if found := self._is(word):
            self._advance()
        return found

    def _expect(self, word: bytes) -> None:
        if not self._take(word):
            raise ValueError(f"{word!r} expected")

    def _name(self) -> str:
        if not (name := self._token["name"]):
            raise ValueError("a name expected")
        self._advance()
        return name.decode()

    def _key(self, depth: int) -> Any:
        key = self._value(depth + 1)
        self._expect(b"]")
        if key is None or isinstance(key, dict):
            raise ValueError("a key that is no plain value")
        return int(key) if isinstance(key, float) and key.is_integer() else key

    def _place(self, depth: int) -> tuple[Table, Any]:
        key: Any = self._name()
        holder = self._locals if key in self._locals else self._globals
        while self._is(b".") or self._is(b"["):
            if not isinstance(holder := holder[key], dict):
                raise ValueError("no table")
            key = self._name() if self._take(b".") else self._take(b"[") and self._key(depth)
        return holder, key

    def _value(self, depth: int) -> Any:
        """Infinity and NaN are written as divisions by zero."""
        value = self._simple(depth)
        if self._take(b"/"):
            divisor = self._simple(depth)
            return value / divisor if divisor else value * math.inf
        return value

    def _simple(self, depth: int) -> Any:
        self._budget.spend(VALUE_BYTES, depth)
        token = self._token
        if token["name"] and token["name"] not in WORDS:
            if self._take(b"math"):
                self._expect(b".")
                self._expect(b"huge")
                return math.inf
            holder, key = self._place(depth)
            return holder[key]
        self._advance()
        match token["mark"]:
            case None:
                return _literal(token)
            case b"{":
                return self._table(depth + 1)
            case b"-":
                return -self._simple(depth + 1)
            case b"(":
                value = self._value(depth + 1)
                self._expect(b")")
                return value
        raise ValueError("a value expected")

    def _table(self, depth: int) -> Table:
        table: Table = {}
        count = 0
        while not self._take(b"}"):
            if self._take(b"["):
                key = self._key(depth)
                self._expect(b"=")
            elif self._token["name"] and (after := TOKEN.match(self._content, self._end)) and after["mark"] == b"=":
                key = self._name()
                self._advance()
            else:
                key = count = count + 1
            table[key] = self._value(depth)
            if not (self._take(b",") or self._take(b";") or self._is(b"}")):
                raise ValueError("a comma expected")
        return table


def _literal(token: re.Match[bytes]) -> Any:
    if token["name"]:
        return WORDS[token["name"]]
    if number := token["number"]:
        if number[:2].lower() == b"0x":
            return float.fromhex(number.decode()) if re.search(rb"[.pP]", number) else int(number, 16)
        return int(number) if number.isdigit() else _whole(float(number))
    content = ESCAPE.sub(_unescaped, token["quoted"][1:-1]) if token["quoted"] else token["long"]
    with suppress(ValueError):
        return content.decode()
    return content


def _whole(number: float) -> float:
    """As the worker has it: most versions of Lua do not tell 2.0 from 2."""
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _unescaped(escape: re.Match[bytes]) -> bytes:
    decimal, hexadecimal, character, letter = escape.groups()
    if decimal or hexadecimal:
        return bytes([int(decimal) if decimal else int(hexadecimal, 16)])
    if character:
        return chr(int(character, 16)).encode()
    return b"\n" if letter in (b"\r\n", b"\r") else LETTERS.get(letter, letter or b"")


def _plain(table: Table, budget: Budget, met: list[int], above: tuple[int, ...]) -> Any:
    """A table whose keys are 1 to n is a list. A member that leads back to its holder is left out."""
    budget.spend(VALUE_BYTES * (len(table) + 1), len(above))
    met.append(id(table))
    above, data = (*above, id(table)), {}
    for key, value in table.items():
        if isinstance(value, dict) and id(value) in above:
            met.append(id(value))
        elif value is not None:
            data[key] = _plain(value, budget, met, above) if isinstance(value, dict) else value
    places = range(1, len(data) + 1)
    is_list = all(type(key) is int and key in places for key in data) and (data or len(above) > 1)
    return [data[place] for place in places] if is_list else data


def _refuse(data: Any) -> bytes:
    raise ValueError("tables that the save shares would come apart")


def _write(start: bytes | None, old: Any, new: Any) -> bytes:
    new = _without_guesses(old, new)
    if start is not None:
        return start + _spelled(new)
    if not all(map(_is_name, new)):
        raise ValueError("no name for a variable")
    return b"".join(b"%b = %b\n" % (name.encode(), _spelled(value)) for name, value in new.items())


def _without_guesses(old: Any, new: Any) -> Any:
    """An empty table may be a list or a map. Filled as the wrong one, it would make a save that no player has."""
    if old == [] and isinstance(new, list):
        return old
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _without_guesses(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list) and not same(old, new):
        return [*map(_without_guesses, old, new, strict=False), *new[len(old) :]]
    return new


def _is_name(key: Any) -> bool:
    return isinstance(key, str) and key.isascii() and key.isidentifier() and not KEYWORDS.fullmatch(key)


def _spelled(value: Any) -> bytes:
    match value:
        case None:
            return b"nil"
        case bool():
            return b"true" if value else b"false"
        case float() if not math.isfinite(value):
            return b"0/0" if math.isnan(value) else b"1/0" if value > 0 else b"-1/0"
        case int() | float():
            return repr(value).encode()
        case str() | bytes():
            content = value.encode() if isinstance(value, str) else value
            return b'"%b"' % re.sub(rb'[\0-\x1f"\\\x7f]', lambda found: b"\\%03d" % found[0][0], content)
        case list():
            return b"{%b}" % b",".join(map(_spelled, value))
        case dict():
            keys = (key.encode() if _is_name(key) else b"[%b]" % _spelled(key) for key in value)
            return b"{%b}" % b",".join(
                b"%b=%b" % pair for pair in zip(keys, map(_spelled, value.values()), strict=True)
            )
    raise TypeError(f"Lua has no {type(value).__name__}")
