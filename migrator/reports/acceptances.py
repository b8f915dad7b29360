"""Formats `[[accept]]` entries for `migrator accept` and `migrator review`. The caller makes the text inert."""

from collections.abc import Sequence

from migrator.model.settings import Acceptance
from migrator.reports.digest import names


def format_acceptance(entry: Acceptance) -> str:
    amount = "" if entry.amount is None else f", up to {entry.amount:+}"
    return f"{entry.rule} {entry.subject}{amount}, in saves from {names(entry.releases) or 'any build'}"


def format_merge_base_warning(commits: Sequence[str]) -> str:
    return f"{names(list(commits))} is the merge base. If that moves before this is merged, accept it again."
