"""`pytest --migrator`. Every pytest on the machine loads this file, so it only declares the options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("migrator", "save migration")
    options = "Options for `migrator verify`, as in a shell."
    game = "The game's folder. Default: the root folder of the tests."
    group.addoption("--migrator", action="store_true", help="Add a test for each old release and scenario.")
    group.addoption("--migrator-options", metavar="OPTIONS", help=f"{options} Implies --migrator.")
    group.addoption("--migrator-game", metavar="FOLDER", help=f"{game} Implies --migrator.")
    parser.addini("migrator", "As --migrator, whenever no test path is given.", type="bool", default=False)
    parser.addini("migrator_options", options, type="args")
    parser.addini("migrator_game", game)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "migrator: a test of old saves, added by --migrator")
    asked = any(config.getoption(name) for name in ("migrator", "migrator_options", "migrator_game"))
    if asked or (config.getini("migrator") and not config.getoption("file_or_dir")):
        from migrator.pytest_plugin.collecting import Plugin

        config.pluginmanager.register(Plugin(config), "migrator-collecting")
