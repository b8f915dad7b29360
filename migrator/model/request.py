"""What a user asked to have verified."""

from msgspec import Struct

from migrator.model.digest import key_of
from migrator.model.save_key import SaveKey


def shard_of(place: SaveKey, count: int) -> int:
    """Goes by names alone, so that machines agree whatever else they find. `x (snapshot)` goes with `x`."""
    return int(key_of(place.revision, place.scenario.partition(" (")[0]), 16) % count + 1


class Request(Struct, frozen=True, kw_only=True):
    old: tuple[str, ...] = ()
    """`--from`. Empty for the releases and the merge base."""
    new: str | None = None
    """`--to`. None for the working tree."""
    scenarios: tuple[str, ...] = ()
    chains: bool = False
    rollback: bool = False
    thorough: bool = False
    timeout: float | None = None
    shard: tuple[int, int] | None = None
    """`--shard I/N`."""
    show_explained: bool = False

    def wants(self, place: SaveKey) -> bool:
        """Whether the new build is to load this save."""
        return self.includes(place.scenario) and self.owns(place)

    def owns(self, place: SaveKey) -> bool:
        return not self.shard or shard_of(place, self.shard[1]) == self.shard[0]

    def includes(self, scenario: str) -> bool:
        return not self.scenarios or scenario in self.scenarios
