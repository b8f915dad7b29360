"""Saves of several files: side files, other slots, backups, leftovers, and files that cannot be decoded."""

import json

import pytest

from tests.analysis.example_game import assert_findings, assert_reported, verify_change

SIDE_FILES = {
    "diary.json": b'{"pages": 12}',
    "map.bin": bytes(range(200)),
    "save.json.bak": b'{"pages": 12, "chapter": 2}',
}


def write_to(file_name, **initial_files):
    """Return a `write` that saves to `file_name`, and creates the other files once."""

    def write(game, files):
        for name, content in initial_files.items():
            files.setdefault(name, content or json.dumps(game | {"steps": 5}).encode())
        files[file_name] = json.dumps(game).encode()

    return write


def read_from(*file_names, update=None):
    """Return a `read` of the first file that exists. `update` changes the files of a save of version 1."""

    def read(files):
        game = json.loads(next(files[name] for name in file_names if name in files))
        if update and game["version"] == 1:
            update(files)
        return game

    return read


@pytest.mark.parametrize("content", [None, b'{"pages": 1}'], ids=["deleted", "overwritten"])
@pytest.mark.parametrize("name", [*SIDE_FILES, "slot2.json"])
def test_a_file_that_the_load_destroys(name, content):
    def destroy_file(files):
        files.update({name: content}) if content else files.pop(name)

    old = {"write": write_to("save.json", **{name: SIDE_FILES.get(name)})}

    def write(game, files):
        """Only a new game gets the file, so that no later `save` restores it."""
        (write_to("save.json") if files else old["write"])(game, files)

    changes = {"old": old, "write": write, "is_observed": True}
    assert_findings(verify_change(**changes))
    assert verify_change(read=read_from("save.json", update=destroy_file), **changes).exit_code == 1


def create_backup(files):
    files["save.json.bak"] = files["save.json"]


def remove_old_file(files):
    del files["save.json"]


@pytest.mark.parametrize(
    "changes",
    [
        {"read": read_from("save.json", update=create_backup)},
        {"write": write_to("profile.json"), "read": read_from("profile.json", "save.json")},
        {"write": write_to("saves/save.json"), "read": read_from("saves/save.json", "save.json")},
        {"write": write_to("profile.json"), "read": read_from("profile.json", "save.json", update=remove_old_file)},
        {"both": {"write": write_to("save.json", **{"slot2.json": None})}},
    ],
    ids=["backup", "leftover", "leftover in the parent directory", "replaced file", "other slot"],
)
def test_another_file_neither_fails_nor_hides_a_loss(changes):
    assert_findings(verify_change(**changes))
    assert_findings(verify_change(migrate="steps -= 1", **changes), "review balance-changed steps")


def test_a_rotating_backup_is_no_difference():
    def write(game, files):
        files |= {"save.json.bak": files["save.json"]} if files else {}
        files["save.json"] = json.dumps(game).encode()

    assert_findings(verify_change(both={"write": write}, initial="gems = 0", migrate="gems = 0"))


def test_files_that_are_named_after_a_timestamp_are_paired():
    def write(game, files):
        files.clear()
        files[f"run_{1700000000 + game['version']}.json"] = json.dumps(game).encode()

    both = {"write": write, "read": lambda files: json.loads(files[max(files)])}
    assert_findings(verify_change(both=both))
    assert_reported(verify_change(both=both, migrate="steps -= 1"), "steps")


@pytest.mark.parametrize("is_observed", [False, True])
def test_differing_bytes_that_cannot_be_decoded_are_unproven_without_observe(is_observed):
    def write(game, files):
        write_to("save.json")(game, files)
        files["map.bin"] = bytes(range(game["version"], 200))

    assert verify_change(both={"write": write}, is_observed=is_observed).exit_code == (0 if is_observed else 3)
