"""What `observe` leaves out is found in the saved data and in the running game."""

import pytest

from migrator import render
from tests.support.garden import (
    ADAPTER,
    CONTENT,
    MOVE_BEDS,
    RULES,
    STORAGE,
    add_field,
    errors,
    found,
    gaps,
    in_scenarios,
    migrate,
    on_load,
    rename,
    without,
)
from tests.support.repo import Repo
from tests.support.simulation import list_findings

MEDALS = {f"medals/grew_{bed}" for bed in ("ruze", "mak", "len")}


@pytest.fixture
def bare(garden):
    without(garden, "observe", "catalog").commit("v1")
    return garden


@pytest.fixture
def visitors(garden):
    """With progress that `observe` does not show."""
    add_field(add_field(garden, "steps", "0"), "visitors", "[]")
    in_scenarios(garden, "garden.steps += 31", 'garden.steps += 977\ngarden.visitors += ["wren", "mole"]').commit("v1")
    return garden


def test_a_right_rename_passes_with_no_observe(bare, verify):
    report = verify(rename(bare))
    assert (report.verdict, list_findings(report)) == (
        "passed",
        [f"warning pairing-guessed {name}" for name in ("beds", "medals")],
    )
    assert report.reach.read == ("saved data", "running game")


def test_a_forgotten_id_is_paid_again_with_no_observe(bare, verify):
    paid = found(verify(rename(bare, MOVE_BEDS)), "double-reward")
    assert set(paid) == MEDALS
    assert {each.evidence["found_in"] for each in paid.values()} == {"saved data"}


def test_found_facts_reach_expect_under_their_field_names(bare, verify):
    bare.replace(CONTENT, ', "kale"', "")
    bare.append(
        ADAPTER,
        """
        def expect(before, ctx):
            before["balances"]["gold"] += 4 * before["ids"]["seeds"].pop("kale", 0)
            return before
        """,
    )
    assert verify(migrate(bare, 'data["gold"] += 4 * data["seeds"].pop("kale", 0)')).passed
    assert list_findings(verify(bare.replace(STORAGE, "+= 4 *", "+= 3 *"))) == ["review balance-changed gold"]


def test_observe_narrows_nothing(visitors, verify):
    report = verify(migrate(visitors, 'data["visitors"] = data["visitors"][:1]\ndata["steps"] //= 2'))
    assert list_findings(report) == ["error id-lost visitors/mole", "review balance-changed steps"]
    assert "Found in: the saved data" in render(report, "text")


def test_an_observed_fact_is_reported_once_whatever_its_field_is_called(garden, verify):
    garden.replace(ADAPTER, '"gold": garden.gold', '"purse": garden.gold').replace(ADAPTER, '"pets"', '"animals"')
    garden.commit("v1")
    report = verify(
        migrate(
            garden,
            'data["gold"] -= 7\ndata["pets"] = [pet for pet in data["pets"] if pet != "hen"]\ndata["fair"] = None',
        )
    )
    assert errors(report) == {("balance-changed", "purse"), ("id-lost", "animals/hen"), ("state-changed", "fair")}


def test_a_path_may_be_ignored(visitors, verify):
    visitors.write({"migrator.toml": '[ignore]\n"visit*" = "They leave at each update."\n'})
    report = verify(migrate(visitors, 'data["visitors"] = []'))
    assert report.passed
    assert gaps(report)["field", "visitors"] == "ignored by the config"


def test_a_field_that_moves_is_followed(visitors, verify):
    visitors.replace(RULES, "self.steps = 0", 'self.stats = {"steps": 0}').replace(
        ADAPTER, "garden.steps", 'garden.stats["steps"]'
    )
    assert errors(verify(visitors)) == {("balance-changed", "stats.steps")}
    assert verify(migrate(visitors, 'data["stats"] = {"steps": data["steps"]}')).passed


def test_a_removed_field_is_a_review(visitors, verify):
    visitors.replace(RULES, "self.steps = 0", "pass").replace(ADAPTER, "garden.steps +=", "_ =")
    [finding] = verify(visitors).findings
    assert (finding.severity, finding.subject, finding.evidence["relation"]) == ("review", "steps", "removed")


def test_changed_texts_and_tuning_are_reviews(garden, verify):
    add_field(add_field(garden, "motto", '"Grow well"'), "pace", "1.5").commit("v1")
    garden.replace(RULES, "Grow well", "Grow tall")
    report = verify(migrate(garden, 'data["motto"], data["pace"] = "Welcome back", 2.5'))
    assert list_findings(report) == ["review balance-changed pace", "review state-changed motto"]


def test_progress_that_is_lost_though_the_fresh_run_had_other_random_numbers(garden, verify):
    in_scenarios(add_field(garden, "luck", "0"), bloom='garden.luck = __import__("random").randint(5, 10**6)').commit(
        "v1"
    )
    garden.replace(ADAPTER, "garden.luck =", '__import__("random").random(); garden.luck =')
    assert verify(garden).passed
    assert errors(verify(migrate(garden, 'data["luck"] = 0'))) == {("balance-changed", "luck")}


def test_the_running_game_shows_what_equal_data_now_means(garden, verify):
    garden.replace(
        STORAGE, "dict(vars(garden), ", "dict(vars(garden), pets=[content.PETS.index(pet) for pet in garden.pets], "
    )
    without(on_load(garden, "garden.pets = [content.PETS[place] for place in garden.pets]"), "observe", "catalog")
    garden.replace(ADAPTER, "content.PETS[0]", '"cat"').replace(ADAPTER, "content.PETS[:2]", '["cat", "hen"]').commit(
        "v1"
    )
    lost = found(verify(garden.replace(CONTENT, '["cat"', '["bee", "cat"')), "id-lost")
    assert lost["pets/hen"].evidence["found_in"] == "running game"


def test_what_every_build_drops_on_load_is_no_fault_and_what_only_the_new_one_does_is(garden, verify):
    add_field(add_field(garden, "open_menu", "0"), "steps", "0")
    in_scenarios(garden, bloom="garden.open_menu, garden.steps = 4, 977")
    garden.replace(STORAGE, "dict(vars(garden), ", "dict(vars(garden), open_menu=0, ").commit("v1")
    assert verify(garden.append(STORAGE, "\n")).passed
    assert ("balance-changed", "steps") in errors(
        verify(garden.replace(STORAGE, "open_menu=0", "open_menu=0, steps=0"))
    )


def test_a_copy_of_the_old_save_may_keep_old_ids(bare, verify):
    keep = '    (ctx.dir / "garden.bak").write_bytes((ctx.dir / "garden.json").read_bytes())\n    return storage.parse'
    assert verify(rename(bare.replace(ADAPTER, "    return storage.parse", keep))).passed


def test_the_account_names_what_was_not_checked(garden, verify):
    without(add_field(garden, "title", "None"), "resume")
    garden.replace(
        ADAPTER,
        "def save(garden, ctx):\n",
        'def save(garden, ctx):\n    (ctx.dir / "map.bin").write_bytes(bytes(range(200)))\n',
    )
    garden.commit("v1")
    report = verify(garden.append(STORAGE, "\n"))
    reach = report.reach
    assert (reach.fields, reach.fields_played, reach.ids, reach.ids_played, reach.ids_edited) == (11, 9, 13, 12, 1)
    assert set(gaps(report)) == {
        ("file", "dir/map.bin"),
        ("field", "title"),
        ("field", "version"),
        ("step", "resume"),
        ("scenario", "sprout"),
        ("scenario", "bloom"),
    }


def test_a_side_file_is_compared_like_the_main_file(garden, verify):
    diary = """\
    if not (ctx.dir / "diary.json").exists():
        (ctx.dir / "diary.json").write_text(storage.json.dumps(garden.beds))
"""
    garden.replace(ADAPTER, "def save(garden, ctx):\n", f"def save(garden, ctx):\n{diary}").commit("v1")
    assert errors(verify(rename(garden))) == {("id-orphaned", f"diary/{bed}") for bed in ("ruze", "mak", "len")}
    spoil = '    (ctx.dir / "diary.json").write_text("[]")\n    return storage.parse'
    assert "diary/ruze" in found(verify(garden.replace(ADAPTER, "    return storage.parse", spoil)), "id-lost")


def test_a_save_is_compared_though_the_game_crashes_in_its_fresh_run(visitors, verify):
    visitors.replace(RULES, "def enter_fair(self):\n", "def enter_fair(self):\n        self.stall.open()\n")
    assert verify(visitors).verdict == "unproven"
    assert errors(verify(migrate(visitors, 'data["steps"] *= data["steps"] < 100'))) == {("balance-changed", "steps")}


def test_a_first_tier_that_is_stored_as_zero_is_dropped_and_earned_again(garden, verify):
    tiers = "self.tiers = {bed: {'tier': 0} for bed in self.beds} | self.tiers\n        due = ["
    add_field(garden, "tiers", "{}").replace(RULES, "due = [", tiers).commit("v1")
    report = verify(
        on_load(garden, 'garden.tiers = {name: each for name, each in garden.tiers.items() if each["tier"]}')
    )
    assert ("reload-drift", "tiers/ruze") in errors(report)


def test_a_record_that_each_load_adds_again(garden, verify):
    add_field(garden.append(CONTENT, 'TOOLS = ["hoe", "rake"]\n'), "shed", "{}")
    in_scenarios(garden, bloom='garden.shed = {"hoe": 1, "rake": 3}').commit("v1")
    garden.replace(RULES, "self.shed = {}", "self.tools = []").replace(
        ADAPTER, "garden.shed = ", "garden.tools = content.listed("
    )
    garden.replace(ADAPTER, '"rake": 3}', '"rake": 3})')
    garden.append(CONTENT, 'def listed(counts):\n    return [{"slug": name, "n": n} for name, n in counts.items()]\n')
    assert errors(verify(migrate(garden, 'data["tools"] = content.listed(data["shed"])'))) == set()
    on_load(garden, 'garden.tools += content.listed({"hoe": 1}) if garden.tools else []')
    assert "reload-drift" in {rule for rule, _ in errors(verify(garden))}


def test_deleting_observe_is_told(game, verify):
    report = verify(without(game, "observe"))
    assert (report.passed, list(found(report, "observation-dropped"))) == (True, ["observe"])


def test_files_that_differ_by_a_number_are_one_map(garden, verify):
    write = """\
    for n, pet in enumerate(garden.pets):
        (ctx.dir / f"{n}_bond.json").write_text(storage.json.dumps({"days": garden.gold + n}))
"""
    garden.replace(ADAPTER, "def save(garden, ctx):\n", f"def save(garden, ctx):\n{write}").commit("v1")
    garden.replace(ADAPTER, "garden.gold + n", 'garden.gold + n - 9 * hasattr(garden, "old")')
    report = verify(on_load(migrate(garden), 'if data["version"] < VERSION:\n    garden.old = True'))
    assert "review state-changed bond.*.days" in list_findings(report)


def test_a_record_that_moved_to_another_table_is_no_longer_restored(garden, verify):
    add_field(add_field(garden, "tools", "{}"), "sheds", '{name: {"saw": {"n": 0}, "axe": {"n": 0}} for name in "ab"}')
    in_scenarios(garden, bloom='garden.tools.update(hoe={"n": 4}, rake={"n": 2})').commit("v1")
    garden.append(CONTENT, 'TOOLS = ["hoe", "rake", "saw", "axe"]\n').replace(
        ADAPTER, "garden.tools", 'garden.sheds["a"]'
    )
    assert errors(verify(migrate(garden, 'data["sheds"]["a"].update(data.pop("tools"))'))) == set()
    forget = 'if data["version"] == VERSION and "hoe" in garden.sheds["a"]:\n    garden.sheds["a"]["hoe"]["n"] = 0'
    assert ("reload-drift", "sheds.a.hoe.n") in errors(verify(on_load(garden, forget)))


@pytest.mark.parametrize(("step", "findings"), [("*= 10", []), ("+= 90", ["review balance-changed steps"])])
def test_a_load_must_scale_a_balance_as_new_players_have_it(visitors, verify, step, findings):
    visitors.replace(ADAPTER, "+= 31", "+= 310").replace(ADAPTER, "+= 977", "+= 9770")
    assert list_findings(verify(migrate(visitors, f'data["steps"] {step}'))) == findings


def test_a_time_stamp_does_not_hide_that_a_load_restores_nothing(tmp_path, verify):
    adapter = """
        import json, time
        def load(ctx):
            return {"gold": 0, "saved_at": time.time(), "born": [time.time() * 1000]}
        def scenario_rich(ctx):
            ctx.advance(5)
            return load(ctx) | {"gold": 9}
        def save(game, ctx):
            (ctx.dir / "save.json").write_text(json.dumps(game))
    """
    repo = Repo(tmp_path / "game").write({"migrator_adapter.py": adapter})
    repo.commit("v1")
    report = verify(repo.write({"notes.txt": ""}))
    assert report.verdict == "unproven"
    assert any("restores none of the progress" in each.message for each in report.findings)


def test_a_field_that_was_renamed_and_not_migrated_is_told_by_both_names(tmp_path, verify):
    adapter = """
        import json
        def new(ctx):
            return {"name": None, "gold": 0}
        def scenario_ada(ctx):
            return {"name": "Ada", "gold": 9}
        def save(game, ctx):
            (ctx.dir / "save.json").write_text(json.dumps(game))
        def load(ctx):
            saved = json.loads((ctx.dir / "save.json").read_text())
            return {key: saved.get(key) for key in new(ctx)}
    """
    repo = Repo(tmp_path / "game").write({ADAPTER: adapter})
    repo.commit("v1")
    [error] = verify(repo.replace(ADAPTER, '"name"', '"hero"')).errors
    assert error.subject == "hero" and "It replaces `name` of v1." in error.message
