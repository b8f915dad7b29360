"""Keeps the secrets that an installer is given out of messages and out of the cache."""

import re
from collections.abc import Mapping
from urllib.parse import quote

SECRET_NAME = re.compile(r"token|auth(?!or)|passw|secret|credential|(?<![a-z])(key|pat)$", re.IGNORECASE)
USER_INFO = re.compile(r"(?<=://)(?!git@|\$\{)[^/\s\"']+@")
SHORTEST = 6
"""A shorter value is no secret, and would be found everywhere."""


def referenced(text: str) -> set[str]:
    """The variables that a settings file names, as `${NAME}`, `${NAME?}` or `${NAME:-default}`."""
    return set(re.findall(r"\$\{(\w+)", text))


def unexpand(text: str, variables: Mapping[str, str]) -> str:
    """Puts `${NAME}` in the place of each value."""
    for name, value in sorted(variables.items(), key=lambda item: -len(item[1])):
        if len(value) >= SHORTEST:
            text = text.replace(value, f"${{{name}}}").replace(quote(value, safe=""), f"${{{name}}}")
    return text


def redact(text: str, env: Mapping[str, str], names: set[str]) -> str:
    """Hides logins in URLs, and the values of these variables and of any that is named as a secret."""
    secrets = {name: value for name, value in env.items() if name in names or SECRET_NAME.search(name)}
    return unexpand(USER_INFO.sub("****@", text), secrets)
