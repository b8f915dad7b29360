"""The scripts of a page that come from the game's own files."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from msgspec import Struct

from migrator.model.settings import Browser
from migrator.runtimes.javascript.bundling.sources import locate

COMMENT_OR_SCRIPT = re.compile(r"(?is)<!--.*?-->|<script\b([^>]*)>(.*?)</script\s*>")
ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
IMPORT_MAP = re.compile(r"""(?i)<script\b[^>]*\btype\s*=\s*["']?importmap""")


class Script(Struct, frozen=True):
    tag: str
    is_module: bool
    file: str | None = None
    """Its path in the tree, where it may be missing. None for an inline module."""
    code: str = ""


def scripts_of(html: str, page: str, browser: Browser) -> list[Script]:
    """Leaves out classic inline scripts, other sites', packages, and those that `urls` answers."""
    found = []
    for match in COMMENT_OR_SCRIPT.finditer(html):
        given = {name.lower(): "".join(values) for name, *values in ATTRIBUTE.findall(match[1] or "")}
        is_module, address = given.get("type") == "module", given.get("src")
        if not address:
            found += [Script(match[0], True, code=match[2])] if is_module else []
        elif not re.match(r"\w+:|//", address) and "node_modules/" not in address:
            file = locate(unquote(address), page, browser.root)
            url = f"/{file.removeprefix(f'{browser.root}/')}"
            if not any(fnmatchcase(url, re.sub(r"^(https?:)?//localhost", "", each)) for each in browser.urls):
                found.append(Script(match[0], is_module, file))
    return found
