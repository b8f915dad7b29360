import pytest

from tests.formats.test_validation import DECODE, PICKLED
from tests.snapshots.support import BREAK_V1
from tests.support.garden import ADAPTER, CONTENT, RULES, STORAGE, errors, found, migrate

CONFIG = {"migrator.toml": 'version_field = "version"\n'}


def add_field(game):
    return game.replace(RULES, "self.fair = None\n", "self.fair = None\n        self.gnomes = 0\n")


def test_a_new_field_needs_a_new_number(game, verify):
    assert verify(add_field(game)).passed
    report = verify(game.write(CONFIG))
    assert errors(report) == {("version-unchanged", "gnomes")}
    assert report.errors[0].message == "`gnomes` was added since v1, but `version` is still 1. Raise it."
    assert verify(migrate(game)).passed


def test_new_ids_and_new_scenarios_are_no_change_of_format(game, verify):
    game.write(CONFIG).replace(CONTENT, '"kale"]', '"kale", "leek"]').replace(ADAPTER, "PETS[:2]", "PETS")
    assert found(verify(game), "version-unchanged") == {}


def test_a_format_may_change_again_before_its_release(game, verify):
    migrate(game).write(CONFIG).commit()
    assert verify(add_field(game)).passed


def test_a_number_that_falls_is_a_fault(game, verify):
    game.write(CONFIG).replace(STORAGE, "version=VERSION", "version=0")
    assert errors(verify(game)) == {("version-unchanged", "version")}


def test_a_field_that_no_save_has_is_unproven(game, verify):
    assert "version_field" in found(verify(game.write({"migrator.toml": 'version_field = "meta.v"'})), "unproven")


@pytest.mark.long
@pytest.mark.parametrize("frozen", [False, True])
def test_todays_decode_reads_an_old_binary_save(garden, verify, cli, frozen):
    garden.append(ADAPTER, PICKLED).commit("v1")
    add_field(garden).append(ADAPTER, DECODE).write(CONFIG)
    if frozen:
        cli(garden, "snapshot")
        garden.append("migrator.toml", BREAK_V1)
    assert errors(verify(garden)) == {("version-unchanged", "gnomes")}
