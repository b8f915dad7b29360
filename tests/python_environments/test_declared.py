import json

import pytest

from migrator.model.errors import Unavailable
from migrator.runtimes.python import declared as declarations
from migrator.runtimes.python.declared.poetry import ranges
from tests.python_environments.support import build

PROJECT = '[project]\nname = "game"\ndependencies = ["dice>=1"]\n'
GIT = "https://example.invalid/dice.git"


def read_declared(build):
    return declarations.read_declared(build, export_lock=lambda _: pytest.fail("only a uv.lock needs uv"))


def requirements(files, **settings):
    return list(read_declared(build(files, **settings)).packages.requirements)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_requirements_file_as_people_write_it(encoding):
    text = "dice>=1  # für\r\n\r\n-r more/a.txt\r\n--require-hashes\r\ncards \\\r\n ; os_name == 'nt'\r\n-e .\r\n"
    files = {"more/a.txt": "-c pins.txt\n-r ../requirements.txt\nsound", "more/pins.txt": "sound==2"}
    packages = read_declared(build({"requirements.txt": text.encode(encoding), **files})).packages
    assert packages.requirements == ("cards ; os_name == 'nt'", "dice>=1", "sound")
    assert packages.constraints == ("sound==2",)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements.txt": "dice", "requirements-dev.txt": "linter", "docs/requirements.txt": "x"}, ["dice"]),
        ({"requirements/base.txt": "dice", "requirements/dev.txt": "linter"}, ["dice"]),
        ({"requirements-desktop.txt": "dice", "requirements_test.txt": "x", "requirements-ci.txt": "x"}, ["dice"]),
        ({"requirements-dev.txt": "linter"}, []),
        ({"requirements.txt": f"-e git+{GIT}@v1#egg=dice"}, [f"dice @ git+{GIT}@v1"]),
        ({"requirements.txt": f"-e git+{GIT}@v1#egg=game", "pyproject.toml": PROJECT}, ["dice>=1"]),
        ({"pyproject.toml": PROJECT, "requirements.txt": "dice==1.5\ncards"}, ["cards", "dice==1.5", "dice>=1"]),
        ({"pyproject.toml": PROJECT, "requirements.txt": "dice==0.5"}, ["dice>=1"]),
        (
            {
                "pyproject.toml": PROJECT
                + '[project.optional-dependencies]\na = ["game[b]"]\nb = ["cards"]\nc = ["x"]',
                "requirements.txt": "-e .[a]",
            },
            ["cards", "dice>=1"],
        ),
        (
            {
                "pyproject.toml": '[project]\ndynamic = ["dependencies"]\n'
                '[tool.setuptools.dynamic]\ndependencies = {file = "deps.txt"}',
                "deps.txt": "dice",
            },
            ["dice"],
        ),
        (
            {"setup.cfg": "[options]\ninstall_requires =\n  dice>=1\n  cards; os_name=='nt'"},
            ["cards; os_name=='nt'", "dice>=1"],
        ),
        ({"setup.cfg": "[options]\ninstall_requires = dice; cards"}, ["cards", "dice"]),
        ({"setup.cfg": "[options]\ninstall_requires = file: deps.txt", "deps.txt": "dice"}, ["dice"]),
        (
            {"Pipfile": '[packages]\ndice = "*"\ncards = {version = "==1"}\n[dev-packages]\nx = "*"'},
            ["cards==1", "dice"],
        ),
    ],
)
def test_where_requirements_come_from(files, expected):
    assert requirements(files) == expected


@pytest.mark.parametrize(
    "script",
    [
        "raise SystemExit\nsetuptools.setup(install_requires=['cards', 'dice'])",
        "A = ['dice']\nB = A + ['cards']\nif __name__ == '__main__':\n    setup(install_requires=B)",
        "A = []\nA.append('dice')\nA += ['cards']\nif x:\n    A.append('x')\nsetup(install_requires=A)",
        "setup(install_requires=['cards', 'dice'] + (['x'] if windows else []))",
        "options = dict(install_requires='cards\\ndice')\nsetup(**options)",
        "with open('deps.txt') as f:\n    A = f.read().splitlines()\nsetup(install_requires=A)",
        "def load():\n    return open('deps.txt').readlines()\nsetup(install_requires=load())",
    ],
)
def test_setup_py_is_read_not_run(script):
    assert requirements({"setup.py": script, "deps.txt": "cards\ndice"}) == ["cards", "dice"]


def test_poetry():
    project = f"""
        [tool.poetry.dependencies]
        python = "^3.8"
        dice = {{ git = "{GIT}", tag = "v1" }}
        cards = [{{ version = "~1.2", python = "<3.9" }}, {{ version = "2.0", python = ">=3.9", extras = ["art"] }}]
        sound = {{ version = "*", optional = true }}
        engine = {{ path = "engine", develop = true }}
        [tool.poetry.group.dev.dependencies]
        linter = "*"
    """
    declared = read_declared(build({"pyproject.toml": project, "engine/src/engine.py": ""}))
    assert declared.packages.requirements == (
        "cards>=1.2,<1.3 ; python_version < '3.9'",
        "cards[art]==2.0 ; python_version >= '3.9'",
        f"dice @ git+{GIT}@v1",
    )
    assert (declared.python, declared.paths) == (">=3.8,<4", ("engine", "engine/src"))


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0.3", ">=0.0.3,<0.0.4"),
        ("^2.0.0.dev6", ">=2.0.0.dev6,<3"),
        ("~1", ">=1,<2"),
        ("1.*", "==1.*"),
        (">= 1.2 < 2", ">=1.2,<2"),
        ("~=1.4", "~=1.4"),
    ],
)
def test_poetry_ranges(poetry, standard):
    assert ranges(poetry) == [standard]


def test_a_uv_workspace():
    project = """
        [project]
        dependencies = ["engine[sound]>=1"]
        [tool.uv]
        workspace = { members = ["libs/*"] }
        sources = { engine = { workspace = true } }
    """
    engine = '[project]\nname = "engine"\ndependencies = ["dice"]\noptional-dependencies = { sound = ["mixer"] }'
    declared = read_declared(build({"pyproject.toml": project, "libs/core/pyproject.toml": engine}))
    assert (declared.packages.requirements, declared.paths) == (("dice", "mixer"), ("libs/core",))


@pytest.mark.parametrize(
    ("name", "lock"),
    [
        ("poetry.lock", '[[package]]\nname = "dice"\nversion = "1.5"'),
        ("pdm.lock", '[[package]]\nname = "dice"\nversion = "1.5"\n' * 2),
        ("pylock.toml", '[[packages]]\nname = "dice"\nversion = "1.5"'),
        ("Pipfile.lock", json.dumps({"default": {"dice": {"version": "==1.5"}}, "develop": {"x": {"version": "==1"}}})),
    ],
)
def test_locks_pin_unless_stale_or_replaced(name, lock):
    def pins(project, **settings):
        return read_declared(build({"pyproject.toml": project, name: lock}, **settings)).packages.constraints

    assert pins(PROJECT) == ("dice==1.5",)
    assert pins(PROJECT.replace(">=1", ">=2")) == ()
    assert pins(PROJECT, requirements=("Dice",)) == ()


def test_a_lock_alone_lists_the_requirements():
    assert requirements({"pylock.toml": '[[packages]]\nname = "dice"\nversion = "1.5"'}) == ["dice==1.5"]


def test_settings_add_replace_and_skip():
    settings = {"requirements": ("Dice==2", "cards"), "skip_requirements": ("py.sound", "engine")}
    assert requirements("dice==1\nPy_Sound>1\nengine @ ../engine\nart", **settings) == ["Dice==2", "art", "cards"]
    assert requirements({"pyproject.toml": "[broken"}, requirements=("dice",), skip_requirements=("*",)) == ["dice"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("-r absent.txt", "requirements.txt names absent.txt"),
        ("-e ../engine", r"`\.\./engine` is not in the game's folder"),
        ("engine @ file:///elsewhere/engine", "is not in the game's folder"),
        ({"pyproject.toml": "[broken"}, "pyproject.toml is not valid TOML"),
        ({"pyproject.toml": "[project]\ndependencies = [1]"}, "wrong shape"),
        ({"pyproject.toml": '[project]\ndependencies = "dice"'}, "must be a list"),
        ({"setup.cfg": "no section"}, "setup.cfg is not valid"),
        ({"setup.py": "setup(install_requires=compute())"}, "setup.py computes `install_requires`"),
    ],
)
def test_what_cannot_be_read_is_never_taken_for_nothing(files, cause):
    with pytest.raises(Unavailable, match=cause):
        requirements(files)
