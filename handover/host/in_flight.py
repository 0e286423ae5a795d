"""The agent's commands that have been sent to a page, and that the page may not have carried out yet.

Cancelling a tool call cannot recall what Chromium already has. A key that was sent to a busy page waits in that page's
queue, and lands whenever the page gets to it. This module only keeps count. `page/quiet.py` does the waiting.
"""

from handover.protocol.host import Json

# Chromium answers these once they have taken effect, so their replies can be waited for.
INPUT, NAVIGATION = "Input.", "Page.navigate"
# A script may return a promise that never settles, so the replies to these cannot be waited for.
SCRIPTS = (
    "Runtime.evaluate",
    "Runtime.callFunctionOn",
    "Runtime.runScript",
    "DOM.",
    "Page.reload",
    "Page.setDocumentContent",
)
ACTING = (INPUT, NAVIGATION, *SCRIPTS)


def is_action(command: Json) -> bool:
    """Moving the pointer is how a click gets ready, so it does not count."""
    return command.get("params", {}).get("type") != "mouseMoved" and command["method"] != "Input.setInterceptDrags"


class InFlight:
    """A target, in CDP's words, is a tab's top frame or a frame that has a process of its own."""

    def __init__(self) -> None:
        # How many commands so far could have changed something. A tool that fails compares this with its own start.
        self.actions = 0
        self._targets: dict[str, str] = {}  # each session's target
        self._unanswered: dict[tuple[str, int], str] = {}  # methods, by session and command id
        self._unconfirmed: set[str] = set()  # targets that were acted on in a way that gets no reply

    def __bool__(self) -> bool:
        return bool(self._unanswered or self._unconfirmed)

    def attached(self, session: str, target: str) -> None:
        self._targets[session] = target

    def detached(self, session: str) -> None:
        """No more replies will come, but the page still carries out what it was sent."""
        target = self._targets.pop(session, None)
        for key in [key for key in self._unanswered if key[0] == session]:
            del self._unanswered[key]
            if target:
                self._unconfirmed.add(target)

    def sent(self, command: Json) -> None:
        if command["method"].startswith((INPUT, NAVIGATION)) and is_action(command):
            self.actions += 1
        if command["method"].startswith(ACTING) and command["sessionId"] in self._targets:
            self._unanswered[command["sessionId"], command["id"]] = command["method"]

    def sent_without_reply(self, target: str) -> None:
        self._unconfirmed.add(target)

    def answered(self, session: str, id: int) -> None:
        self._unanswered.pop((session, id), None)

    def targets_with(self, *methods: str) -> set[str]:
        """The targets that have yet to answer a command whose name starts like one of these."""
        return {self._targets[key[0]] for key, method in self._unanswered.items() if method.startswith(methods)}

    def take_scripted_targets(self) -> set[str]:
        """The targets that may have a script waiting to run. The caller sees to them, so they are forgotten here."""
        targets, self._unconfirmed = self.targets_with(*SCRIPTS) | self._unconfirmed, set()
        self._unanswered = {key: name for key, name in self._unanswered.items() if not name.startswith(SCRIPTS)}
        return targets
