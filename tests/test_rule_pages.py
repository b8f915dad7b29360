"""The code on each rule's page does what the page says, in the example game of docs/rules.md.

A block that starts with `# FILE` is added to that Python file, or replaces that config. With `, as released in TAG` it
is committed and tagged too. A JSON block is the save's schema, and a `sh` block is run. The `console` block has the
command that finds the fault, and what it prints.
"""

import re
import shlex
import subprocess

import pytest

from migrator.model.shipped import rule_pages, shipped
from tests.support.guides import BLOCK
from tests.support.repo import Repo

HEADER = re.compile(r"# ([\w.]+)(?:, as released in (\w+))?\n")


def section(page, heading):
    return re.search(rf"^## {heading}.*\n((?:(?!## ).*\n)*)", page.read_text("utf-8"), re.MULTILINE)[1]


def ways_to_keep(rule):
    """Each block and each `migrator accept` that a page offers for a change that is intended."""
    text = section(rule_pages()[rule], "If ")
    commands = re.findall(rf"`(migrator accept {rule} \S+)`", text)
    return [*BLOCK.findall(text), *(("sh", f"{command} --reason Intended.") for command in commands)]


class Example:
    def __init__(self, path, cli, rule):
        self.repo, self.cli, self.page = Repo(path), cli, rule_pages()[rule]
        fault = BLOCK.findall(section(self.page, "The fault"))
        [console] = [body for kind, body in fault if kind == "console"]
        command, *self.shown = console.splitlines()
        self.arguments = shlex.split(command.removeprefix("$ migrator "))
        self.apply(BLOCK.findall(section(shipped("docs/rules.md"), "The example game")))
        self.apply(block for block in fault if block[0] != "console")

    def apply(self, blocks):
        for kind, body in blocks:
            if kind == "sh":
                self.run(body)
            elif kind == "json":
                self.repo.write({"schemas/save.schema.json": body})
            else:
                self.edit(*HEADER.match(body).groups(), body)

    def run(self, script):
        for program, *arguments in map(shlex.split, script.splitlines()):
            if program == "migrator":
                done = self.cli(self.repo, *arguments)
                assert done.returncode == 0, done.stdout + done.stderr
            elif program == "git":
                self.repo.git(*arguments)
            else:
                subprocess.run([program, *arguments], cwd=self.repo.path, check=True)

    def edit(self, name, release, code):
        if name.endswith(".py"):
            self.repo.append(name, code)
        else:
            self.repo.write({name: code})
        if release:
            self.repo.git("add", name)
            self.repo.git("commit", "-m", f"Release {release}")
            self.repo.git("tag", "--force", release)

    def check(self, *options):
        return self.cli(self.repo, *self.arguments, *options)

    def passing_findings(self):
        done = self.check("--format", "json")
        assert done.returncode == 0, self.check().stdout + done.stderr
        return [(each["severity"], each["rule"]) for each in done.json["findings"]]


@pytest.mark.few(1)
@pytest.mark.parametrize("rule", rule_pages())
def test_the_fault_breaks_the_rule_and_the_fix_does_not(rule, tmp_path, cli):
    example = Example(tmp_path / "game", cli, rule)
    report = example.check()
    assert rule in example.shown[0]
    assert {*example.shown} <= {*report.stdout.splitlines()}, report.stdout + report.stderr

    example.apply(BLOCK.findall(section(example.page, "The fix")))
    findings = example.passing_findings()
    assert all(severity == "note" and found != rule for severity, found in findings), findings


@pytest.mark.few(1)
@pytest.mark.parametrize(
    ("rule", "block"),
    [pytest.param(rule, block, id=f"{rule}-{block[0]}") for rule in rule_pages() for block in ways_to_keep(rule)],
)
def test_an_intended_change_passes(rule, block, tmp_path, cli):
    example = Example(tmp_path / "game", cli, rule)
    example.apply([block])

    assert {severity for severity, found in example.passing_findings() if found == rule} <= {"note"}
