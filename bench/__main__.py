"""Usage: scripts/bench [NAME...]"""

import importlib
import os
import platform
import subprocess
import sys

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
    "tools.gitea",
    "tools.cdp",
    "history",
    "spaces.desktop",
    "machines",
    "spaces.churn",
)
NAMES = {module.rpartition(".")[2]: module for module in MODULES}


def main() -> None:
    names = sys.argv[1:] or list(NAMES)
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    if len(names) == 1:
        run(names[0])
        return
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}",
        flush=True,
    )
    for name in names:  # Each in a process of its own, with a new database.
        subprocess.run([sys.executable, "-m", "bench", name], check=True)


def run(name: str) -> None:
    os.environ["TEST_DATABASE"] = "postgresql" if name == "machines" else ""
    importlib.import_module("tests.environment")
    importlib.import_module("django").setup()
    importlib.import_module(f"bench.{NAMES[name]}").run()


main()
