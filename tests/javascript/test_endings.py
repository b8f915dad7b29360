"""However a run ends, it leaves no process and no folder behind."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from migrator.runtimes.processes import Stopped, Supervisor
from migrator.runtimes.protocol import Context
from tests.javascript.stage import Stage, assert_ends

RUNTIMES = [
    pytest.param("node", marks=pytest.mark.needs("node")),
    pytest.param("browser", marks=pytest.mark.needs("chromium")),
]
HANG = "export function probe() { for (;;); }"
VERIFIER = f"""
import sys
from pathlib import Path
from migrator.runtimes.processes import Supervisor
from migrator.runtimes.protocol import Context
from tests.javascript.stage import Stage

with Stage(sys.argv[1], Context(Path(sys.argv[2]), Supervisor(), 600, False)).hold({HANG!r}).launch() as launch:
    print("running", flush=True)
    launch.reply("probe")
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_an_interrupt_ends_a_call(runtime, tmp_path):
    supervisor, others = Supervisor(), set(psutil.Process().children(recursive=True))
    stage = Stage(runtime, Context(tmp_path, supervisor, 600, False)).hold(HANG)
    with pytest.raises(Stopped), stage.launch() as launch:
        started = set(psutil.Process().children(recursive=True)) - others
        threading.Timer(0.1, supervisor.interrupt).start()
        launch.reply("probe")
    stage.close()
    supervisor.close()
    assert_ends(*(each for each in started if not _is_from_another_run(each, supervisor.mark)))


def _is_from_another_run(process, mark):
    try:
        return mark not in process.cwd() + " ".join(process.cmdline())
    except psutil.Error:
        return False


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_killed_verifier_leaves_nothing(runtime, tmp_path_factory):
    temp, root = tmp_path_factory.mktemp("a temp folder with spaces and a rather long name"), Path(__file__).parents[2]
    command = [sys.executable, "-c", VERIFIER, runtime, str(tmp_path_factory.mktemp("cache"))]
    with subprocess.Popen(
        command, cwd=root, env=os.environ | {"TMPDIR": str(temp)}, stdout=subprocess.PIPE
    ) as verifier:
        assert verifier.stdout.readline().strip() == b"running"
        started = psutil.Process(verifier.pid).children(recursive=True)
        verifier.kill()
    assert len(started) > 1
    assert_ends(*started)
    assert list(temp.iterdir()) == []
