"""Three ways in which an earlier report may still hold, the cheapest first."""

from functools import cached_property

import msgspec

from migrator.cache import code_version
from migrator.execution import repeats
from migrator.model.digest import key_of
from migrator.model.errors import Unavailable
from migrator.model.report import Report
from migrator.model.request import Request
from migrator.pipeline.language import looks_at_language
from migrator.pipeline.project import REPLAYS, Project
from migrator.pipeline.selection import Selection


class ReportCache:
    def __init__(self, project: Project, selection: Selection, request: Request) -> None:
        self._scheduler, self._new = project.scheduler, selection.new
        self._results, self._cache = project.scheduler.results, project.scheduler.results.inputs
        self._key = _key_of(project, selection, request)

    def for_these_files(self) -> Report | None:
        return _report(self._cache.get(key_of(self._key, self._new.id), self._new) if self._key else None)

    def for_the_files_read(self) -> Report | None:
        """The edit is to files that neither the game nor the verifier looked at. Its findings have no lines yet."""
        return _report(self._cache.get(key_of(self._lasting_key, "read"), self._new) if self._lasting_key else None)

    def for_the_same_outcomes(self) -> Report | None:
        """The new build does with every save what it did before. Its findings have no lines yet."""
        if not (self._lasting_key and (entry := self._cache.get(self._lasting_key, self._new))):
            return None
        encoded, record = msgspec.msgpack.decode(entry, type=tuple[bytes, repeats.Record])
        if not repeats.is_repeated(record, self._scheduler, self._new):
            return None
        self._keep_by_reads(encoded)
        return _report(encoded)

    def keep_judged(self, report: Report) -> None:
        # What is unproven may be mended by a file that nothing has asked for by name.
        if self._lasting_key and self._is_whole and report.verdict != "unproven":
            encoded = msgspec.json.encode(report)
            entry = msgspec.msgpack.encode((encoded, repeats.record(self._scheduler, self._new)))
            self._cache.put(self._lasting_key, entry, self._cache.of_run(self._new, with_launches=False), alone=True)
            self._keep_by_reads(encoded)

    def keep_located(self, report: Report) -> Report:
        """Gives it as a later run will get it."""
        encoded = msgspec.json.encode(report)
        if self._key and self._is_whole and self._results.knows_inputs:
            self._cache.put(key_of(self._key, self._new.id), encoded, self._cache.of_run(self._new))
        return msgspec.json.decode(encoded, type=Report)

    def _keep_by_reads(self, encoded: bytes) -> None:
        if self._is_whole and self._results.knows_inputs:
            self._cache.put(key_of(self._lasting_key, "read"), encoded, self._cache.of_run(self._new))

    @property
    def _is_whole(self) -> bool:
        return self._results.complete and not self._scheduler.context.with_local_packages

    @cached_property
    def _lasting_key(self) -> str | None:
        try:
            return self._key and key_of(self._key, looks_at_language(self._new))
        except Unavailable:
            return None


def _report(encoded: bytes | None) -> Report | None:
    return msgspec.json.decode(encoded, type=Report) if encoded else None


def _key_of(project: Project, selection: Selection, request: Request) -> str | None:
    """Names every input but the new build's files, without reading any old tree. The commits stand for those."""
    try:
        new = project.scheduler.key(selection.new)
    except Unavailable:
        return None
    choice = selection.choice
    settings = [selection.settings(revision) for revision in choice.revisions]
    outside = selection.outside_inputs(settings)
    supported = [selection.frozen.is_supported(revision, selection.revision) for revision in choice.revisions]
    on_disk = project.files_under(REPLAYS), selection.frozen.id
    return key_of("report", code_version(), new, choice, settings, outside, supported, project.config, request, on_disk)
