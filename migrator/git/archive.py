"""Streams many files out of git with one `git archive`."""

import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import IO

from migrator.git import commands
from migrator.git.objects import Missing, Objects

VERBATIM = "* -export-ignore -export-subst -text -eol -ident -filter -working-tree-encoding\n"


class Archiver:
    """Archives a flat tree of just the wanted files, named by their IDs, from a scratch repository.

    So only the attributes that are asked for apply, no list of paths can outgrow a command line,
    and no name in an archive is ever used as a path. `Repo.archive` copies to a file, which here would
    write every byte twice.
    """

    def __init__(self, objects: Objects, scratch: Callable[[], Path]) -> None:
        self._objects, self._scratch = objects, scratch
        self._lock = threading.Lock()
        self._repositories: dict[str, Path] = {}

    def add(self, content: bytes, conversion: str) -> None:
        """Lets `stream` convert a file that was never committed."""
        folder = self._scratch_repository(conversion)
        arguments = ("hash-object", "-w", "--no-filters", "--stdin")
        commands.run(folder, *arguments, feed=commands.decode(content), env={"GIT_DIR": str(folder)})

    def stream(self, ids: Collection[str], take: Callable[[str, IO[bytes]], None], conversion: str = "") -> None:
        """Gives `take` each ID with its content, converted by those attributes. git may stop in the middle of one."""
        import tarfile

        folder = self._scratch_repository(conversion)
        env = {"GIT_DIR": str(folder), **self._objects.alternates_env()}
        listing = "".join(f"100644 blob {file_id}\t{file_id}\n" for file_id in ids)
        tree = commands.run(folder, "mktree", "--missing", feed=listing, env=env).strip()
        process = commands.start(folder, "archive", "--format=tar", tree, env=env)
        lacking = set(ids)
        try:
            with tarfile.open(fileobj=process.stdout, mode="r|", bufsize=1 << 15) as archive:
                for member in archive:
                    if content := archive.extractfile(member):
                        take(member.name, content)
                        lacking.remove(member.name)
        except tarfile.TarError:
            pass  # git stopped in mid-stream, which shows below.
        finally:
            process.kill()
            stderr = process.communicate()[1].decode(errors="replace")
        if lacking:
            found = commands.run(folder, "cat-file", "--batch-check", feed="\n".join(lacking) + "\n", env=env)
            absent = [line.split()[0] for line in found.splitlines() if line.endswith(" missing")]
            raise Missing(*absent) if absent else commands.GitFailed("archive", stderr)

    def _scratch_repository(self, conversion: str) -> Path:
        with self._lock:
            if conversion not in self._repositories:
                folder = self._scratch()
                algorithm = self._objects.repository.algorithm
                commands.run(folder, "init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
                (folder / "info").mkdir(exist_ok=True)
                (folder / "info" / "attributes").write_bytes(commands.encode(f"{VERBATIM}* {conversion}\n"))
                self._repositories[conversion] = folder
            return self._repositories[conversion]
