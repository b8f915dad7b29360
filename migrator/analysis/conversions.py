"""Finds the numbers that a build keeps in another unit: by one factor or one offset between old and fresh values."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from migrator.analysis.layout import Layout
from migrator.analysis.paths import ANY_KEY, Path, Tree, find_matches, get_value
from migrator.analysis.tables import Tables
from migrator.analysis.values import is_equal, is_sum_zero, multiply, subtract, to_number
from migrator.model.observation import Number


class Conversion(NamedTuple):
    factor: Number = 1
    offset: Number = 0

    def convert(self, number: Number) -> Number:
        return subtract(multiply(number, self.factor), -self.offset)

    def holds_for(self, old: Number, new: Number) -> bool:
        return is_sum_zero([multiply(old, self.factor), self.offset], [new])


def find_conversions(pairs: Sequence[tuple[Tree, Tree]], layout: Layout) -> dict[Path, Conversion]:
    """Return the conversions that hold in all `pairs` of an old state and its fresh one, by pattern or by path."""
    columns = [(layout.get_columns(old), layout.get_columns(new)) for old, new in pairs]
    changed = {
        pattern: None for old, new in columns for pattern in old if _may_be_converted(old[pattern], new.get(pattern))
    }
    conversions = {}
    for pattern in changed:
        values_by_path: dict[Path, list[tuple[Any, Any]]] = {}
        for old, new in pairs:
            for path, value in find_matches(old, pattern):
                numbers = to_number(value), to_number(get_value(new, path))
                if None not in numbers:
                    values_by_path.setdefault(path, []).append(numbers)
        if conversion := fit_conversion([pair for values in values_by_path.values() for pair in values]):
            conversions[pattern] = conversion
        elif pattern.count(ANY_KEY) == 1:
            fits = {path: fit_conversion(values) for path, values in values_by_path.items()}
            conversions |= {path: conversion for path, conversion in fits.items() if conversion}
    return conversions


def fit_conversion(pairs: Sequence[tuple[Number, Number]]) -> Conversion | None:
    """Return the one factor or offset that maps each first number to the second, over two distinct non-zero values."""
    first = next((pair for pair in pairs if pair[0]), None)
    if first is None or is_equal(*first) or all(not old or is_equal(old, first[0]) for old, _ in pairs):
        return None
    ratio = Fraction(first[1]) / Fraction(first[0])
    factor = multiply(ratio, 1.0 if float in map(type, first) else 1)
    candidates = [Conversion(offset=subtract(first[1], first[0]))]
    if factor > 0:
        candidates.insert(0, Conversion(factor))
    return next((each for each in candidates if all(each.holds_for(*pair) for pair in pairs)), None)


def find_payout_factors(old: Tables, new: Tables, rename: Callable[[Any], Any]) -> dict[str, Number]:
    """Return, for each balance, the factor by which every payout of two or more IDs in the catalog was scaled."""
    ratios: dict[str, list[Fraction]] = {}
    for name, old_payout in _list_payouts(old):
        new_payout = new.get_payout(rename(name))
        for balance, amount in old_payout.items() if new_payout is not None else ():
            new_amount = to_number(new_payout.get(balance, 0)) if new_payout else 0
            if to_number(amount) and new_amount is not None:
                ratios.setdefault(balance, []).append(Fraction(new_amount) / Fraction(amount))
    return {
        balance: factors[0]
        for balance, factors in ratios.items()
        if len(factors) > 1
        and 0 < factors[0] != 1
        and all(is_equal(float(each), float(factors[0])) for each in set(factors))
    }


def _list_payouts(tables: Tables) -> Iterable[tuple[Any, Any]]:
    return ((name, payout) for table in tables.catalog.values() for name, payout in table.items() if payout)


def _may_be_converted(old_values: list[Any], new_values: list[Any] | None) -> bool:
    return new_values is not None and to_number(old_values[0]) is not None and old_values != new_values
