"""Log lines, as text or as JSON. Neither has the secret part of an address."""

import json
import logging
import re
from datetime import UTC, datetime

SECRET_IN_ADDRESS = re.compile(
    r"(/(?:cdp|codes|guest|join|setup|reset/key)/)[^\s'\"]+|(://)[^\s/@]+(?=@)|(\?)[^\s'\"]+=[^\s'\"]*"
)


def scrubbed(text: str) -> str:
    return SECRET_IN_ADDRESS.sub(lambda found: f"{found[1] or found[2] or found[3]}[hidden]", text)


def ids_of(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in getattr(record, "ids", {}).items() if value}


class Text(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return scrubbed(super().format(record)) + "".join(f" {name}={id}" for name, id in ids_of(record).items())


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": scrubbed(record.getMessage()),
        }
        trace = {"exception": scrubbed(self.formatException(record.exc_info))} if record.exc_info else {}
        return json.dumps(line | ids_of(record) | trace)
