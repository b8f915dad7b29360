"""Puts screenshots into files, since a terminal cannot show them."""

import base64
import contextlib
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from migrator.model.report import Report


def screenshot_file(evidence: Mapping[str, Any]) -> str | None:
    """It is in the cache, and is pruned with it."""
    if "screenshot" not in evidence:
        return None
    from migrator.cache import cache_folder
    from migrator.model.digest import digest
    from migrator.runtimes.cached_folder import cached_folder

    # A full disk or a mangled shard must not cost the verdict.
    with contextlib.suppress(OSError, ValueError, TypeError):
        picture = base64.b64decode(evidence["screenshot"])
        file = cached_folder(cache_folder(), "screenshots", digest(picture), lambda folder: None) / "page.png"
        file.write_bytes(picture)
        return str(file)
    return None


def with_screenshot_files(report: Report) -> Report:
    findings = (
        replace(each, evidence=each.evidence | {"screenshot_file": file})
        if (file := screenshot_file(each.evidence))
        else each
        for each in report.findings
    )
    return replace(report, findings=tuple(findings))
