"""Usage: scripts/bench [NAME...], or scripts/bench forms FOLDER"""

import importlib
import os
import platform
import subprocess
import sys
from pathlib import Path

MODULES = (
    "handback",
    "spaces.picture",
    "spaces.spaces",
    "logins.profiles",
    "logins.month",
    "logins.sealed",
    "tools.approvals",
    "tools.replay",
    "tools.tools",
    "tools.command",
    "jobs.jobs",
    "tools.cdp",
    "history",
    "spaces.desktop",
    "machines",
    "spaces.churn",
)
NAMES = {module.rpartition(".")[2]: module for module in MODULES}


def main() -> None:
    names = sys.argv[1:] or list(NAMES)
    if "forms" in names:  # The project has no such forms, so this one is not among those that run by default.
        if len(names) != 2 or names[0] != "forms" or not Path(names[1]).is_dir():
            sys.exit("Give this benchmark a folder of labelled forms: scripts/bench forms FOLDER")
        run("logins.forms", Path(names[1]))
        return
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    if len(names) == 1:
        run(NAMES[names[0]])
        return
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}",
        flush=True,
    )
    for name in names:  # Each in a process of its own, with a new database.
        subprocess.run([sys.executable, "-m", "bench", name], check=True)


def run(module: str, *arguments: object) -> None:
    os.environ["TEST_DATABASE"] = "postgresql" if module == "machines" else ""
    importlib.import_module("tests.environment")
    importlib.import_module("django").setup()
    importlib.import_module(f"bench.{module}").run(*arguments)


main()
