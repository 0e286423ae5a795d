"""`addcredential` without a process of its own, and the vaults that the tests' servers have."""

import contextlib
import io
import os
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from django.core.management import call_command

NEW = ["--origin", "bank.example", "--agent", "agent", "--username", "ada"]
VAULT_TEAM = "Vault keepers"
FOLDER = Path(os.environ["HANDOVER_DATA_DIR"] + "-vault")
VARIABLES = {"GNUPGHOME": str(FOLDER), "PASSWORD_STORE_DIR": str(FOLDER / "store")}
VAULTS = f"office@{VAULT_TEAM}={' '.join(map('='.join, VARIABLES.items()))} pass show --"


def addcredential(cast, *options, name="portal", stdin=""):
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))):
        call_command("addcredential", name, "--team", cast.team.name, *options, stdout=(output := io.StringIO()))
    return output.getvalue()


def run(*command, stdin=""):
    subprocess.run(command, input=stdin, text=True, env=os.environ | VARIABLES, check=True, capture_output=True)


@contextlib.contextmanager
def password_store():
    """A real store of `pass`. Gives the function that puts an entry in it."""
    FOLDER.mkdir(mode=0o700)
    try:
        run("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "tests", "future-default", "default")
        run("pass", "init", "tests")
        yield lambda name, text: run("pass", "insert", "--multiline", "--force", "--", name, stdin=text)
    finally:
        run("gpgconf", "--kill", "gpg-agent")
        shutil.rmtree(FOLDER)
