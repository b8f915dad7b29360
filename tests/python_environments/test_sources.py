"""Several indexes, the game's settings for uv, and the inputs of an installation that are outside the tree."""

import pytest

from migrator.model.errors import Unavailable
from migrator.model.settings import Settings
from tests.python_environments.index import source, wheel
from tests.python_environments.support import OWN, build, evaluate, packages
from tests.support.repo import Repo

OLD = "2021-01-01"
SECRET = "s3cr3t-t0ken"


def project(dependencies, uv, day=None, files=None, **settings):
    text = f'[project]\nname = "game"\ndependencies = {dependencies}\n[tool.uv]\n{uv}'
    return build({"pyproject.toml": text, **(files or {})}, day, python=OWN, **settings)


def test_an_index_without_dates_leaves_the_date_on_all_other_packages(run, extra):
    extra.publish(wheel("cards", "1.0", ["dice", "deck"]), None)
    extra.publish(wheel("deck", "1.0"), None)
    old = build(f"--extra-index-url {extra.url}\ncards", OLD)
    assert packages(run().prepare(old)) == ["cards-1.0", "deck-1.0", "dice-1.0"]


def test_a_copy_without_dates_does_not_lift_the_date(run, extra):
    extra.publish(wheel("dice", "2.0"), None)
    builds = [build(f"--extra-index-url {extra.url}\ndice", day) for day in (None, OLD)]
    environments = run()
    environments.plan_environments(builds)
    assert [packages(environments.prepare(one)) for one in builds] == [["dice-2.0"], ["dice-1.0"]]


def test_no_older_version_is_taken_to_avoid_a_package_without_dates(run, index):
    index.publish(wheel("dice", "1.5", ["deck"]), "2020-06-01")
    index.publish(wheel("deck", "1.0"), None)
    assert packages(run().prepare(build("dice", OLD))) == ["deck-1.0", "dice-1.5"]


def test_a_version_that_did_not_exist_yet_lifts_the_date_for_its_package_alone(run, index):
    index.publish(wheel("cards", "1.0"), "2020-01-01")
    index.publish(wheel("cards", "2.0"), "2024-01-01")
    assert packages(run().prepare(build("cards\ndice>1", OLD, python=OWN))) == ["cards-1.0", "dice-2.0"]


def test_an_extra_index_has_the_rule_of_the_tool_that_names_it(run, extra, monkeypatch):
    extra.publish(wheel("dice", "1.5"), "2020-01-01")
    assert packages(run().prepare(build(f"--extra-index-url {extra.url}\ndice"))) == ["dice-2.0"]
    assert packages(run().prepare(project(["dice"], f'index = [{{ url = "{extra.url}" }}]'))) == ["dice-1.5"]
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    assert packages(run().prepare(build("dice"))) == ["dice-2.0"]


@pytest.mark.few(2)
@pytest.mark.parametrize(
    ("uv", "day", "expected"),
    [
        ('override-dependencies = ["dice<2"]', None, ["cards-1.0", "dice-1.0"]),
        ('override-dependencies = ["dice"]\nconstraint-dependencies = ["dice<2"]', None, ["cards-1.0", "dice-1.0"]),
        ('override-dependencies = ["dice>=1"]\nresolution = "lowest"', None, ["cards-1.0", "dice-1.0"]),
        ('override-dependencies = ["dice"]\nexclude-newer = "2022-01-01"', None, ["cards-1.0", "dice-1.0"]),
        ('override-dependencies = ["dice"]\nexclude-newer = "2022-01-01"', "2025-01-01", ["cards-1.0", "dice-1.0"]),
        ('exclude-dependencies = ["dice"]', None, ["cards-1.0"]),
        ('dependency-metadata = [{ name = "cards", requires-dist = ["dice<2"] }]', None, ["cards-1.0", "dice-1.0"]),
    ],
)
def test_the_games_own_settings_for_uv(run, index, uv, day, expected):
    index.publish(wheel("cards", "1.0", ["dice>=2"]), "2020-01-01")
    assert packages(run().prepare(project(["cards"], uv, day))) == expected


@pytest.mark.long
def test_an_override_keeps_its_pin_and_gives_way_to_the_configuration(run, index):
    index.publish(wheel("dice", "3.0"), "2024-01-01")
    arguments = ["dice<2"], 'override-dependencies = ["dice>=2"]'
    lock = {"pylock.toml": '[[packages]]\nname = "dice"\nversion = "2.0"'}
    assert packages(run().prepare(project(*arguments, files=lock))) == ["dice-2.0"]
    assert packages(run().prepare(project(*arguments, requirements=("dice==1.0",)))) == ["dice-1.0"]


@pytest.mark.few(1)
@pytest.mark.parametrize("where", ["variable", "file"])
def test_the_users_cutoff_is_an_input_and_leaves_old_builds_their_date(run, monkeypatch, tmp_path, where):
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("APPDATA", str(tmp_path / "config"))
    builds = build("dice"), build("dice", "2025-01-01")

    def seen():
        environments = run()
        environments.plan_environments(builds)
        keys = {environments.fingerprint(Settings()), *map(environments.environment_key, builds)}
        return keys, [packages(environments.prepare(one)) for one in builds]

    keys, before = seen()
    if where == "variable":
        monkeypatch.setenv("UV_EXCLUDE_NEWER", "2022-01-01")
    else:
        (tmp_path / "config/uv").mkdir(parents=True)
        (tmp_path / "config/uv/uv.toml").write_text('exclude-newer = "2022-01-01"')
    other_keys, after = seen()
    assert (before, after) == ([["dice-2.0"], ["dice-2.0"]], [["dice-1.0"], ["dice-2.0"]])
    assert not keys & other_keys


def test_settings_above_the_scratch_folder_have_no_effect(run, monkeypatch, tmp_path):
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "uv.toml").write_text('resolution = "lowest"')
    assert packages(run().prepare(build("dice>=1"))) == ["dice-2.0"]


@pytest.mark.few(2)
@pytest.mark.parametrize("day", [OLD, None])
@pytest.mark.parametrize("lines", ["-f {folder}\ncards", "{file}", "cards @ {url}", "-f ${{WHEELS}}\ncards", "cards"])
def test_a_wheel_outside_the_tree_is_an_input(run, tmp_path, monkeypatch, lines, day):
    file = tmp_path / "wheels" / wheel("cards", "1.0")[0]
    file.parent.mkdir()
    monkeypatch.setenv("UV_FIND_LINKS" if lines == "cards" else "WHEELS", str(file.parent))
    game, keys = build(lines.format(folder=file.parent, file=file, url=file.as_uri()), day), set()
    for number in "12":
        file.write_bytes(wheel("cards", "1.0", code=f"rule = {number}")[1])
        keys.add(run().environment_key(game))
        assert evaluate(run().prepare(game), "import cards; print(cards.rule)") == number
    assert len(keys) == 2


def test_a_repository_on_this_machine_is_an_input(run, tmp_path):
    repo, keys = Repo(tmp_path / "cards"), set()
    for number in "12":
        repo.write({"rule.txt": number}).commit()
        keys.add(run().environment_key(build(f"cards @ git+{repo.path.as_uri()}@main", OLD)))
    assert len(keys) == 2


def test_wheels_beside_the_games_folder_are_not_passed_over(run):
    with pytest.raises(Unavailable, match=r"--find-links \.\./wheels` is not in the game's folder"):
        run().prepare(build("-f ../wheels\ndice"))


@pytest.mark.long
def test_a_failed_install_is_tried_again(run, index, tmp_path):
    compiler = tmp_path / "compiler"
    index.publish(source("sound", "1.0", builds_if=f"pathlib.Path({str(compiler)!r}).exists()"), "2020-01-01")
    with pytest.raises(Unavailable, match="no compiler"):
        run().prepare(build("sound", python=OWN))
    compiler.touch()
    assert packages(run().prepare(build("sound", python=OWN))) == ["sound-1.0"]


@pytest.mark.few(1)
@pytest.mark.parametrize(
    "lines",
    [
        "--extra-index-url http://me:${DECK}@HOST/simple\ncards",
        "cards @ http://me:${DECK}@HOST/files/cards-1.0-py3-none-any.whl?key=${DECK}",
    ],
)
def test_no_secret_is_in_the_cache_or_in_a_message(run, extra, monkeypatch, tmp_path, lines):
    extra.publish(wheel("cards", "1.0"), "2020-01-01")
    game = build(lines.replace("HOST", f"127.0.0.1:{extra.server_port}"), python=OWN)
    monkeypatch.setenv("DECK", SECRET)
    extra.login = b"me:another"
    with pytest.raises(Unavailable) as refused:
        run().prepare(game)
    assert SECRET not in str(refused.value)
    extra.login = f"me:{SECRET}".encode()
    assert packages(run().prepare(game)) == ["cards-1.0"]
    files = [path for path in (tmp_path / "my cache").rglob("*") if path.is_file()]
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []
