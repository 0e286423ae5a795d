"""Loaded before Django: the tests get a data folder of their own, and none of the caller's settings."""

import atexit
import gc
import os
import shutil
import tempfile

from tests.support.servers.server import free_port

gc.set_threshold(100_000)  # Importing the tests makes many objects, and little garbage.
for name in [name for name in os.environ if name.startswith("HANDOVER_") and name != "HANDOVER_CHROMIUM"]:
    del os.environ[name]
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
if POSTGRES := os.environ.get("TEST_DATABASE") == "postgresql":
    POSTGRES_PORT = free_port()
    os.environ["DATABASE_URL"] = f"postgresql://handover@127.0.0.1:{POSTGRES_PORT}/postgres"
os.environ["HANDOVER_DATA_DIR"] = tempfile.mkdtemp(prefix="handover-tests-")
os.environ["DJANGO_SETTINGS_MODULE"] = "egosite.settings"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright's sync API keeps an event loop in the tests' thread.
os.environ["NO_PROXY"] = "*"
atexit.register(shutil.rmtree, os.environ["HANDOVER_DATA_DIR"], ignore_errors=True)
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="handover-tests-")  # Workers keep their tasks there.
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)
# Each server that a test starts would otherwise compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
