"""The values that pass between the web side and a host. All of them are plain data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

Json = dict[str, Any]

WIDTH, HEIGHT = 1280, 720
MAX_FILE_BYTES = 100 * 1024 * 1024


@dataclass(frozen=True)
class Lease:
    """Who may drive a space as of one epoch. A host moves to the newest lease that it has seen."""

    space: str
    epoch: int = 0
    agent_drives: bool = True
    holder: int | None = None
    # The hand-off is for a login or a payment, so every field that the person types in is secret.
    secret_typing: bool = False
    # The latest epoch at which a hand-off ended other than by Done. Kept as a number, so that a host
    # that never saw that epoch still clears the secret fields.
    abandoned_at: int = 0


@dataclass(frozen=True)
class Policy:
    """A team's network rules, and the one loopback port that a demo space may reach."""

    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    portal_port: int | None = None


@dataclass(frozen=True)
class Call:
    tool: str
    args: Json
    # The task has a read limit, so only reads may return what the page says.
    bounded: bool = False


@dataclass(frozen=True)
class Arrival:
    """A finished download, or a file in a workspace."""

    key: str  # the same if it is reported again
    name: str
    path: str = ""  # in the workspace


@dataclass
class Config:
    folder: Path
    chromium: str = ""
    runtime: str = "auto"
    max_spaces: int = 10
    allow_private: tuple[str, ...] = ()
    upstream_proxy: str = ""
    ca_file: str = ""
    public_url: str = ""
    desktop_programs: dict[str, str] = field(default_factory=dict)  # commands by their labels
    own_ports: set[int] = field(default_factory=set)


class Observer(Protocol):
    """What a host tells the web side unasked."""

    async def lost(self, space: str) -> None: ...

    async def visited(self, lease: Lease, url: str) -> None: ...

    async def stored(self, lease: Lease, file: Arrival, content: Path) -> Json:
        """Store a file, and describe it as stored."""

    async def removed(self, space: str, path: str) -> None:
        """A file has left the workspace."""
