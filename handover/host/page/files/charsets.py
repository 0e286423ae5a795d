"""The charsets that sites have declared for their latest answers. Chromium's report of a download has no headers."""

from handover.host.cdp import Pipe, Session
from handover.lib.documents.decoding import charset_in
from handover.protocol.host import Json

REMEMBERED = 100


class Charsets:
    def __init__(self, pipe: Pipe) -> None:
        self._by_address: dict[str, str] = {}
        pipe.on("Network.responseReceived", self._answered)
        pipe.on("Fetch.requestPaused", self._paused)

    def take(self, url: str) -> str:
        return self._by_address.pop(url.partition("#")[0], "")

    def _answered(self, _: Session, event: Json) -> None:
        if event["type"] == "Document":
            self._note(event["response"]["url"], event["response"]["headers"])

    def _paused(self, _: Session, event: Json) -> None:
        if headers := event.get("responseHeaders"):
            self._note(event["request"]["url"], {each["name"]: each["value"] for each in headers})

    def _note(self, url: str, headers: dict[str, str]) -> None:
        self.take(url)
        content_type = next((value for name, value in headers.items() if name.lower() == "content-type"), "")
        # A script that makes a blob: address writes UTF-8, whatever type it gives that.
        if url.startswith("http") and (charset := charset_in(content_type)):
            self._by_address[url.partition("#")[0]] = charset
        if len(self._by_address) > REMEMBERED:
            del self._by_address[next(iter(self._by_address))]
