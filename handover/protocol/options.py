"""A space's options: where its browser seems to be, and what kind of device it seems to be."""

from dataclasses import dataclass, field

DEVICES = ("desktop", "phone")
# The names are those of the web's Permissions API. The values finish the sentence "This site asks to…".
PERMISSIONS = {
    "geolocation": "know your location",
    "notifications": "show notifications",
    "camera": "use your camera",
    "microphone": "use your microphone",
    "midi": "use MIDI devices",
    "clipboard-read": "read the clipboard",
    "clipboard-write": "write to the clipboard",
}
PHONE_WIDTH, PHONE_HEIGHT = 412, 840


@dataclass(frozen=True)
class Options:
    locale: str = ""
    timezone: str = ""
    geolocation: dict[str, float] | None = None
    permissions: list[str] = field(default_factory=list)
    device: str = "desktop"
    proxy: str = ""  # one of the names in `Config.proxies`

    @property
    def is_phone(self) -> bool:
        return self.device == "phone"

    @property
    def languages(self) -> str:
        """The locale and then its bare language, as a browser lists them: de-CH,de."""
        return ",".join(dict.fromkeys([self.locale, self.locale.partition("-")[0]]))

    @property
    def needs_own_launch(self) -> bool:
        """A service worker sees only what the browser was started with, so these cannot be put on a spare one."""
        return bool(self.locale or self.timezone or self.is_phone)
