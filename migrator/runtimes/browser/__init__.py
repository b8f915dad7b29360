"""Runs adapters in the game's page, in headless Chromium. See `docs/browser.md`."""

from migrator.runtimes.browser.runtime import BrowserRuntime as create

__all__ = ["create"]
