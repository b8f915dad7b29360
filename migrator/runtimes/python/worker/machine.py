"""Gives Python a player's language, though its locale is not installed, and a default encoding as Windows has one."""

from __future__ import annotations

import abc
import builtins
import io
import os
import sys
from typing import Any

from .standin import replace


def pin() -> None:
    """As the variables say. Libraries must be imported later, since they keep what they find."""
    if "MIGRATOR_LOCALE" in os.environ:
        _pin_locale(os.environ["MIGRATOR_LOCALE"], os.environ["MIGRATOR_PLAIN_LOCALE"])
    if "MIGRATOR_ENCODING" in os.environ:
        _pin_encoding(os.environ["MIGRATOR_ENCODING"])


def _pin_locale(own: str, plain: str) -> None:
    """Only its name changes. The C library's formats would depend on which locales are installed."""
    import locale

    categories = [value for name, value in vars(locale).items() if name.startswith("LC_")]
    current = {**dict.fromkeys(categories, "C"), locale.LC_CTYPE: own}
    real = vars(locale)["_setlocale"]

    def set_locale(category: int, name: str | None = None) -> str:
        if name is None:
            return current.get(category) or str(real(category))
        is_own = name == "" or name.partition(".")[0] == own.partition(".")[0]
        try:
            result = real(category, plain if is_own else name)
        except locale.Error:
            if not is_own:
                raise
        for each in categories if category == locale.LC_ALL else [category]:
            current[each] = own if is_own else result
        return current[category]

    vars(locale)["_setlocale"] = set_locale
    # Only Windows has this, which asks the system and not the variables.
    replace(sys.modules["_locale"], "_getdefaultlocale", lambda real: tuple(own.split(".")))
    # At start Python fell back on ASCII, where it would have had the player's characters.
    set_locale(locale.LC_CTYPE, "")


def _pin_encoding(default: str) -> None:
    import locale

    def chosen(encoding: str | None) -> str:
        return default if encoding in (None, "locale") else str(encoding)

    def open_file(
        real: Any, file: Any, mode: str = "r", buffering: int = -1, encoding: Any = None, *args: Any, **options: Any
    ) -> Any:
        return real(file, mode, buffering, encoding if "b" in mode else chosen(encoding), *args, **options)

    real_wrapper = io.TextIOWrapper

    class LikeTheReal(abc.ABCMeta):
        """What `open` returns is still an instance."""

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, real_wrapper) if cls is TextIOWrapper else super().__instancecheck__(value)

    class TextIOWrapper(io.TextIOWrapper, metaclass=LikeTheReal):
        def __init__(self, buffer: Any, encoding: str | None = None, *args: Any, **options: Any) -> None:
            super().__init__(buffer, chosen(encoding), *args, **options)

    vars(io)["TextIOWrapper"] = TextIOWrapper
    for module in (builtins, io):
        replace(module, "open", open_file)
    replace(io, "text_encoding", lambda real, encoding, stacklevel=2: chosen(encoding))
    replace(locale, "getpreferredencoding", lambda real, do_setlocale=True: default)
    replace(locale, "getencoding", lambda real: default)
