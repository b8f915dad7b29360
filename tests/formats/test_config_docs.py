import json
import re
import tomllib

from migrator.config import Config, read_config
from migrator.model.settings import Browser, Settings
from migrator.model.shipped import shipped

SCHEMA = json.loads(shipped("schemas/config.schema.json").read_text())
PAGE = shipped("docs/config.md").read_text(encoding="utf-8")


def keys_in(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))


def test_the_page_has_every_key_and_no_other():
    top, per_revision = SCHEMA["properties"], SCHEMA["$defs"]
    assert keys_in("The run") == top.keys() - per_revision.keys()
    assert keys_in("A build") == per_revision.keys()
    assert keys_in("`[browser]`") == per_revision["browser"]["properties"].keys()
    assert keys_in("`[[revisions]]`") == top["revisions"]["items"]["properties"].keys() - per_revision.keys()
    assert keys_in("`[[accept]]`") == top["accept"]["items"]["properties"].keys()
    assert keys_in("`[sabotage]`") == top["sabotage"]["properties"].keys()


def test_every_key_is_read():
    assert {*SCHEMA["$defs"], "skip", "lacks"} == set(Settings.__struct_fields__)
    assert set(SCHEMA["$defs"]["browser"]["properties"]) == set(Browser.__struct_fields__)
    assert keys_in("The run") - {"ignore", "renames", "accept", "revisions"} <= set(Config.__struct_fields__)


def test_the_examples_are_valid(tmp_path):
    examples = re.findall(r"^```toml\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    assert len(examples) > 3
    for example in examples:
        (tmp_path / "migrator.toml").write_text(example, encoding="utf-8")
        assert tomllib.loads(example)
        assert read_config(tmp_path) != Config()
