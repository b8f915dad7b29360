from hypothesis import given
from hypothesis import strategies as st

from migrator.features.explore.shrinking import shrink
from migrator.model.recipe import Recipe


def shrunk(moves, fails):
    recipe = Recipe(revision="v1", start="scenario_late", seed=0, actions=tuple(moves))
    result = shrink(recipe, lambda recipes: [each for each in recipes if fails("".join(each.actions))], ["new"])
    return result.start, "".join(result.actions)


@given(st.lists(st.text("abcxyz", max_size=12), min_size=4, max_size=4))
def test_only_the_moves_that_matter_are_left(noise):
    def fails(moves):
        rest = iter(moves)
        return all(move in rest for move in "abc")

    assert shrunk("{}a{}b{}c{}".format(*noise), fails) == ("new", "abc")


def test_moves_that_can_only_go_together_do():
    assert shrunk("(xa)x(b)x", lambda moves: moves.count("(") == moves.count(")") and "b" in moves) == ("new", "b")
