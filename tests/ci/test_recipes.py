"""The action, the GitLab job and the hook, run as far as they can be without their hosts."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.garden import CONTENT, MOVE_BEDS, rename

pytestmark = pytest.mark.needs("bash")

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(encoding="utf-8"), re.DOTALL)
PROGRAMS = Path(sys.executable).parent


def bash(script, folder, **env):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    inherited["PATH"] = f"{PROGRAMS}{os.pathsep}{inherited['PATH']}"
    return subprocess.run(
        [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=inherited | {name: str(value) for name, value in env.items()},
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture
def checkout(game, tmp_path):
    """A pull request with a broken rename, fetched as CI does: one commit, no branch and no tag."""
    game.git("branch", "-m", "live")
    game.append(CONTENT, "# Not released.\n").commit()
    game.git("switch", "-q", "-c", "topic")
    commit = rename(game, MOVE_BEDS).commit()
    script = f'git init -q checkout; cd checkout; git remote add origin "$URL"; git fetch -q --depth 1 origin {commit}'
    assert bash(f"{script}; git checkout -q {commit}", tmp_path, URL=game.path.as_uri()).returncode == 0
    return tmp_path / "checkout"


@pytest.fixture
def step(tmp_path):
    """Runs a script of the action's. The result has the step's `.outputs`."""

    def run(name, folder, **env):
        (tmp_path / "outputs").write_text("")
        known = {"MIGRATOR": PROGRAMS / "migrator", "MIGRATOR_CACHE_DIR": os.environ["MIGRATOR_CACHE_DIR"]}
        env = {each: env.get(each, known.get(each, "")) for each in STEPS[name]["env"]}
        files = {"GITHUB_OUTPUT": tmp_path / "outputs", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
        done = bash(STEPS[name]["run"], folder, RUNNER_TEMP=tmp_path, **files, **env)
        done.outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
        return done

    return run


@pytest.mark.needs("actionlint", "shellcheck")
def test_actionlint_accepts_the_action_and_the_workflows_that_use_it(garden):
    # actionlint reads an action's inputs only where it is local, and its steps only in a workflow.
    used = [text.replace("OWNER/migrator@v0.1.0", "./") for text in EXAMPLES if "\njobs:\n" in text]
    inputs = {name: {"type": "string", **described} for name, described in ACTION["inputs"].items()}
    outputs = {name: described["value"] for name, described in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    inlined = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    garden.write({f".github/workflows/{number}.yml": text.encode() for number, text in enumerate([*used, inlined])})
    shutil.copy(ROOT / "action.yml", garden.path)
    done = bash("actionlint", garden.path)
    assert (len(used), done.returncode, done.stdout) == (2, 0, "")
    garden.replace(".github/workflows/0.yml", "options:", "option:")
    assert 'input "option" is not defined' in bash("actionlint", garden.path).stdout


def test_no_input_is_pasted_into_a_script():
    assert not [each for each in ACTION["runs"]["steps"] if "${{" in each.get("run", "")]


def test_the_action_fetches_the_history_and_reports(checkout, step, tmp_path):
    assert step("history", checkout, DEFAULT_BRANCH="live").returncode == 0
    done = step("verify", checkout, OPTIONS="--chains\n--scenario bloom")
    assert (done.returncode, done.outputs["exit-code"]) == (1, "1")
    assert f"\n::error file={CONTENT},line=1,title=double-reward" in done.stdout
    assert (
        (tmp_path / "summary").read_text(encoding="utf-8").startswith("## ❌ Failed: 1 fault found, in 2 saves from 2")
    )
    assert {file.suffix for file in Path(done.outputs["reports"]).glob("report.*")} == {".json", ".xml", ".md", ".html"}
    assert bash("git status --porcelain", checkout).stdout == ""


def test_no_shell_reads_the_actions_options(checkout, step):
    done = step("verify", checkout, OPTIONS="--from $(touch${IFS}made);*")
    assert (done.returncode, (checkout / "made").exists()) == (2, False)
    assert "`$(touch${IFS}made);*` is no tag" in done.stderr


@pytest.mark.long
def test_the_action_merges_its_shards(checkout, step, tmp_path):
    step("history", checkout, DEFAULT_BRANCH="live")
    statuses = []
    for number in (1, 2):
        reports = step("verify", checkout, SHARD=f"{number}/2").outputs["reports"]
        assert not (tmp_path / "summary").exists()
        shutil.copytree(reports, tmp_path / "migrator-shards" / f"migrator-shard-{number}-2")
        statuses.append(step("verify", tmp_path, MERGE="true", NAME="migrator").returncode)
    assert statuses == [2, 1]
    assert "in 4 saves from 2 old builds" in (tmp_path / "summary").read_text(encoding="utf-8")


def test_the_gitlab_job_keeps_its_files_out_of_the_new_build(checkout):
    [job] = [yaml.safe_load(text)["saves"] for text in EXAMPLES if text.startswith("saves:")]
    bash("git fetch -q --unshallow origin $(git rev-parse HEAD)", checkout)
    cache = job["variables"]["MIGRATOR_CACHE_DIR"].replace("$CI_PROJECT_DIR", str(checkout))
    done = bash("\n".join(job["script"]), checkout, CI_DEFAULT_BRANCH="live", MIGRATOR_CACHE_DIR=cache)
    assert (done.returncode, "1 fault found, in 4 saves from 2 old builds" in done.stdout) == (1, True)
    kept = [*job["cache"]["paths"], *job["artifacts"]["paths"], job["artifacts"]["reports"]["junit"]]
    assert all((checkout / path).exists() for path in kept)
    assert bash("git status --porcelain", checkout).stdout == ""


@pytest.mark.long
def test_the_hook_stops_a_harmful_commit(game, tmp_path):
    manifest = ROOT / ".pre-commit-hooks.yaml"
    [hook] = yaml.safe_load(manifest.read_text(encoding="utf-8"))
    # The migrator under test stands in for the one that pre-commit would install.
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    game.write({".pre-commit-config.yaml": yaml.safe_dump(config)}).commit()
    env = {"PRE_COMMIT_HOME": tmp_path / "hooks", "MANIFEST": manifest, "GIT_CONFIG_GLOBAL": os.devnull}
    assert bash('pre-commit validate-manifest "$MANIFEST"; pre-commit install', game.path, **env).returncode == 0
    commit = "git -c user.name=tests -c user.email=tests@example.invalid commit -qam Change"
    assert bash(commit, game.append(CONTENT, "# Harmless.\n").path, **env).returncode == 0
    done = bash(commit, rename(game, MOVE_BEDS).path, **env)
    assert (done.returncode, "error double-reward: medals" in done.stderr) == (1, True)


@pytest.mark.parametrize(("words", "offered"), [("me", "merge"), ("verify --format j", "json junit")])
def test_bash_completes(tmp_path, words, offered):
    script = f"""
        eval "$(migrator completion bash)"
        COMP_WORDS=(migrator {words}); COMP_CWORD={len(words.split())}
        $(complete -p migrator | grep -o '_migrator\\w*') migrator
        echo "${{COMPREPLY[@]}}"
    """
    assert bash(script, tmp_path).stdout.strip() == offered


def test_each_workflow_also_runs_where_pull_requests_can_read_its_cache():
    # YAML 1.1 reads the key `on` as true.
    events = [yaml.safe_load(text)[True] for text in EXAMPLES if "\njobs:\n" in text]
    assert events == [{"pull_request": None, "push": {"branches": ["main"]}}] * 2
