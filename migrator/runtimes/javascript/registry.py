"""The developer's settings and credentials for a package registry: who gets them, and which of them are inputs."""

import os
import re
import shutil
from pathlib import Path
from string import Template

from migrator.model.digest import key_of
from migrator.runtimes.credentials import SECRET_NAME, USER_INFO, redact, referenced
from migrator.runtimes.javascript.managers import LOCKS, PNPM_WORKSPACE
from migrator.runtimes.javascript.programs import real_node, stamp
from migrator.runtimes.local_sources import read_settings

PROJECT_FILES = (".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", PNPM_WORKSPACE)
HOME_FILES = (".yarnrc", ".yarnrc.yml", ".bunfig.toml")
SETTINGS = ("NPM_", "PNPM_CONFIG_", "YARN_", "BUN_CONFIG_", "NODE_AUTH_TOKEN")
NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_")
CALLERS_PROJECT = re.compile(
    r"npm_(package_\w+|lifecycle_\w+|command|(node_)?execpath|config_(local_prefix|workspace\w*|user_agent))"
)
"""Set when the verifier is started by `npm run`. They are about the developer's own checkout."""
LOGIN_LINE = re.compile(r"(?im)^.*(_auth|_password|npmAuth|\b(token|password)\b)\w*\"?\s*[=:\s].*$")


class Registry:
    def __init__(self, project: str = "") -> None:
        """`project` is the text of the game's own settings files."""
        self._given = {
            name.lower() if name.upper().startswith("NPM_CONFIG_") else name: value
            for name, value in os.environ.items()
            if name.upper().startswith(SETTINGS) and not CALLERS_PROJECT.fullmatch(name.lower())
        }
        self._npmrc = Path(self._given.pop("npm_config_userconfig", "") or Path.home() / ".npmrc").absolute()
        files = [self._npmrc, *self._global_npmrc(), *(Path.home() / name for name in HOME_FILES)]
        self._text = "\n".join([project, *map(read_settings, files)])
        self._referenced = {name: os.environ[name] for name in referenced(self._text) if name in os.environ}
        logins = referenced("\n".join(match[0] for match in LOGIN_LINE.finditer(self._text)))
        in_urls = referenced("\n".join(re.findall(r"://[^/\s]*@", self._text)))
        self._credentials = logins | in_urls | set(filter(SECRET_NAME.search, self._given | self._referenced))

    @property
    def key(self) -> str:
        """Leaves out credentials: CI has new ones on every run, and a wrong one fails the install."""
        variables = self.variables(credentials=False, network=False)
        text = Template(LOGIN_LINE.sub("", self._text)).safe_substitute(variables)
        return key_of(variables, text, [stamp(shutil.which(name)) for name in LOCKS])

    @property
    def has_secret_urls(self) -> bool:
        """Package managers keep each URL with what they download."""
        text = "\n".join([self._text, *self._given.values()])
        return bool(USER_INFO.search(text) or re.search(r"://\S*\$\{", text))

    def variables(self, credentials: bool, network: bool = True) -> dict[str, str]:
        """Without `credentials` those are empty, as Yarn and pnpm refuse a file that names an unset variable."""
        env = {name: value for name, value in os.environ.items() if network and name.upper().startswith(NETWORK)}
        env |= self._referenced | self._given | ({"npm_config_userconfig": str(self._npmrc)} if network else {})
        return {name: value if credentials or name not in self._credentials else "" for name, value in env.items()}

    def home(self, folder: Path) -> dict[str, str]:
        """Makes the folder a home with the settings that are looked for nowhere else, and gives its variables."""
        for source in (self._npmrc, *(Path.home() / name for name in HOME_FILES)):
            if source.is_file():
                shutil.copyfile(source, folder / (source.name if source.name in HOME_FILES else ".npmrc"))
        return dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME"), str(folder))

    def redact(self, text: str) -> str:
        return redact(text, self._given | self._referenced, self._credentials | set(self._referenced))

    def _global_npmrc(self) -> list[Path]:
        if given := self._given.get("npm_config_globalconfig"):
            return [Path(given)]
        node = Path(real_node(found) if (found := shutil.which("node")) else "").resolve()
        own = re.findall(r"(?m)^prefix\s*=\s*(.+?)\s*$", read_settings(self._npmrc))
        prefixes = [self._given.get("npm_config_prefix"), *own, node.parent.parent, node.parent, node.anchor]
        return [Path(prefix, "etc", "npmrc").expanduser() for prefix in prefixes if prefix]
