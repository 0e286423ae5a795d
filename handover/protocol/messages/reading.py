"""What is taken from a message. The rest of it goes no further than this."""

import time
from collections.abc import Collection

from handover.protocol.messages.codes import codes_in
from handover.protocol.messages.links import links_in
from handover.protocol.messages.message import Message
from handover.protocol.messages.senders import is_listed
from handover.protocol.sealing import Found

MOST_CANDIDATES = 5
# A forwarder may deliver its backlog during a sign-in. This much allows for a sender's clock that is wrong.
OLDEST_SECONDS = 15 * 60


def found_in(message: Message, senders: Collection[str], origins: Collection[str]) -> Found:
    if not is_listed(message.sender, senders):
        return Found(is_from_a_stranger=True)
    if message.written_at and time.time() - message.written_at > OLDEST_SECONDS:
        return Found()
    return Found(codes_in(message.text)[:MOST_CANDIDATES], links_in(message, origins)[:MOST_CANDIDATES])
