"""Runs a workflow in this process, as its command does."""

from migrator.model.budget import Budget
from migrator.model.progress import Progress
from migrator.model.request import Request
from migrator.pipeline.project import Machine, open_project


def run(workflow, repo, *arguments, request=None, progress=None, **options):
    request = request or Request()
    with open_project(repo.path, Machine(progress=progress), request.timeout) as project:
        return workflow(project, request, *arguments, **options)


class Deadline(Progress):
    """With a budget whose clock stands still until a phase of this name begins, or `found` or `estimate` is called."""

    def __init__(self, event):
        super().__init__()
        self.event, self.now, self.findings, self.estimates = event, 0, [], []
        self.options = {"progress": self, "budget": Budget(60, lambda: self.now)}

    def begin(self, phase):
        self.now += 60 * (phase == self.event)

    def found(self, finding):
        self.findings.append(finding)
        self.begin("found")

    def estimate(self, what, done, total, needed, left):
        self.estimates.append((what, done, total))
        self.begin("estimate")


def accept(repo, rule, subject):
    return repo.append("migrator.toml", f'[[accept]]\nrule = "{rule}"\nsubject = "{subject}"\nreason = "Known."\n')
