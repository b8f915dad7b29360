"""The report as JSON. `schemas/report.schema.json` describes it."""

import re

import msgspec

from migrator.model.report import Report
from migrator.reports.digest import CONTROL, LOG_COMMAND

# JSON's own escapes lose nothing, and keep a terminal or a CI runner from obeying the game's text.
ACTIVE = re.compile(rf"(?!\n){CONTROL}|{LOG_COMMAND}")


def render(report: Report) -> str:
    text = msgspec.json.format(msgspec.json.encode(report), indent=2).decode()
    return ACTIVE.sub(lambda match: f"\\u{ord(match[0]):04x}", text) + "\n"
