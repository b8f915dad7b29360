"""Files that stand at the top of the repository and inside the wheel."""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent


def shipped(name: str) -> Path:
    in_wheel = PACKAGE / "_shipped"
    return (in_wheel if in_wheel.is_dir() else PACKAGE.parent) / name


def rule_pages() -> dict[str, Path]:
    return {page.stem: page for page in sorted(shipped("docs/rules").glob("*.md"))}
