import re
import shlex


def names(choice):
    return [revision.name for revision in choice.revisions]


def later(choice):
    return {revision.name: list(revision.later) for revision in choice.revisions}


def apply_remedy(repo, message):
    """Runs the git commands that a message gives."""
    commands = re.findall(r"`git (.*?)`", str(message))
    assert commands, message
    for command in commands:
        repo.git("-c", "protocol.file.allow=always", *shlex.split(command))
