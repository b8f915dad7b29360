"""How uv is started: with the user's settings, but for those that are about their own project and environment."""

import os
import re

DROPPED = re.compile(
    r"VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME)|UV_(PYTHON(_PREFERENCE|_SEARCH_PATH)?|(NO_)?MANAGED_PYTHON"
    r"|SYSTEM_PYTHON|PROJECT\w*|WORKING_DIR\w*|CONSTRAINT|OVERRIDE|EXCLUDE|RESOLUTION|PRERELEASE|REQUIRE_HASHES"
    r"|COMPILE_BYTECODE|VENV_\w+|LOCKED|FROZEN|(NO_)?DEV|NO_(DEFAULT_)?GROUPS?|(NO|ONLY)_INSTALL_\w+)|PIP_\w+"
)
FROM_PIP = {"PIP_INDEX_URL": "UV_INDEX_URL", "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL", "PIP_CERT": "SSL_CERT_FILE"}
PIPS_RULE = {"UV_INDEX_STRATEGY": "unsafe-best-match"}
"""pip takes the best version of all indexes. uv by itself stops at the first index that has the package."""
FIXED = {
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_NO_PROGRESS": "1",
    "UV_NO_WRAP": "1",
    "NO_COLOR": "1",
    # The metadata holds the URL that a package came from, with any token in it.
    "UV_NO_INSTALLER_METADATA": "1",
}


def uv_program() -> str:
    # Imported late, as most runs start no uv.
    from uv import find_uv_bin

    return find_uv_bin()


def uv_environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not DROPPED.fullmatch(name)}
    env = {ours: os.environ[pips] for pips, ours in FROM_PIP.items() if os.environ.get(pips)} | env
    if os.environ.get("PIP_EXTRA_INDEX_URL") and "UV_EXTRA_INDEX_URL" not in os.environ:
        env = PIPS_RULE | env
    if env.get("UV_CONFIG_FILE"):
        env["UV_CONFIG_FILE"] = os.path.abspath(env["UV_CONFIG_FILE"])
    return env | FIXED
