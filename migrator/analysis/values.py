"""The values of a normalized state, and their equality."""

import enum
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeGuard

from migrator.model.observation import Number

TOLERANCE = Fraction(1, 10**9)
"""The relative error within which two floats are equal."""
NUMBER_TYPES = frozenset({int, float, Decimal, Fraction})
NUMERAL = re.compile(r"-?(0|[1-9]\d{0,400})(\.\d{1,400})?([eE][-+]?\d{1,3})?")


class Constant(enum.Enum):
    """Values that equal nothing but themselves. Booleans are among them, because `True == 1` in Python."""

    MISSING = "nothing"
    TRUE = "True"
    FALSE = "False"
    UNREAD = "<unread>"
    """A part of the running game beyond the inspection's size limit."""

    def __repr__(self) -> str:
        return self.value

    __hash__ = object.__hash__


MISSING, TRUE, FALSE, UNREAD = Constant.MISSING, Constant.TRUE, Constant.FALSE, Constant.UNREAD


class Collection(dict[Any, Any]):
    """Items keyed by their IDs. `order` lists the IDs of a list, is empty for a set, and is None for a map."""

    __slots__ = ("order",)

    def __init__(self, items: Any = (), order: tuple[Any, ...] | None = None) -> None:
        super().__init__(items)
        self.order = order

    def __eq__(self, other: object) -> bool:
        return self is other or (dict.__eq__(self, other) is True and self.order == getattr(other, "order", None))

    def __ne__(self, other: object) -> bool:
        return not self == other


class Counts(Collection):
    """A number for each ID, where an absent ID counts as zero: a list of strings, a set, or observed balances."""

    __slots__ = ()


class Records(Collection):
    """A list of records, keyed by the field that identifies them."""

    __slots__ = ("id_field",)
    id_field: str


def copy_collection[Node: dict[Any, Any]](node: Node, items: Any, order: tuple[Any, ...] | None) -> Node:
    """Return a dict of the same type as `node`, with other `items` and another `order`."""
    copy = type(node)(items)
    if isinstance(copy, Collection):
        copy.order = order
    if isinstance(copy, Records) and isinstance(node, Records):
        copy.id_field = node.id_field
    return copy


def is_number(value: Any) -> TypeGuard[Number]:
    return type(value) in NUMBER_TYPES


def is_finite(value: Any) -> TypeGuard[Number]:
    """Return True if `value` is a number other than NaN or an infinity."""
    if isinstance(value, Decimal):
        return value.is_finite()
    return math.isfinite(value) if isinstance(value, float) else is_number(value)


def is_nan(value: Any) -> bool:
    return (is_number(value) and value != value) or value == "NaN"


def to_number(value: Any) -> Number | None:
    """Return `value` as a finite number, or None. Idle games save big numbers as numerals, such as `"1.5e30"`."""
    if type(value) is str and NUMERAL.fullmatch(value):
        value = int(value) if value.lstrip("-").isdigit() else float(value)
    return value if is_finite(value) else None


def is_empty(value: Any) -> bool:
    """Return True if `value` holds nothing but zeros, false flags, nulls and empty strings."""
    if isinstance(value, dict):
        return all(map(is_empty, value.values()))
    if isinstance(value, list):
        return all(map(is_empty, value))
    return value is MISSING or value is FALSE or not value or value == "0"


def is_equal(left: Any, right: Any) -> bool:
    """Return True if two values are equal: floats within `TOLERANCE`, NaN with NaN, and all else exactly."""
    if left == right:
        return True
    if type(left) is type(right) and type(left) in (int, str, Constant):
        return False
    if type(left) is type(right) is float and left == left:
        return math.isclose(left, right, rel_tol=float(TOLERANCE))
    if isinstance(left, dict) and isinstance(right, dict) and (left or right):
        if getattr(left, "order", None) != getattr(right, "order", None) or left.keys() != right.keys():
            return False
        return all(is_equal(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(is_equal, left, right, strict=True))
    if isinstance(left, dict | list) and isinstance(right, dict | list):
        return not left and not right
    if hasattr(left, "number") != hasattr(right, "number"):
        # An enum member equals its number in a build that has plain integers there.
        left, right = getattr(left, "number", left), getattr(right, "number", right)
    if not (is_number(left) and is_number(right)):
        return False
    if not (is_finite(left) and is_finite(right)):
        return repr(float(left)) == repr(float(right)) if is_finite(left) == is_finite(right) else False
    if isinstance(left, float) != isinstance(right, float) and abs(Fraction(left) - Fraction(right)) >= 1:
        # An exact number has passed through a float and lost whole units.
        return False
    return is_sum_zero([left], [right])


def is_sum_zero(added: Iterable[Number], subtracted: Iterable[Number]) -> bool:
    """Return True if two lists of finite numbers have equal sums, within the tolerance of their largest float."""
    total: Any = 0
    largest_float = 0.0
    for sign, numbers in ((1, added), (-1, subtracted)):
        for number in numbers:
            total += sign * (number if isinstance(number, int) else Fraction(number))
            if isinstance(number, float):
                largest_float = max(largest_float, abs(number))
    return bool(total == 0 or (largest_float and abs(total) <= Fraction(largest_float) * TOLERANCE))


def multiply(number: Number, factor: Number) -> Number:
    """Return the product, which is a float if either operand is one and the result is in a float's range."""
    product = Fraction(number) * Fraction(factor)
    if (isinstance(number, float) or isinstance(factor, float)) and abs(product) < 1e308:
        return float(product)
    return product.numerator if product.denominator == 1 else product


def subtract(left: Number, right: Number) -> Number:
    """Return `left - right` for any mix of number types."""
    if type(left) in (int, float) and type(left) is type(right):
        return left - right  # type: ignore[operator]
    return multiply(Fraction(left) - Fraction(right), 1.0 if float in (type(left), type(right)) else 1)


def get_type_name(value: Any) -> str:
    """Return the type of `value`, as far as a save format tells types apart."""
    if value is MISSING or value is None:
        return "missing" if value is MISSING else "null"
    if value is TRUE or value is FALSE:
        return "boolean"
    if is_nan(value):
        return "NaN"
    if is_number(value):
        return "number"
    if isinstance(value, list | Collection):
        return "list"
    return "map" if isinstance(value, dict) else "string"


def get_saved_type(value: Any) -> str:
    """Return the type that `value` has in the save, where a map of counts is no list."""
    return "map" if isinstance(value, Collection) and value.order is None else get_type_name(value)
