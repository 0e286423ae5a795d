"""Running a vault's command. What it prints goes to the caller alone, and its error output goes nowhere."""

import asyncio
import os
from asyncio.subprocess import Process

from handover.lib import child_processes
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.vaults import Vault

# These say where a user's programs and stores are. The rest of the server's environment has its secrets.
INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TMPDIR"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "GNUPGHOME", "PASSWORD_STORE_DIR"),
)
CANNOT_START = (126, 127)
EXIT_POLL_SECONDS = 0.005


def environment_of(vault: Vault) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | vault.environment


def failure(vault: Vault, what: str) -> Problem:
    return Problem("forbidden", f"The vault “{vault.name}” {what}, so no password was tried.")


async def read_password(vault: Vault, reference: str) -> str:
    """The first line that the command prints, since `pass` keeps notes on the others."""
    if vault.would_misread(reference):
        raise failure(vault, "would take its reference for an option")
    try:
        process = await child_processes.start(
            [*vault.command, reference], environment_of(vault), redirect="2>/dev/null"
        )
    except OSError:
        raise failure(vault, "could not be started") from None
    try:
        async with asyncio.timeout(limits.VAULT_SECONDS):
            output = await output_of(vault, process)
    except TimeoutError:
        raise failure(vault, f"did not answer within {limits.VAULT_SECONDS} seconds") from None
    finally:
        child_processes.kill(process)
        if process.stdin:
            process.stdin.close()
    if process.returncode in CANNOT_START:
        raise failure(vault, "could not be started")
    if process.returncode:
        raise failure(vault, f"is locked, has no such entry, or failed (exit status {process.returncode})")
    return first_line(vault, output)


async def output_of(vault: Vault, process: Process) -> bytes:
    output = b""
    while process.stdout and (more := await process.stdout.read(limits.VAULT_BYTES)):
        if len(output := output + more) > limits.VAULT_BYTES:
            raise failure(vault, f"printed more than {limits.VAULT_BYTES // 1024} KiB")
    while process.returncode is None:  # `wait` would also wait for the watcher, which ends only with `kill`.
        await asyncio.sleep(EXIT_POLL_SECONDS)
    return output


def first_line(vault: Vault, output: bytes) -> str:
    try:
        password = output.partition(b"\n")[0].decode("utf-8-sig").removesuffix("\r")
    except UnicodeDecodeError:
        raise failure(vault, "printed something that is not UTF-8 text") from None
    if not password.strip():
        raise failure(vault, "printed nothing on its first line")
    if len(password) > limits.PASSWORD or any(character < " " for character in password):
        raise failure(vault, f"printed a line with a control character, or of more than {limits.PASSWORD:,} characters")
    return password
