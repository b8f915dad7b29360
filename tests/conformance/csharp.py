"""The C# example's worker and settings, for a game that has its sources in folders beside `adapter.cs`."""

import tomllib

from tests.command_runtime.support import ROOT

EXAMPLE = ROOT / "examples/csharp"
CONFIG = tomllib.loads((EXAMPLE / "migrator.toml").read_text("utf-8"))
SETTINGS = {key: CONFIG[key] for key in ("setup", "command", "env")}
FILES = {
    path.relative_to(EXAMPLE).as_posix(): path.read_text("utf-8").replace("../Assets/Scripts/**/*.cs", "../*/rules.cs")
    for pattern in CONFIG["helpers"]
    for path in EXAMPLE.glob(pattern)
}
