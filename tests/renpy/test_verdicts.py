"""Each fault that authors meet, and its fix, from end to end."""

import re
from typing import NamedTuple

import pytest

from tests.renpy.support import ADAPTER, NEEDS_RENPY, SCRIPT, STORY, example

pytestmark = NEEDS_RENPY
IN_THE_CAVE, GOOD_END = ["Ada", "Go left"], ["Ada", "Go left", "Yes"]
CAVE = STORY[STORY.index("label cave:") : STORY.index("label river:")]
GALLERY = """
image sunrise sky = Solid("#fa0")
init python:
    gallery = Gallery()
    gallery.button("first")
    gallery.unlock_image("sunrise sky")
"""
STARS = """
default persistent.stars = 0
default persistent.paid = []
label after_load:
    if "sunrise" in persistent.endings and "sunrise" not in persistent.paid:
        $ persistent.paid.append("sunrise")
        $ persistent.stars += 10
    return
"""


class Fault(NamedTuple):
    steps: list
    new: dict
    found: tuple
    fix: str
    old: str = STORY


def renamed(old, new, story=STORY):
    return {SCRIPT: re.sub(old, new, story)}


def at_sunrise(line):
    return STORY.replace('    "The light', f'    {line}\n    "The light')


FAULTS = {
    "variable": Fault(
        IN_THE_CAVE,
        renamed("gold", "coins"),
        ("balance-changed", "gold"),
        'label after_load:\n    if hasattr(store, "gold"):\n        $ coins = gold\n        $ del gold\n    return',
    ),
    "label": Fault(
        IN_THE_CAVE,
        renamed("jump cave", "jump grotto", STORY.replace(CAVE, ""))
        | {"game/grotto.rpy": CAVE.replace("cave", "grotto")},
        ("state-changed", "place.choices_undone_by_load"),
        'define config.label_overrides = {"cave": "grotto"}',
    ),
    "replay": Fault(
        GOOD_END,
        renamed(r'(?<=label )sunrise|(?<=jump )sunrise|(?<=Replay\(")sunrise', "dawn"),
        ("id-lost", "seen_labels/sunrise"),
        'define config.label_overrides = {"sunrise": "dawn"}\n'
        'init python:\n    if renpy.seen_label("sunrise"):\n        renpy.mark_label_seen("dawn")',
    ),
    "class": Fault(
        IN_THE_CAVE,
        renamed(r"= Bag", "= things.Bag", STORY.replace("init python:", "init python in things:")),
        ("load-failed", "load"),
        "define 1 Bag = things.Bag",
    ),
    "default": Fault(
        IN_THE_CAVE,
        renamed("label start:", "label start:\n    $ oil = 3", STORY.replace("[gold] coins", "[oil] drops")),
        ("load-failed", "resume"),
        "default oil = 3",
    ),
    "ending": Fault(
        GOOD_END,
        renamed(r"persistent\.endings", "persistent.finished"),
        ("id-orphaned", "persistent.endings/sunrise"),
        "init 1 python:\n    persistent.finished |= persistent.endings or set()\n    persistent.endings = None",
    ),
    "gallery": Fault(
        GOOD_END,
        renamed("sunrise sky", "dawn sky", at_sunrise("scene sunrise sky") + GALLERY),
        ("id-lost", "seen_images/sunrise sky"),
        'init 1 python:\n    if renpy.seen_image("sunrise sky"):\n        renpy.mark_image_seen(("dawn", "sky"))',
        at_sunrise("scene sunrise sky") + GALLERY,
    ),
    "granted again": Fault(
        GOOD_END,
        renamed(r"persistent\.paid", "persistent.rewarded", at_sunrise("call after_load") + STARS),
        ("double-reward", "persistent.paid/sunrise"),
        "init 1 python:\n    persistent.rewarded += persistent.paid or []\n    persistent.paid = None",
        at_sunrise("call after_load") + STARS,
    ),
}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def released(folder, fault):
    repo = example(folder).write({ADAPTER: f"scenario_player = {fault.steps}", SCRIPT: fault.old})
    repo.commit("v1")
    return repo.write(fault.new)


def found(report):
    return [(one.rule, one.subject) for one in report.findings if one.severity != "note"]


@pytest.mark.long
@each_fault
def test_the_fault_fails(tmp_path, verify, fault):
    report = verify(released(tmp_path, fault))
    assert fault.found in found(report)
    assert report.exit_code == 1


@pytest.mark.long
@each_fault
def test_its_fix_passes(tmp_path, verify, fault):
    report = verify(released(tmp_path, fault).write({"game/upgrades.rpy": fault.fix}))
    assert (report.exit_code, found(report)) == (0, [])


@pytest.mark.long
def test_new_lines_new_content_and_a_label_renamed_in_place_pass(tmp_path, verify):
    repo = example(tmp_path / "my gäme")
    repo.commit("v1")
    repo.replace(SCRIPT, "label start:", 'default owls = 0\n\nlabel start:\n    "Night falls."\n    "An owl calls."')
    repo.replace(SCRIPT, "A lantern lies", "An old lantern lies").replace(SCRIPT, " cave", " grotto")
    repo.replace(SCRIPT, '        "Swim":', '        "Wait":\n            $ owls += 1\n        "Swim":')
    chapter = '"At last, daylight."\n    $ gold += 7\n    menu:\n        "Climb":\n            pass\n    "The top."'
    repo.replace(SCRIPT, '"The light shows a way up."', chapter)
    report = verify(repo)
    assert (report.exit_code, found(report), report.saves) == (0, [], 3)
    assert repo.git("status", "--porcelain") == "M game/script.rpy"


@pytest.mark.long
def test_a_changed_workflow_is_never_answered_from_the_cache(tmp_path, verify):
    repo = example(tmp_path).write({".github/workflows/release.yml": "run: ./renpy.sh . lint"})
    repo.commit("v1")
    assert verify(repo.replace(SCRIPT, " cave", " grotto")).passed
    report = verify(repo.write({".github/workflows/release.yml": "run: ./renpy.sh launcher distribute ."}))
    assert ("state-changed", "place.choices_undone_by_load") in found(report)
