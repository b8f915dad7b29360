"""Finds Playwright and a Chromium, without importing or starting either."""

import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path

from migrator.model.errors import Unavailable

SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
"""The same engine without the browser around it, which halves the cost of a launch. Playwright's own is one too."""
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
NAMES = (*SHELLS, *BROWSERS)
WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
ON_WINDOWS = ("Chromium/Application/chrome.exe", "Google/Chrome/Application/chrome.exe")
MACOS_ROOTS = ("/Applications", "~/Applications")
ON_MACOS = ("Chromium.app/Contents/MacOS/Chromium", "Google Chrome.app/Contents/MacOS/Google Chrome")
HOW_TO_GET = (
    "Install Chromium (`apt install chromium`) or run `playwright install chromium`, "
    "or name one with `executable` under [browser]."
)
DISPLAY_ADVICE = (
    "`migrator record` needs a display that DISPLAY or WAYLAND_DISPLAY leads to. Run it on a desktop, "
    "or take an exported save in with `migrator snapshot add`."
)


def find_playwright() -> Path | None:
    """The folder in which Playwright's wheel keeps its Node and its library."""
    spec = importlib.util.find_spec("playwright")
    return Path(spec.origin).parent / "driver" if spec and spec.origin else None


def playwright() -> tuple[str, Path]:
    """The Node that runs Playwright's library, and that library."""
    driver = find_playwright()
    if driver is None:
        raise Unavailable("Browser games need Playwright. Install migrator with its `browser` extra.")
    node = os.environ.get("PLAYWRIGHT_NODEJS_PATH") or driver / ("node.exe" if sys.platform == "win32" else "node")
    return str(node), driver / "package"


def find_chromium(named: str | None, usual: tuple[str, ...] = NAMES) -> str | None:
    names = [os.path.expanduser(named)] if named else [*usual, *_installed_places()]
    return next((os.path.abspath(found) for name in names if (found := shutil.which(name))), None)


def _installed_places() -> list[str]:
    """The installers for Windows and macOS put nothing on PATH."""
    if sys.platform == "win32":
        return [os.path.join(root, name) for name in ON_WINDOWS for root in map(os.getenv, WINDOWS_ROOTS) if root]
    if sys.platform == "darwin":
        return [os.path.expanduser(f"{root}/{name}") for name in ON_MACOS for root in MACOS_ROOTS]
    return []


def chromium(named: str | None) -> str | None:
    """None stands for Playwright's own."""
    found = find_chromium(named)
    if named and not found:
        raise Unavailable(f"The browser `{named}`, which `executable` under [browser] names, was not found.")
    if not found and not own_browsers():
        raise Unavailable(f"No Chromium was found. {HOW_TO_GET}")
    return found


def visible_chromium(named: str | None) -> str | None:
    """As `chromium`, but never a headless shell, which has no window."""
    if named and not re.search("headless.shell", os.path.basename(named)):
        return chromium(named)
    found = find_chromium(None, BROWSERS)
    if not found and not any("headless" not in each.name for each in own_browsers()):
        raise Unavailable(f"No Chromium with a window was found; a headless shell has none. {HOW_TO_GET}")
    return found


def display() -> dict[str, str]:
    """The variables that lead a browser to the developer's screen, from a home folder that is not theirs."""
    if sys.platform in ("win32", "darwin"):
        return {}
    found: dict[str, str] = {}
    if name := os.environ.get("DISPLAY"):
        found |= {"DISPLAY": name, "XAUTHORITY": os.environ.get("XAUTHORITY") or os.path.expanduser("~/.Xauthority")}
    elif name := os.environ.get("WAYLAND_DISPLAY"):
        socket = os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), name)
        found |= {"WAYLAND_DISPLAY": socket, "XDG_SESSION_TYPE": "wayland"}
    if not found:
        raise Unavailable(f"There is no display. {DISPLAY_ADVICE}")
    return found


def own_browsers() -> list[Path]:
    return sorted(browsers_folder().glob("chromium*"))


def browsers_folder() -> Path:
    """Where `playwright install` puts browsers."""
    chosen, driver = os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), find_playwright()
    if chosen == "0" and driver:
        return driver / "package" / ".local-browsers"
    if chosen:
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("ms-playwright", appauthor=False, opinion=False)
