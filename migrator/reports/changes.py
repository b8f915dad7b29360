"""Changes to IDs between two builds, for a terminal."""

from collections.abc import Iterator

from migrator.model.id_changes import IdChanges, Priced, SetChanges, Succession
from migrator.reports.details import as_text
from migrator.reports.digest import inert


def id_lines(changes: IdChanges) -> Iterator[str]:
    changed = {name: found for name, found in changes.sets.items() if found.retired or found.added or found.repriced}
    for name, found in changed.items():
        yield from map(inert, _set(name, found))
    if not changed:
        yield inert(f"No ID changed between {changes.old} and {changes.new}.")
    yield from (inert(f"This may be incomplete. {doubt}.") for doubt in changes.doubts)


def _set(name: str, found: SetChanges) -> Iterator[str]:
    yield f"{name} ({found.unchanged} unchanged), from {found.table or 'the saves alone'}"
    yield from map(_succession, found.retired)
    yield from (f"  new       {_priced(each)}" for each in found.added)
    yield from (f"  repriced  {old.id}: {_pay(old)} -> {_pay(new)}" for old, new in found.repriced)


def _succession(found: Succession) -> str:
    remarks = [found.basis] if found.new else ["no replacement"]
    remarks += [] if found.covered else ["no scenario holds it"]
    fate = f" -> {' + '.join(map(_priced, found.new))}" if found.new else ""
    return f"  removed   {_priced(found.old)}{fate}  [{', '.join(remarks)}]"


def _priced(each: Priced) -> str:
    return f"{each.id} (pays {_pay(each)})" if each.pays else each.id


def _pay(each: Priced) -> str:
    amounts = {balance: pay["v"] if isinstance(pay, dict) else pay for balance, pay in each.pays.items()}
    return ", ".join(f"{as_text(amount)} {balance}" for balance, amount in amounts.items()) or "nothing"
