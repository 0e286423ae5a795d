"""What is taken from a message. The rest of it goes no further than this."""

from collections.abc import Collection

from handover.protocol.messages.codes import codes_in
from handover.protocol.messages.links import links_in
from handover.protocol.messages.message import Message
from handover.protocol.messages.senders import is_listed
from handover.protocol.sealing import Found

MOST_CANDIDATES = 5


def found_in(message: Message, senders: Collection[str], origins: Collection[str]) -> Found:
    if not is_listed(message.sender, senders):
        return Found(is_from_a_stranger=True)
    return Found(codes_in(message.text)[:MOST_CANDIDATES], links_in(message, origins)[:MOST_CANDIDATES])
