import hashlib
import io
import os
import subprocess
import sys
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from migrator.model.errors import Unavailable, UsageError
from migrator.model.settings import Settings
from tests.python_environments.index import source, wheel
from tests.python_environments.support import OWN, build, evaluate, needs_python, packages
from tests.support.repo import Repo


def python_of(environment):
    return evaluate(environment, "import sys; print('%d.%d' % sys.version_info[:2])")


def test_no_dependencies_need_no_network(run, index, supervisor):
    old, new = build({}, "2021-01-01"), build("save-migrator\n-e .\n")
    assert run().environment_key(old) == run().environment_key(new)
    assert supervisor.commands == []
    environment = run().prepare(old)
    assert run().prepare(new) == environment
    assert (packages(environment), python_of(environment), index.requests) == ([], OWN, 0)


def test_each_build_gets_the_versions_of_its_date(run):
    old, new = run().prepare(build("dice", "2023-12-31")), run().prepare(build("dice"))
    assert [evaluate(one, "import dice; print(dice.version)") for one in (old, new)] == ["1.0", "2.0"]
    assert list(new.folder.rglob("dice*.pyc")) == []


@pytest.mark.parametrize(("year", "resolutions", "versions"), [(2024, 1, 1), (2022, 2, 2)])
def test_many_dates_cost_few_resolutions(run, supervisor, year, resolutions, versions):
    builds = [*(build("dice", f"{year}-03-{day:02}") for day in range(1, 21)), build("dice")]
    environments = run()
    environments.plan_environments(builds)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(environments.prepare, builds))) == versions
    assert (supervisor.count("compile"), supervisor.count("venv")) == (resolutions, versions)


def test_sharing_resolutions_changes_no_answer(run, index):
    for month in (3, 6, 9):
        index.publish(wheel("dice", f"1.{month}"), f"2022-{month:02}-01")
    builds = [build("dice", f"2022-{month:02}-01") for month in range(1, 13)]
    environments = run()
    environments.plan_environments([*builds, build("dice")])
    expected = [[f"dice-1.{min(9, month // 3 * 3)}"] for month in range(1, 13)]
    assert [packages(environments.prepare(one)) for one in builds] == expected


def test_the_new_build_is_resolved_once_a_day(run, index, supervisor, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    first = run().environment_key(build("dice"))
    index.publish(wheel("dice", "3.0"), "2025-01-01")
    assert (run().environment_key(build("dice")), len(supervisor.commands)) == (first, 1)
    now += 86400
    assert run().environment_key(build("dice")) != first


def test_an_old_build_is_identified_without_resolving(run, supervisor):
    builds = [build("dice", "2021-01-01"), build("dice", "2025-01-01"), build("dice<2", "2025-01-01")]
    assert len(set(map(run().environment_key, builds))) == 3
    assert supervisor.commands == []


def test_an_index_without_upload_times(run, index):
    index.publish(wheel("cards", "1.0"), None)
    assert packages(run().prepare(build("cards", "2021-01-01"))) == ["cards-1.0"]


def test_only_what_did_not_exist_yet_is_newer_than_the_commit(run, index):
    index.publish(wheel("cards", "1.0", ["deck"]), "2025-01-01")
    index.publish(wheel("deck", "1.0"), "2025-01-01")
    old = build("dice", "2021-01-01", requirements=("cards",), python=OWN)
    assert packages(run().prepare(old)) == ["cards-1.0", "deck-1.0", "dice-1.0"]


def test_the_game_and_skipped_packages_stay_out_even_if_another_asks(run, index):
    index.publish(wheel("plugin", "1.0", ["game", "sound", "dice"]), "2020-01-01")
    files = {"pyproject.toml": '[project]\nname = "game"\ndependencies = ["plugin"]'}
    assert packages(run().prepare(build(files, skip_requirements=("Sound",)))) == ["dice-2.0", "plugin-1.0"]


@pytest.mark.parametrize("line", ["./my wheels/cards-1.0-py3-none-any.whl", "-f 'my wheels'\ncards"])
def test_a_wheel_in_the_tree(run, line):
    def with_wheel(*requires):
        name, content = wheel("cards", "1.0", requires)
        return build({"requirements.txt": line, f"my wheels/{name}": content}, "2021-01-01")

    assert packages(run().prepare(with_wheel())) == ["cards-1.0"]
    assert packages(run().prepare(with_wheel("dice"))) == ["cards-1.0", "dice-1.0"]
    assert run().environment_key(with_wheel()) != run().environment_key(with_wheel("dice"))


def test_a_folder_in_the_tree_is_imported_not_installed(run):
    files = {"requirements.txt": "-e libs/engine", "libs/engine/setup.py": "setup(install_requires=['dice'])"}
    environment = run().prepare(build(files))
    assert (packages(environment), environment.paths) == (["dice-2.0"], ("libs/engine",))


def test_wheels_elsewhere_on_the_machine(run, tmp_path):
    name, content = wheel("cards", "1.0")
    (tmp_path / name).write_bytes(content)
    for lines in (f"--no-index\n-f {tmp_path}\ncards", str(tmp_path / name), f"cards @ {(tmp_path / name).as_uri()}"):
        assert packages(run().prepare(build(lines, "2021-01-01"))) == ["cards-1.0"]


def test_a_package_from_git(run, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(source("cards", "1.0", builds_if="True")[1])) as archive:
        files = {member.name.partition("/")[2]: archive.extractfile(member).read() for member in archive}
    repo = Repo(tmp_path / "cards").write(files)
    repo.commit("v1")
    assert packages(run().prepare(build(f"-e git+{repo.path.as_uri()}@v1#egg=cards"))) == ["cards-1.0"]


def test_hashes_are_checked(run):
    right = hashlib.sha256(wheel("dice", "1.0")[1]).hexdigest()
    assert packages(run().prepare(build(f"dice==1.0 \\\n  --hash=sha256:{right}"))) == ["dice-1.0"]
    with pytest.raises(Unavailable, match="Hash mismatch"):
        run().prepare(build(f"dice==1.0 --hash=sha256:{'0' * 64}"))


def test_a_lock_pins_and_installs_no_development_tools(run):
    lock = '[[package]]\nname = "dice"\nversion = "1.0"\n[[package]]\nname = "linter"\nversion = "1"'
    files = {"pyproject.toml": '[tool.poetry.dependencies]\ndice = "*"', "poetry.lock": lock}
    assert packages(run().prepare(build(files))) == ["dice-1.0"]


@pytest.mark.parametrize(("line", "cause"), [("absent", "absent was not found"), ("dice=>1", "dice=>1")])
def test_what_cannot_be_installed_says_why_and_what_to_do(run, line, cause):
    with pytest.raises(Unavailable, match=f"(?s)as of 2021-01-01.*skip_requirements.*{cause}"):
        run().prepare(build(line, "2021-01-01", python=OWN))


def test_an_index_that_is_down_changes_no_choice_and_is_not_remembered(run, index, supervisor):
    index.is_down = True
    with pytest.raises(Unavailable, match="check the network"):
        run().prepare(build("dice", "2021-01-01"))
    assert supervisor.count("compile") == 1
    index.is_down = False
    assert packages(run().prepare(build("dice", "2021-01-01"))) == ["dice-1.0"]


def test_yesterdays_downloads_do_when_the_index_is_down(run, index, monkeypatch):
    environment = run().prepare(build("dice"))
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    index.shutdown()
    index.server_close()
    assert run().prepare(build("dice")) == environment


def test_a_damaged_cache_is_made_again(run, tmp_path):
    environment = run().prepare(build("dice"))
    environment.python.unlink()
    next(tmp_path.rglob("resolution.json")).write_text("{")
    assert evaluate(run().prepare(build("dice")), "import dice; print(dice.version)") == "2.0"


def test_the_users_index_is_kept_and_their_environment_is_not(run, index, monkeypatch, tmp_path):
    monkeypatch.delenv("UV_INDEX_URL")
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    monkeypatch.setenv("UV_RESOLUTION", "lowest")
    monkeypatch.setenv("UV_PYTHON", str(tmp_path / "absent"))
    assert packages(run().prepare(build("dice"))) == ["dice-2.0"]


@needs_python(3, 8)
@pytest.mark.parametrize(
    "files",
    [
        {".python-version": "3.8.0\n"},
        {"pyproject.toml": '[project]\nrequires-python = ">=3.6,<3.9"'},
        {"pyproject.toml": '[tool.poetry.dependencies]\npython = "~2.7 || ~3.8"'},
        {"setup.py": "setup(python_requires='==3.8')"},
    ],
)
def test_the_python_that_a_build_declares(run, files):
    assert python_of(run().prepare(build(files))) == "3.8"
    assert python_of(run().prepare(build(files, python=OWN))) == OWN


@needs_python(3, 8)
@pytest.mark.parametrize("with_source", [False, True])
def test_a_python_of_the_era_where_ours_has_no_wheels(run, index, with_source):
    index.publish(wheel("sound", "1.0", tag="cp38-none-any"), "2020-02-01")
    if with_source:
        index.publish(source("sound", "1.0", builds_if="True"), "2020-02-01")
    assert python_of(run().prepare(build("sound", "2020-06-01"))) == "3.8"


def test_a_package_with_no_wheels_at_all_stays_on_our_python(run, index, supervisor):
    index.publish(source("sound", "1.0", builds_if="True"), "2016-01-01")
    assert python_of(run().prepare(build("sound", "2020-06-01"))) == OWN
    assert supervisor.count("compile") == 1


@needs_python(3, 8)
def test_another_python_where_a_package_does_not_build(run, index):
    index.publish(source("sound", "1.0", builds_if="sys.version_info[:2] == (3, 8)"), "2016-01-01")
    with pytest.raises(Unavailable, match="no compiler"):
        run().prepare(build("sound", "2020-06-01", python=OWN))
    assert python_of(run().prepare(build("sound", "2020-06-01"))) == "3.8"


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (build({".python-version": "3.77"}), r"3\.77, by \.python-version.*`uv python install 3\.77`"),
        (build({"setup.cfg": "[options]\npython_requires = >=3.77"}), r"`uv python install 3\.77`"),
        (build({}, python="2.7"), r"3\.7 or later"),
        (build({}, python="absent/python"), "no Python at"),
    ],
)
def test_a_missing_python(run, supervisor, wanted, message):
    with pytest.raises(Unavailable, match=message):
        run().environment_key(wanted)
    assert supervisor.commands == []


def test_a_program_that_is_no_python(run, tmp_path):
    (tmp_path / "notes.txt").write_text("Not a program.")
    with pytest.raises(Unavailable, match=r"notes\.txt does not run as a Python"):
        run().environment_key(build({}, python=str(tmp_path / "notes.txt")))


@pytest.mark.skipif(os.name != "posix", reason="the shim is a shell script")
def test_a_shim_stands_for_the_python_that_it_starts(run, tmp_path):
    shim = tmp_path / "shim"
    shim.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    shim.chmod(0o755)
    assert run().environment_key(build({}, python=str(shim))) == run().environment_key(build({}, python=sys.executable))


def test_other_pythons_are_not_looked_for_while_our_own_will_do(run, monkeypatch):
    programs = []
    start = subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: (programs.append(a[1]), start(*a, **k))[1])
    run().fingerprint(Settings())
    run().environment_key(build({".python-version": OWN}, "2021-01-01"))
    assert programs == []
    run().environment_key(build("dice"))
    assert [command[1:3] for command in programs if "--no-config" in command or "pip" in command] == [
        ["pip", "compile"]
    ]


def test_python_by_path_and_by_a_wrong_range(run):
    assert python_of(run().prepare(build({}, python=sys.executable))) == OWN
    with pytest.raises(UsageError, match="Give a version"):
        run().environment_key(build({}, python=">=three"))


def test_the_fingerprint_follows_the_installed_pythons(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    seen = [run().fingerprint(Settings()), run().fingerprint(Settings())]
    program = tmp_path / "versions/3.9.1" / ("python.exe" if os.name == "nt" else "bin/python3")
    program.parent.mkdir(parents=True)
    for content in ("installed", "then replaced"):
        program.write_text(content)
        seen.append(run().fingerprint(Settings()))
    assert seen[0] == seen[1]
    assert len(set(seen)) == 3
