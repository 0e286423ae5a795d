"""The parsers that we wrote take anything: they accept it, or refuse it in the one way that their callers expect."""

import asyncio
import contextlib
import json
import os
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import h11
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agents import cdp
from handover.host.cdp_gateway import commands
from handover.host.cdp_gateway.session_settings import SessionSettings
from handover.host.egress import proxy
from handover.host.input.keyboard import key_event
from handover.host.page.secrets.masking import mask_json
from handover.host.picture.rfb import Display, DisplayError
from handover.host.rpc import wire
from handover.protocol import viewer_messages
from handover.protocol.addresses import HOST_NAME, literal
from handover.protocol.errors import Problem

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 12)) * 15)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def mutated(*samples):
    """A valid sample, with a few stretches of it replaced."""

    def apply(data, edits):
        for at, length, new in edits:
            data = data[: at % len(data)] + new + data[at % len(data) + length :] or b"x"
        return data

    pieces = st.binary(max_size=4) | st.sampled_from(
        [b"\r\n", b"\xff\xff", b"\0\0", b"[", b"@", b":", b"%", b'"', b"-1"]
    )
    edits = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), pieces), max_size=3)
    return st.builds(apply, st.sampled_from(samples), edits)


@fuzz
@given(
    mutated(
        b'{"type": "key", "down": true, "key": "a", "code": "KeyA", "modifiers": 2}',
        b'{"type": "pointer", "x": 1.5, "y": 2, "buttons": 1}',
        b'{"type": "reply", "prompt": 1, "accept": true, "password": "hunter2", "files": ["a"]}',
    )
)
@example(b"[" * 100_000)
def test_a_viewer_message(data):
    try:
        message = viewer_messages.parse(data.decode(errors="replace"))
    except ValueError as error:
        assert "hunter2" not in str(error)
        return
    assert viewer_messages.ADAPTER.validate_python(wire.unpack(wire.pack(message))) == message
    if isinstance(message, viewer_messages.Key):
        assert key_event(message.key, message.code, message.modifiers, down=message.down)["key"] == message.key


@fuzz
@given(
    mutated(
        b"GET http://example.com:80/a?b HTTP/1.1\r\nHost: example.com\r\nProxy-Connection: x\r\n\r\n",
        b"CONNECT [::1]:443 HTTP/1.1\r\nHost: x\r\n\r\n",
    )
)
def test_a_request_to_the_proxy(head):
    try:
        request, (host, port) = proxy.parse(head)
    except (ValueError, h11.ProtocolError):
        return
    assert (literal(host) or HOST_NAME.fullmatch(host)) and 0 < port < 65536
    assert proxy.forwarded(request, None).count(b"\r\n\r\n") == 1


GREETING = b"RFB 003.008\n\x01\x01\0\0\0\0" + struct.pack(">HH16xI", 4, 2, 1) + b"x"
UPDATE = struct.pack(">BxHHHHHi", 0, 1, 0, 0, 4, 2, 0) + bytes(32)
RESIZE = struct.pack(">BxHHHHHiB3x16x", 0, 1, 0, 0, 2, 2, -308, 1)
CURSOR = struct.pack(">BxHHHHHi", 0, 1, 0, 0, 1, 1, -239) + bytes(5)


@fuzz
@given(mutated(GREETING + UPDATE + RESIZE + UPDATE, GREETING + CURSOR + b"\x03\0\0\0\0\0\0\x01a\x02" + UPDATE))
def test_what_a_display_sends(data):
    async def read():
        ours, theirs = socket.socketpair()
        with ours, theirs, contextlib.suppress(DisplayError):
            ours.setblocking(False)
            theirs.sendall(data)
            theirs.shutdown(socket.SHUT_WR)
            display, ended = Display(ours), asyncio.Event()
            await display.open(on_failure=ended.set)
            display.watch(lambda area: None)
            await asyncio.wait_for(ended.wait(), 10)

    with ThreadPoolExecutor(1) as thread:  # Playwright keeps a loop of its own in the tests' thread.
        thread.submit(asyncio.run, read()).result()


METHODS = [
    *commands.OPEN_AN_ADDRESS,
    "Input.dispatchDragEvent",
    "Target.setAutoAttach",
    "Runtime.addBinding",
    "Browser.crash",
]
PARAMS = st.dictionaries(
    st.sampled_from(["url", "data", "flatten", "autoAttach", "name", "hidden"]), VALUES, max_size=3
)


@fuzz
@given(
    VALUES | st.fixed_dictionaries({"id": st.integers(), "method": st.sampled_from(sorted(METHODS)), "params": PARAMS})
)
@example({"id": 2**64, "method": "Page.enable"})
@example({"id": 1, "method": "Page.enable", "params": {"url": float("nan")}})
def test_a_cdp_command(message):
    try:
        command = cdp.parse(json.dumps(message))
        commands.check(command["method"], command["params"])
    except Problem:
        return
    SessionSettings().note(command["method"], command["params"])
    json.dumps(command, allow_nan=False)  # Chromium cannot say which session a command was for, if it cannot read it.
    assert wire.unpack(wire.pack(command))["id"] is not None and abs(command["id"]) < 2**53
    assert command["method"] != "Browser.crash"
    if command["method"] in commands.OPEN_AN_ADDRESS:
        assert command["params"].get("url", "").lower().startswith(("http", "about:blank")) or not command[
            "params"
        ].get("url")


@fuzz
@given(st.text(st.characters(codec="utf-8", categories=["L", "N", "P"]), min_size=7, max_size=12), st.booleans())
def test_a_secret_is_hidden_in_any_json(secret, escaped):
    masked = json.loads(mask_json(json.dumps({"a": [f"<{secret}>"]}, ensure_ascii=escaped), [secret]))
    assert masked == {"a": ["<[hidden]>"]}
