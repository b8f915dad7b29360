"""What the tests of snapshots do to a game and its snapshots."""

import json

from migrator.model.digest import digest
from migrator.pipeline.snapshots.layout import MANIFEST, seal
from tests.support.repo import Repo

V1_SAVE = "snapshots/v1/saves/bloom/save/garden.json"
BREAK_V1 = '[[revisions]]\nlast = "v1"\nsetup = "exit 7"\n'


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def forge(folder, change=lambda manifest: None):
    """Changes a manifest, and makes every hash fit again."""
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["files"] = {name: digest((folder / name).read_bytes()) for name in manifest["files"]}
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest | {"sha256": seal(manifest)}))


def clone(repo, path, *options):
    repo.git("clone", "-q", *options, repo.path.as_uri(), str(path))
    return Repo(path)


def list_reviews(report):
    return {(finding.rule, finding.subject) for finding in report.reviews}


def wording(report):
    return [(each.rule, each.subject, each.message, each.sightings) for each in (*report.errors, *report.reviews)]
