"""A vault is a command that prints a password. The server's operator names each one, for certain teams."""

import csv
import itertools
import re
import shlex
from dataclasses import dataclass, field

EXAMPLE = "office@Finance,Support=pass show --"
# An entry ends at a semicolon or a line's end, unless its command has that in quotes.
ENTRY = re.compile(r"""([^=;\n]*)(?:=((?:'[^']*'|"[^"]*"|[^;\n])*))?""")


@dataclass(frozen=True)
class Vault:
    name: str
    teams: list[str]
    command: list[str]
    environment: dict[str, str] = field(repr=False)  # It may hold the vault's own token.

    def would_misread(self, reference: str) -> bool:
        """Only after -- does a program take an argument that begins with a dash for a name, and not for an option."""
        return reference.startswith("-") and self.command[-1] != "--"


def parse_vaults(text: str) -> dict[str, Vault]:
    """Vaults by their lower-case names. The text may hold a token, so a ValueError quotes only a vault's name."""
    vaults = [parse_entry(head, command) for head, command in ENTRY.findall(text) if (head + command).strip()]
    for name, same in itertools.groupby(sorted(vault.name for vault in vaults)):
        if len(list(same)) > 1:
            raise ValueError(f"Two vaults are called {name}")
    return {vault.name: vault for vault in vaults}


def parse_entry(head: str, command: str) -> Vault:
    name, _, listed = head.partition("@")
    name = name.strip().lower()
    teams = [each.strip() for each in next(csv.reader([listed.strip()], skipinitialspace=True)) if each.strip()]
    if not re.fullmatch(r"[\w.-]{1,100}", name) or not teams:
        raise ValueError(f"Each vault needs a one-word name, its teams and a command. Write it like {EXAMPLE}")
    try:
        words = shlex.split(command)
    except ValueError:
        raise ValueError(f"The command of {name} has a quotation mark that is not closed") from None
    variables = list(itertools.takewhile(re.compile(r"[A-Za-z_]\w*=", re.ASCII).match, words))
    if len(variables) == len(words):
        raise ValueError(f"{name} has no command. Write it like {EXAMPLE}")
    return Vault(name, teams, words[len(variables) :], dict(each.split("=", 1) for each in variables))
