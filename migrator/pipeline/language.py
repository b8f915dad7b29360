"""Whether a build's source shows that the player's language may matter to it."""

import functools
import re

from migrator.model.build import Build

SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|lua|gd|html)$")
LOOKS_AT_LANGUAGE = re.compile(rb"\blocale\b|gettext|\bIntl\.|toLocale|navigator\.language|\bLANG")


@functools.lru_cache(maxsize=1)
def looks_at_language(build: Build) -> bool:
    # .NET writes and reads numbers by the player's culture unless it is told not to.
    if build.runtime == "command" and build.adapter.endswith(".cs"):
        return True
    sources = (build.overlay.get(path) or build.tree.peek(path) for path in build.tree.files if SOURCE.search(path))
    return any(LOOKS_AT_LANGUAGE.search(source or b"") for source in sources)
