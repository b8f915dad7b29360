"""Formats IDs, values and failures for findings."""

import base64
import json
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from migrator.analysis.values import FALSE, TRUE, Constant, Counts, Records, is_finite
from migrator.model import wire
from migrator.model.call import Failure
from migrator.model.observation import Number
from migrator.model.save_key import MAIN_ROUTE, SaveKey

MAX_VALUE_LENGTH = 200
MAX_JSON_NUMBER = 1e308
"""An idle game exceeds this, but the readers of a JSON report do not."""


def format_id(name: Any) -> str:
    return str(name) if isinstance(name, str) else json.dumps(_to_json(name), ensure_ascii=False)


def format_ids(names: Iterable[Any], max_count: int = 6) -> str:
    return format_list([f"`{format_id(name)}`" for name in names], max_count)


def format_list(words: list[str], max_count: int = 6) -> str:
    """Return `a, b and c`, with a count in place of the words beyond `max_count`."""
    if len(words) > max_count:
        words = [*words[: max_count - 1], f"{len(words) - max_count + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def format_value(value: Any, max_length: int | None = MAX_VALUE_LENGTH) -> str:
    if is_finite(value) and _is_huge(value):
        ratio = Fraction(value)
        text = f"{Decimal(ratio.numerator) / ratio.denominator:.12g}"
    elif isinstance(value, float | Fraction):
        text = str(round_for_report(value))
    else:
        text = str(value) if isinstance(value, Decimal) else _format_data(to_plain_data(value))
    return text if max_length is None or len(text) <= max_length else text[:max_length] + "…"


def round_for_report(number: Number) -> int | float:
    """Return `number` as an integer, or as a float of 12 significant digits."""
    if not is_finite(number):
        return float(number)
    if _is_huge(number):
        return MAX_JSON_NUMBER if number > 0 else -MAX_JSON_NUMBER
    if number == int(number) and not (isinstance(number, float) and abs(number) >= 1e21):
        return int(number)
    return float(f"{float(number):.12g}")


def to_plain_data(value: Any) -> Any:
    """Return a normalized value as the lists, dicts and booleans that it was made from."""
    if value is TRUE or value is FALSE:
        return value is TRUE
    if isinstance(value, Counts) and value.order is not None:
        return list(value.order or [name for name, count in value.items() for _ in range(count)])
    if isinstance(value, Records):
        return [{value.id_field: key} | to_plain_data(item) for key, item in value.items()]
    if isinstance(value, dict):
        return {key: to_plain_data(item) for key, item in value.items()}
    return list(map(to_plain_data, value)) if isinstance(value, list) else value


def to_evidence(value: Any) -> Any:
    """Return `value` as strict JSON data of a size that a report can carry."""
    if is_finite(value):
        return format_value(value) if _is_huge(value) else round_for_report(value)
    data = _to_json(to_plain_data(value))
    return data if len(json.dumps(data)) <= 10 * MAX_VALUE_LENGTH else format_value(value)


def describe_saves(save_key: SaveKey) -> str:
    route = "" if save_key.route == MAIN_ROUTE else f"{save_key.route} "
    return f"{route}saves from {save_key.revision}"


def describe_failure(failure: Failure) -> str:
    step = "starting the game" if failure.step == "start" else f"`{failure.step}`"
    match failure.kind:
        case "unavailable":
            return failure.message.rstrip(".")
        case "error":
            return f"{step} raised {failure.message.rstrip('.:')}"
        case "hang":
            return f"{step} hung ({failure.message})"
        case "shape":
            return f"{step} returned a value of the wrong shape: {failure.message.rstrip('.')}"
    return f"{step} did not return: {failure.message}"


def build_failure_evidence(failure: Failure | None) -> dict[str, Any]:
    if failure is None:
        return {}
    evidence = {
        "step": failure.step,
        "error": failure.message,
        "traceback": failure.traceback,
        "output": failure.output,
        "screenshot": base64.b64encode(failure.screenshot or b"").decode(),
    }
    return {name: value for name, value in evidence.items() if value}


def _is_huge(number: Number) -> bool:
    return not -MAX_JSON_NUMBER < number < MAX_JSON_NUMBER


def _to_json(value: Any) -> Any:
    """Return JSON data in which an enum member is its name."""
    if isinstance(value, list | tuple):
        return list(map(_to_json, value))
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {str(key): _to_json(item) for key, item in value.items()}
    if isinstance(value, dict):
        return {"$": "map", "v": [[_to_json(key), _to_json(item)] for key, item in value.items()]}
    if isinstance(value, Constant):
        return value.value
    return str(value) if isinstance(value, str) else wire.tagged(value)


def _format_data(value: Any) -> str:
    """Return `repr(value)`, but with the members of a set in a stable order."""
    if isinstance(value, frozenset):
        return "{" + ", ".join(sorted(map(_format_data, value))) + "}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_format_data(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(_format_data, value)) + "]" if isinstance(value, list) else repr(value)
