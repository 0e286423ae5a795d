"""Usage: scripts/bench [NAME...]"""

import importlib
import os
import platform
import sys

import django

import tests.environment  # noqa: F401  A data folder of its own.

NAMES = ("handback", "picture", "spaces", "tools")


def main() -> None:
    names = sys.argv[1:] or NAMES
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    django.setup()
    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
    for name in names:
        importlib.import_module(f"bench.{name}").run()


main()
