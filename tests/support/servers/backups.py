"""Restoring a backup, with or without its recovery key."""

import re

from tests.support.servers.server import handover

KEY = re.compile(r"(?:[A-Z2-7]{4}-){7}[A-Z2-7]{4}")


def key_in(text):
    [key] = set(KEY.findall(text))
    return key


def restore(backup, key=None, **settings):
    flags = [] if key is None else ["--recovery-key-stdin"]
    return handover("restore", str(backup), *flags, stdin=key or "", **settings)
