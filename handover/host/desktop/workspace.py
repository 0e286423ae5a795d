"""A desktop's folder. Programs in the sandboxes own what is in it, so no link in it is ever followed."""

import contextlib
import io
import os
import secrets
import zipfile
from pathlib import Path

from handover.lib import disk_reserve
from handover.lib.untrusted_folder import UntrustedFolder

WORKSPACE = Path("/workspace")
MAX_BYTES = 1024 * 1024 * 1024
MAX_ENTRIES = 50_000
MAX_KEPT_BYTES, MAX_KEPT_UNPACKED = 10 * 1024 * 1024, 200 * 1024 * 1024


class Workspace(UntrustedFolder):
    """All of its methods block, so call them in a thread."""

    def __init__(self, space_folder: Path) -> None:
        super().__init__(space_folder / "workspace")
        self.path.mkdir()

    def fullness(self) -> float:
        """How full the workspace is, as a fraction of its limits. Above 1 it is too full."""
        sizes = [found.st_blocks * 512 for _, found in self.walk()]
        return max(sum(sizes) / MAX_BYTES, len(sizes) / MAX_ENTRIES)

    def put(self, name: str, source: Path) -> os.stat_result:
        """Renamed into place, which replaces a link and does not write through it."""
        with source.open("rb") as content:
            disk_reserve.copy(content, draft := self.path.parent / secrets.token_hex(8), most=MAX_BYTES)
        try:
            written = draft.stat()
            draft.rename(self.path / name)
        finally:
            draft.unlink(missing_ok=True)
        return written

    def pack(self) -> bytes | None:
        """Its plain files, for a profile; or nothing if they are too large."""
        packed, room = io.BytesIO(), MAX_KEPT_UNPACKED
        with zipfile.ZipFile(packed, "w") as archive:
            for path, found in sorted(self.walk()):
                with contextlib.suppress(OSError, UnicodeError), self.open(path) as file:
                    entry = zipfile.ZipInfo(path.encode().decode())
                    entry.external_attr = (found.st_mode & 0o700) << 16
                    if (room := room - found.st_size) < 0 or packed.tell() > MAX_KEPT_BYTES:
                        return None
                    archive.writestr(entry, file.read(found.st_size), zipfile.ZIP_DEFLATED, 1)
        return packed.getvalue() if packed.tell() <= MAX_KEPT_BYTES else None

    def unpack(self, packed: bytes) -> None:
        """Restore a saved workspace. This is safe only in a new one, where no command can have planted a link."""
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, self.path)).chmod(entry.external_attr >> 16 & 0o700)
