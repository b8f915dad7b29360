"""Finds where a file that a player sent has to lie, and by which route, for a build to load it."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from migrator.execution.plans import Plans
from migrator.features.snapshots.exports import as_storage, keys_named_in
from migrator.model.call import Failure
from migrator.model.results import CapturedState, LoadResult
from migrator.model.save import AREAS, NO_SAVE, Save

BYTE_ORDER_MARK = b"\xef\xbb\xbf"
NAMED_PATH = re.compile(r"""['"]((?:dir|home)[/\\][^'"]+)['"]""")
"""As an error about a missing file quotes it."""


@dataclass
class Locator:
    """`files` are by their paths in what was sent. `at` is where the user says that they belong."""

    files: Mapping[str, bytes]
    clock: float
    at: str | None
    found: dict[str, tuple[Save, LoadResult]] = field(default_factory=dict)
    """By route."""
    failures: dict[str, Failure] = field(default_factory=dict)
    """By route: an error that came from these files, and not from the lack of a save."""

    def try_on(self, samples: Sequence[Save], plans: Plans) -> None:
        """`samples` are saves that the build wrote on this route."""
        without = plans.load_and_resume(Save(NO_SAVE.files, self.clock))
        initial = plans.find_initial_state() or CapturedState()
        is_observed, unplayed = "observe" in plans.metadata.functions, [without]
        if initial.save and not is_observed:
            unplayed.append(plans.load_and_resume(Save(initial.save.files, self.clock)))
        known = [path for sample in samples for path in _files_in(sample)]
        # Among several files of a new game, a wrong one would pass for the save by merely differing.
        new_game = _files_in(initial.save) if initial.save else []
        known += new_game if len(new_game) == 1 else []
        known += [re.sub(r"\\+", "/", path) for path in NAMED_PATH.findall(_message(without))]
        in_a_page = plans.runner.build.runtime == "browser" and self.at is None
        exports = self._exports(initial.save, plans.load_and_save(Save({}, self.clock))[1]) if in_a_page else ()
        # A page goes on after an uncaught error.
        usual = {_message(without), *(error.message for error in without.errors)}
        for save in itertools.chain(exports, self._candidates(known)):
            visit = plans.load_and_resume(save)
            is_shown = _get_game(visit.loaded) not in (None, _get_game(without.loaded), _get_game(initial))
            if not visit.failure and (is_shown or (not is_observed and _saves_progress(visit, unplayed))):
                self.found[plans.route] = save, visit
                return
            for failure in (each for each in (visit.failure, *visit.errors) if each and each.message not in usual):
                self.failures.setdefault(plans.route, failure)

    def _exports(self, blank: Save | None, failure: Failure | None) -> Iterator[Save]:
        """`failure` is that of saving a new game."""
        for name, content in self.files.items() if len(self.files) == 1 else ():
            keys = keys_named_in(failure.message if failure else "")
            layouts = (
                () if name.startswith("storage/") else as_storage(content.removeprefix(BYTE_ORDER_MARK), blank, keys)
            )
            yield from (Save(files, self.clock) for files in layouts)

    def _candidates(self, known: list[str]) -> Iterator[Save]:
        # Mail and editors add these on the way.
        clean = {name: data.removeprefix(BYTE_ORDER_MARK).replace(b"\r\n", b"\n") for name, data in self.files.items()}
        for paths in dict.fromkeys(self._layouts(known)):
            for files in [self.files, clean][: 1 + (clean != self.files)]:
                yield Save(dict(zip(paths, files.values(), strict=True)), self.clock)

    def _layouts(self, known: list[str]) -> Iterator[tuple[str, ...]]:
        names = list(self.files)
        if self.at is not None:
            yield tuple(self.at + name for name in names) if self.at.endswith("/") else (self.at,)
            return
        if all("/" in name and name.partition("/")[0] in AREAS for name in names):
            yield tuple(names)
        for folder in [
            "dir/",
            *(path.removesuffix(name) for path in known for name in names if path.endswith(f"/{name}")),
        ]:
            yield tuple(folder + name for name in names)
        yield from ((path,) for path in known if len(names) == 1)


def _get_game(state: CapturedState | None) -> object:
    return state and (state.observation or state.game)


def _files_in(save: Save) -> list[str]:
    return [path for path in save.files if not path.endswith("/")]


def _saves_progress(visit: LoadResult, unplayed: list[LoadResult]) -> bool:
    """Only the files that a new game writes count, as a file in the wrong place is still there after a save."""
    own, *others = (each.resumed.save if each.resumed else None for each in (visit, *unplayed))
    return own is not None and all(
        any(own.files.get(path) != content for path, content in other.files.items()) for other in filter(None, others)
    )


def _message(visit: LoadResult) -> str:
    return visit.failure.message if visit.failure else ""
