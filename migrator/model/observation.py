"""What an adapter's `observe` and `catalog` returned."""

import sys
import weakref
import zlib
from collections import Counter
from collections.abc import Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

from migrator.model import wire
from migrator.model.digest import digest

Id = Hashable
Number = int | float | Decimal | Fraction
Counts = Mapping[Id, Any]
"""How many of each ID the player has. None has a count of zero."""
Payout = Mapping[str, Number]

RUNNING_GAME = "<game>"
"""Where an adapter has no `observe`, an observation's state has this one name, and the inspected game under it."""


class View(NamedTuple):
    ids: Mapping[str, Counts]
    balances: Mapping[str, Number]
    state: Mapping[str, Any]
    counted: frozenset[str] = frozenset()
    """The ID sets that were given as maps from ID to count."""


class Encoded:
    """A value in the wire encoding. It is decoded only when looked into, and compared by its digest."""

    enums_by_name = False

    def __init__(self, packed: bytes, name: str) -> None:
        self.id = name
        self._packed = packed

    @classmethod
    def of(cls, text: bytes) -> Self:
        return cls(zlib.compress(text, 1), digest(text))

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return cls(packed, digest(zlib.decompress(packed)))

    def pack(self) -> bytes:
        return self._packed

    @property
    def text(self) -> bytes:
        return zlib.decompress(self._packed)

    def decode(self) -> Any:
        return wire.decode(self.text, self.enums_by_name)

    @cached_property
    def has_enums(self) -> bool:
        return b'"enum"' in self.text

    @cached_property
    def by_number(self) -> Self:
        """The same, with each enum of whole numbers standing for its number."""
        if not self.has_enums:
            return self
        other = type(self)(self._packed, self.id)
        other.enums_by_name = False
        return other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoded) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)


class Observation(Encoded):
    enums_by_name = True

    @cached_property
    def view(self) -> View:
        return view_of(self.decode())


class Catalog(Encoded):
    enums_by_name = True

    @cached_property
    def sets(self) -> Mapping[str, Mapping[Id, Payout | None]]:
        """Each set's IDs in order, with their payouts where the catalog gives them."""
        sets = self.decode().items()
        return {name: _listing(ids if isinstance(ids, dict) else dict.fromkeys(_listed(ids))) for name, ids in sets}


def _listing(payouts: dict[Id, Any]) -> dict[Id, Any]:
    """Every build lists nearly the same IDs, and many of them pay alike, so those objects are shared."""
    alike: dict[str, Any] = {}
    return {
        sys.intern(name) if type(name) is str else name: pay and alike.setdefault(repr(pay), pay)
        for name, pay in payouts.items()
    }


def view_of(observed: Mapping[str, Any]) -> View:
    ids = observed.get("ids", {})
    counted = frozenset(name for name, held in ids.items() if isinstance(held, dict))
    counts = {name: _counts(held) for name, held in ids.items()}
    return View(counts, _numbers(observed.get("balances", {})), observed.get("state", {}), counted)


def _numbers(amounts: dict[Any, Any]) -> dict[Any, Any]:
    """An enum that stands for an amount is its number, and a flag is 1 or 0."""
    if {wire.Member, bool}.isdisjoint(map(type, amounts.values())):
        return amounts
    return {name: int(each) if type(each) is bool else getattr(each, "number", each) for name, each in amounts.items()}


class _Shared(dict[Id, Any]):
    """Most ID sets are the same in many observations, and large ones would fill the memory."""


_known: weakref.WeakValueDictionary[int, _Shared] = weakref.WeakValueDictionary()


def _counts(held: Any) -> Counts:
    if isinstance(held, dict):
        held = _numbers(held)
        counts = {name: count for name, count in held.items() if count} if not all(held.values()) else held
    else:
        counts = Counter(_listed(held))
    if wire.Member in set(map(type, counts)):
        return counts
    key = hash((tuple(counts), tuple(counts.values())))
    known = _known.get(key)
    if known is None or known != counts:
        names = map(sys.intern, counts) if set(map(type, counts)) == {str} else counts
        known = _known[key] = _Shared(zip(names, counts.values(), strict=True))
    return known


def _listed(ids: Any) -> Any:
    if isinstance(ids, frozenset):
        return sorted(ids, key=repr)
    return ids if list not in set(map(type, ids)) else map(wire.hashable, ids)
