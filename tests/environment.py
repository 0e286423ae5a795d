"""Loaded before Django: the tests get a data folder of their own, and none of the caller's settings."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("HANDOVER_") and name != "HANDOVER_CHROMIUM"]:
    del os.environ[name]
os.environ["HANDOVER_DATA_DIR"] = tempfile.mkdtemp(prefix="handover-tests-")
os.environ["DJANGO_SETTINGS_MODULE"] = "egosite.settings"
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright's sync API keeps an event loop in the tests' thread.
os.environ["NO_PROXY"] = "*"
atexit.register(shutil.rmtree, os.environ["HANDOVER_DATA_DIR"], ignore_errors=True)
# Each server that a test starts would otherwise compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
