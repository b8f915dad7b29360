"""The history as git and the snapshots know it together. A snapshot remembers a release that the clone lacks."""

import glob
from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from migrator.config import Range
from migrator.git import Choice, remedies
from migrator.git.choosing import SHORT_ID
from migrator.model.build import Revision
from migrator.model.errors import Unavailable, UsageError
from migrator.model.snapshot import Manifest, Snapshot, Unreadable
from migrator.pipeline.project import Project
from migrator.pipeline.snapshots.reading import bulk_patterns, read_snapshots


class FrozenHistory:
    def __init__(self, project: Project) -> None:
        self._history, self._config = project.history, project.config
        self._looked_up: dict[str | None, Revision | None] = {}
        found = [self._unless_misnamed(entry) for entry in read_snapshots(project.folder)]
        self.snapshots = [entry for entry in found if isinstance(entry, Snapshot)]
        self.unreadable = [entry for entry in found if isinstance(entry, Unreadable)]
        self.bulk = bulk_patterns(project.folder)

    @property
    def id(self) -> object:
        """A manifest's hash stands for all of its files, which have been checked against it."""
        return [(snapshot.folder, snapshot.manifest.sha256) for snapshot in self.snapshots], self.unreadable

    def of(self, revision: Revision) -> tuple[Snapshot, ...]:
        return tuple(snapshot for snapshot in self.snapshots if snapshot.manifest.commit == revision.commit)

    def is_hidden(self, revision: Revision) -> bool:
        return revision.commit in self._frozen and self._in_git(revision.commit) is None

    def old_revisions(self, new: Revision, chosen: tuple[str, ...], as_changed: bool = False) -> Choice:
        """Git's choice, and each earlier revision that has a snapshot."""
        choice = self._choose(new, chosen, as_changed)
        named = [name for name in self._config.releases if not chosen and name == glob.escape(name) and name[0] != "!"]
        lacking = [name for name in named if not (self._in_git(f"refs/tags/{name}") or self._remembered(name))]
        if lacking and not choice.gaps:
            gap = f"`releases` names {', '.join(lacking)}, of which there is no tag or snapshot. Check the spelling."
            return Choice(choice.revisions, (gap,), choice.notes)
        return choice

    def _choose(self, new: Revision, chosen: tuple[str, ...], as_changed: bool) -> Choice:
        history, patterns = self._history, self._config.releases
        if not self.snapshots:
            return history.old_revisions(new, chosen, patterns, as_changed)
        if chosen:
            named = {name: None if self._in_git(name) else self._remembered(name) for name in chosen}
            in_git = [name for name, remembered in named.items() if not remembered]
            choice = history.old_revisions(new, in_git, patterns) if in_git else Choice(())
            more = [replace(revision, released=True) for revision in named.values() if revision]
        else:
            choice = history.old_revisions(new, (), patterns, as_changed)
            more = [revision for revision in self._frozen.values() if self._is_before(revision, new, as_changed)]
        known = {revision.commit for revision in choice.revisions}
        more = [revision for revision in dict.fromkeys(more) if revision.commit not in known]
        is_shallow = remedies.shallow() in choice.gaps
        if not (more or is_shallow):
            return choice
        revisions = sorted([*choice.revisions, *more], key=lambda revision: revision.date)
        revisions = [
            self._with_later(revision, revisions) if is_shallow or revision in more else revision
            for revision in revisions
        ]
        if is_shallow:
            return self._vouched(Choice(tuple(revisions), choice.gaps, choice.notes), new)
        # Where git chose nothing, its last gap says just that.
        return Choice(tuple(revisions), choice.gaps if choice.revisions else choice.gaps[:-1], choice.notes)

    def earlier(self) -> tuple[Revision, ...]:
        """The old builds of the next change: a tag on HEAD is among them."""
        return self.old_revisions(self._history.new_revision(None), (), as_changed=True).revisions

    def releases(self) -> list[Revision]:
        return [revision for revision in self.earlier() if revision.released]

    def canonical(self, name: str) -> Revision:
        """The revision under a name that lasts: a tag or its commit, never `HEAD` or a branch."""
        revision = self._in_git(name) or self._remembered(name) or self._history.revision(name)
        known = next((each for each in self.earlier() if each.commit == revision.commit), None)
        is_tag = self._in_git(f"refs/tags/{name}") is not None
        return known or replace(revision, name=name if is_tag else (revision.commit or "")[:SHORT_ID], released=is_tag)

    def covers(self, span: Range, revision: Revision) -> bool:
        if not self.snapshots:
            return self._history.covers(span, revision)
        ends = [self._end(name) for name in (span.first, span.last)]
        if span.only and not any(self._is_named(revision, name) for name in span.only):
            return False
        return (not ends[0] or self.descends(revision, ends[0])) and (not ends[1] or self.descends(ends[1], revision))

    def is_supported(self, revision: Revision, new: Revision) -> bool:
        """A build from before `oldest` still has to load all that came before it."""
        if not self._config.oldest:
            return True
        oldest = self._end(self._config.oldest, "`oldest`")
        return oldest is None or self.descends(revision, oldest) or not self.descends(new, oldest)

    def descends(self, later: Revision, earlier: Revision) -> bool:
        """Whether `later` is `earlier`, or was built on it."""
        if later.commit == earlier.commit or earlier.commit is None:
            return later.commit == earlier.commit
        hidden = self.is_hidden(later) or self.is_hidden(earlier)
        if not hidden and self._history.covers(Range(first=earlier.commit), later):
            return True
        if not (hidden or (self._is_cut and earlier.commit in self._frozen)):
            return False
        if (manifest := self._played(later)) and earlier.released:
            return self._frozen.get(earlier.commit, earlier).name in manifest.ancestors
        # Whatever its date, a release whose snapshot is checked out was not built on that checkout.
        return later.commit is None or (earlier.date <= later.date and not self._is_head(earlier))

    @cached_property
    def _frozen(self) -> dict[str | None, Revision]:
        manifests = sorted((snapshot.manifest for snapshot in self.snapshots), key=lambda each: bool(each.player))
        found: dict[str | None, Revision] = {}
        for manifest in manifests:
            revision = Revision(manifest.release, manifest.commit, manifest.date, manifest.released)
            found.setdefault(manifest.commit, revision)
        return found

    @cached_property
    def _is_cut(self) -> bool:
        return remedies.shallow() in self._history.old_revisions(self._history.new_revision(None), (), ()).gaps

    def _played(self, revision: Revision) -> Manifest | None:
        return next((snapshot.manifest for snapshot in self.of(revision) if not snapshot.manifest.player), None)

    def _in_git(self, name: str | None) -> Revision | None:
        if name not in self._looked_up:
            try:
                self._looked_up[name] = self._history.revision(name or "")
            except UsageError:
                self._looked_up[name] = None
        return self._looked_up[name]

    def _is_head(self, revision: Revision) -> bool:
        return (head := self._in_git("HEAD")) is not None and head.commit == revision.commit

    def _remembered(self, name: str) -> Revision | None:
        return next((each for each in self._frozen.values() if name in (each.name, each.commit)), None)

    def _end(self, name: str | None, where: str = "[[revisions]]") -> Revision | None:
        if name is None or (found := self._in_git(name) or self._remembered(name)):
            return found if name else None
        if self._is_cut:
            raise Unavailable(f"{where} names `{name}`, which this clone lacks. {remedies.shallow()}")
        raise UsageError(f"{where} names `{name}`, which is no tag, branch, commit or snapshot here.")

    def _is_named(self, revision: Revision, pattern: str) -> bool:
        return fnmatchcase(revision.name, pattern) or self._history.covers(Range(only=(pattern,)), revision)

    def _unless_misnamed(self, entry: Snapshot | Unreadable) -> Snapshot | Unreadable:
        if isinstance(entry, Snapshot):
            name, commit = entry.manifest.release, entry.manifest.commit
            if (true := self._in_git(f"refs/tags/{name}")) and true.commit and true.commit != commit:
                reason = f"it was frozen from commit {commit[:12]}, but {name} is {true.commit[:12]}"
                return Unreadable(entry.folder, name, reason)
        return entry

    def _is_before(self, revision: Revision, new: Revision, as_changed: bool) -> bool:
        tip = new if new.commit else self._in_git("HEAD")
        if tip is None:
            return False
        if revision.commit == tip.commit:
            return as_changed or self._history.tree(new).id != self._history.tree(tip).id
        if self.descends(tip, revision):
            return True
        return not self.descends(revision, tip) and (self._is_head(tip) or revision.date <= tip.date)

    def _with_later(self, revision: Revision, revisions: list[Revision]) -> Revision:
        def follows(stop: Revision) -> bool:
            manifest = self._played(stop) if revision.released and (self._is_cut or self.is_hidden(stop)) else None
            return revision.name in manifest.follows if manifest else self.descends(stop, revision)

        stops = [stop for stop in revisions if stop.released and stop.commit != revision.commit and follows(stop)]
        return replace(revision, later=tuple(stop.name for stop in stops))

    def _vouched(self, choice: Choice, new: Revision) -> Choice:
        """No snapshot can know of a tag that was made after it, so only a full list of releases closes the gap."""
        patterns = self._config.releases
        listed = [name for name in patterns if not name.startswith("!")]
        tip = new if new.commit else self._in_git("HEAD")
        lacking = [
            name
            for name in listed
            if not ((found := self._remembered(name)) and self._played(found))
            and not (tip and (found := self._in_git(name)) and found.commit == tip.commit)
        ]
        if not listed or any(map(glob.has_magic, listed)):
            gap = "Its snapshots were checked. To let them stand for the history, list each release under `releases`."
        elif lacking:
            gap = f"Its snapshots were checked, but there is none of {', '.join(lacking)}."
        else:
            note = "This is a shallow clone. Snapshots stand for the releases, and the merge base may not be checked."
            return Choice(choice.revisions, (), (*choice.notes, note))
        return Choice(choice.revisions, (*choice.gaps, gap), choice.notes)
