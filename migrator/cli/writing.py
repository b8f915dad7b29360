"""Writes a report where the user asked for it."""

from dataclasses import dataclass
from pathlib import Path

import click

from migrator import reports
from migrator.cli import ARGUMENTS
from migrator.cli.display import paint, time_spent
from migrator.cli.pairing import paired
from migrator.cli.screenshots import with_screenshot_files
from migrator.files import write_file
from migrator.model.errors import UsageError
from migrator.model.progress import Progress
from migrator.model.report import Report


@dataclass(frozen=True)
class Destinations:
    files: dict[Path, str]
    stdout: str

    @staticmethod
    def of(formats: tuple[str, ...], outputs: tuple[str, ...]) -> Destinations:
        """Checked before the run, so that a slip costs no time."""
        context = click.get_current_context()
        # click hands over the values of each option apart. Only its parser knows their order.
        *_, order = context.command.make_parser(context).parse_args(list(context.meta[ARGUMENTS]))
        pairs = paired(formats, outputs, [option.name for option in order])
        on_stdout = [name for name, file in pairs if file == "-"]
        if len(on_stdout) > 1:
            raise UsageError("Give each --format its own --output. Only one report can go to standard output.")
        files = {Path(file): name for name, file in pairs if file != "-"}
        if len({file.resolve() for file in files}) + len(on_stdout) < len(pairs):
            raise UsageError("Two reports cannot go to one file. Give each --format its own --output.")
        for file in files:
            if file.is_dir():
                raise UsageError(f"--output {file} is a folder. Name a file.")
        return Destinations(files, on_stdout[0] if on_stdout else "text")

    def write_files(self, report: Report) -> None:
        for file, name in self.files.items():
            write_file(file, reports.render(report, name).encode(errors="backslashreplace"))

    def write(self, report: Report, progress: Progress | None = None) -> None:
        self.write_files(report)
        if self.stdout == "text":
            from migrator.reports import text_format

            report = with_screenshot_files(report)
            click.echo(text_format.render(report, paint) + (time_spent(progress) + "\n" if progress else ""), nl=False)
        else:
            click.echo(reports.render(report, self.stdout).encode(errors="backslashreplace"), nl=False)
