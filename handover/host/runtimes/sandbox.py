"""What every bubblewrap sandbox begins with: the system's programs, and nothing else of this machine."""

import shutil
import sys
from pathlib import Path

from handover.host.runtimes.chromium import LaunchError, locale_environment
from handover.lib.child_processes import PATH
from handover.protocol.host import Config

FILES = Path(__file__).parent / "box_files"
INSIDE = Path("/space")
PROXY_PORT = 3128
SYSTEM_PATHS = (
    "/usr",
    "/etc/alternatives",
    "/etc/chromium.d",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/ssl/certs",
    "/etc/X11",
    "/var/cache/fontconfig",
)


def require(what: str, *programs: str) -> None:
    if sys.platform != "linux":
        raise LaunchError(f"{what} needs Linux")
    if missing := [name for name in programs if not shutil.which(name, path=PATH)]:
        raise LaunchError(f"{what} needs {', '.join(missing)}")


def command(config: Config, folder: Path, **environment: str) -> list[str]:
    """`folder` is the space's. Its proxy socket is the only way out."""
    words = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"]
    words += ["--hostname", "space", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for path in SYSTEM_PATHS:
        words += ["--ro-bind-try", path, path]
    if (data := config.folder.parent).is_relative_to("/usr"):
        words += ["--tmpfs", str(data)]
    for path in ("/bin", "/lib", "/lib64", "/sbin"):
        link = Path(path).is_symlink()
        words += ["--symlink", str(Path(path).readlink()), path] if link else ["--ro-bind-try", path, path]
    words += ["--ro-bind", str(FILES), "/box", "--ro-bind", str(folder / "net"), str(INSIDE / "net")]
    for name, value in ({"PATH": PATH, "HOME": "/tmp/home"} | locale_environment() | environment).items():
        words += ["--setenv", name, value]
    return words
