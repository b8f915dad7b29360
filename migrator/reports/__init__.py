"""One format a file. Each has a `render(report) -> str`."""

import importlib

from migrator.model.errors import UsageError, did_you_mean
from migrator.model.report import Report

FORMATS = ("text", "json", "junit", "markdown", "github", "html")


def render(report: Report, format_name: str) -> str:
    """The report in one of `FORMATS`."""
    if format_name not in FORMATS:
        raise UsageError(f"There is no format `{format_name}`.{did_you_mean(format_name, FORMATS)}")
    text: str = importlib.import_module(f"{__name__}.{format_name}_format").render(report)
    return text
