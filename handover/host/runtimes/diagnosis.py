"""Why a browser does not start on this machine, and how to mend that. Both causes are Ubuntu's defaults."""

from pathlib import Path

APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
SIGNS_OF_NAMESPACES = ("uid map", "namespace", "RTM_NEWADDR", "No usable sandbox")
SNAP = (
    "This Chromium is a snap, which can neither run in a box nor write to a hidden folder."
    " Install Google Chrome, or set HANDOVER_CHROMIUM to a Chromium that is not a snap"
)
APPARMOR = (
    "AppArmor restricts user namespaces on this machine."
    " Load deploy/apparmor-profile, as docs/deploying.md says under Ubuntu"
)


def is_snap(program: str) -> bool:
    """Ubuntu's chromium-browser is a script that starts the snap, and /snap/bin/chromium is a link to `snap`."""
    with (path := Path(program).resolve()).open("rb") as file:
        return "snap" in path.parts or b"/snap/bin/" in file.read(4096)


def explained(failure: str, program: str) -> str:
    is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
    sentences = [failure.rstrip(".")]
    if is_restricted and any(sign in failure for sign in SIGNS_OF_NAMESPACES):
        sentences.append(APPARMOR)
    if is_snap(program):
        sentences.append(SNAP)
    return ". ".join(sentences)
