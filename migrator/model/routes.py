"""The names of an adapter's functions on each route."""

from migrator.model.save_key import MAIN_ROUTE


def function_for(verb: str, route: str) -> str:
    return verb if route == MAIN_ROUTE else f"{verb}_{route}"
