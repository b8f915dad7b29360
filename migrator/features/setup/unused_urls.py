"""For `migrator doctor`: the entries of `[browser.urls]` that no page asked for."""

from collections.abc import Iterator, Sequence

from migrator.execution.scheduler import Scheduler
from migrator.model.build import Build


def unused_urls(scheduler: Scheduler, builds: Sequence[Build], is_complete: bool) -> Iterator[tuple[str, str]]:
    """Each entry with a message, once these builds have been launched past the cache.

    Unless every revision ran to its end (`is_complete`), an entry may be there for one that did not. It is then named
    only if a URL like it failed.
    """
    pages = [build for build in builds if build.runtime == "browser"]
    entries = {url: None for build in pages if build.settings.browser for url in build.settings.browser.urls}
    if not entries:
        return
    from migrator.runtimes.browser.runtime import BrowserRuntime

    runtime = scheduler.runtime(pages[0])
    assert isinstance(runtime, BrowserRuntime)
    for entry, nearest in runtime.unmatched_urls(list(entries)):
        if nearest or is_complete:
            advice = f"The nearest URL that failed is {nearest}" if nearest else "Mend it, or take it out"
            yield entry, f"`{entry}` under [browser.urls] matched nothing in any build. {advice}."
