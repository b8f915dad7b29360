"""What the verifier finds in the new build by itself, for `migrator doctor`."""

from dataclasses import dataclass

from migrator.analysis.analysis import Analysis
from migrator.analysis.messages import describe_failure
from migrator.decoding.cached import data_of
from migrator.features.ids.sets import describe_table, merge_id_sets
from migrator.model.results import CONTINUED_PLAY, LoadResult
from migrator.model.save_key import MAIN_ROUTE


@dataclass(frozen=True)
class Survey:
    decoded: list[str]
    """The saves' files that are read, by the verifier or by the adapter's `decode`."""
    undecoded: list[str]
    reads_game: bool
    tables: dict[str, str | None]
    """For each ID set, what lists it."""
    played_on: list[str]
    not_played_on: dict[str, str]
    """For each scenario, why not."""


def survey(analysis: Analysis) -> Survey | None:
    """Return None if the new build made no save."""
    fresh_runs = analysis.results.fresh_runs
    states = [run.play.played for run in fresh_runs if run.play.played and run.play.save]
    if not states:
        return None
    is_read: dict[str, bool] = {}
    for state in states:
        assert state.save
        data = data_of(state.save)
        is_read = dict.fromkeys(data.files.values(), True) | is_read
        is_read |= dict.fromkeys(data.undecoded, bool(state.decoded))
    obstacles = {
        run.save_key.scenario: _find_continued_play_obstacle(run.runs.main)
        for run in fresh_runs
        if run.save_key.route == MAIN_ROUTE and run.runs and not run.runs.main.failure
    }
    return Survey(
        decoded=sorted(path for path in is_read if is_read[path]),
        undecoded=sorted(path for path in is_read if not is_read[path]),
        reads_game=any(state.game and state.game.decode() for state in states),
        tables={name: describe_table(each) for name, each in merge_id_sets(analysis.latest_context).items()},
        played_on=[name for name, obstacle in obstacles.items() if not obstacle],
        not_played_on={name: obstacle for name, obstacle in obstacles.items() if obstacle},
    )


def _find_continued_play_obstacle(load: LoadResult) -> str | None:
    if load.continued_play_failure:
        return f"on a loaded game, {describe_failure(load.continued_play_failure)}"
    return None if CONTINUED_PLAY in load.states else "start from `ctx.game` where there is one"
