"""What all formats share. A format that does not fit, or cannot hold some data, raises one of `MISFITS`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from migrator.model import limits

MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
VALUE_BYTES = 16

Write = Callable[[Any], bytes]


class Decoded(NamedTuple):
    data: Any
    write: Write
    """The whole content, with other data in it."""


class PastLimit(Exception):
    """No other format is tried after this."""


class Budget:
    """One file's data may be as large as an observation, however it is nested, compressed or shared."""

    def __init__(self) -> None:
        self.left = limits.OBSERVATION_BYTES

    def spend(self, size: int, depth: int = 0) -> None:
        self.left -= size
        if self.left < 0 or depth > limits.OBSERVATION_DEPTH:
            raise PastLimit


def as_bytes(text: str) -> bytes:
    """A JavaScript string may hold half of a surrogate pair."""
    return text.encode(errors="surrogatepass")


def as_text(content: bytes) -> str:
    return content.decode(errors="surrogatepass")


def same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells 1 from True, and takes NaN for NaN."""
    return one is other or repr(one) == repr(other)


def members(holder: Any) -> Iterable[tuple[Any, Any]]:
    return holder.items() if isinstance(holder, dict) else enumerate(holder)


def origins(old: Any, new: Any) -> dict[Any, Any]:
    """For the keys of an edited dict or list, the old key of the member whose encoding each should take."""
    if isinstance(old, dict):
        found = {key: key for key in new if key in old}
    else:
        places: dict[str, list[int]] = {}
        for at, item in reversed(list(enumerate(old))):
            places.setdefault(repr(item), []).append(at)
        found = {at: at for at, pair in enumerate(zip(old, new, strict=False)) if same(*pair)}
        places = {text: [at for at in each if at not in found] for text, each in places.items()}
        found |= {at: free.pop() for at, item in enumerate(new) if at not in found and (free := places.get(repr(item)))}
    taken = set(found.values())
    gone = [key for key, _ in members(old) if key not in taken]
    added = [key for key, _ in members(new) if key not in found]
    found |= zip(added, gone, strict=False)
    shapes = {_shape(item): key for key, item in members(old)}
    return {key: shapes[_shape(new[key])] for key in added if _shape(new[key]) in shapes} | found


def _shape(value: Any) -> Any:
    return frozenset(value) if isinstance(value, dict) else type(value)
