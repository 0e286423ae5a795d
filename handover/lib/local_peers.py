"""Whose program is at the other end of a loopback connection. Every user of a machine can reach a loopback port."""

import contextlib
import os
import socket
import struct
import sys

import psutil

# From linux/sock_diag.h and linux/inet_diag.h.
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST = 4, 20, 1
ANY = 0xFFFFFFFF
HEADER = struct.Struct("=IHH8x")  # length, type, flags
QUERY = struct.Struct("=BB2xI4s16s16s4xII")  # family, protocol, states, both ports, both addresses, cookie
ANSWER = struct.Struct("=4x4s56xII")  # both ports, owner, inode

Address = tuple[str, int]


def is_own(accepted: socket.socket) -> bool:
    """Whether this IPv4 connection comes from the user that this process runs as."""
    try:
        return owner(accepted.getpeername(), accepted.getsockname()) == os.geteuid()
    except OSError:
        return is_held_by_own_process(accepted)


def owner(client: Address, server: Address) -> int | None:
    """Ask Linux for the owner of the client's socket, as `ss` does. Raises OSError if the kernel does not find it."""
    if sys.platform != "linux":
        raise OSError("only Linux has socket diagnostics")
    ports = struct.pack("!HH", client[1], server[1])
    addresses = socket.inet_aton(client[0]), socket.inet_aton(server[0])
    query = QUERY.pack(socket.AF_INET, socket.IPPROTO_TCP, ANY, ports, *addresses, ANY, ANY)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(HEADER.pack(HEADER.size + QUERY.size, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST) + query)
        reply = kernel.recv(4096, socket.MSG_DONTWAIT)
    if HEADER.unpack_from(reply)[1] != SOCK_DIAG_BY_FAMILY:
        raise OSError("the kernel did not find the socket")
    found_ports, user, inode = ANSWER.unpack_from(reply, HEADER.size)
    # A socket that its program has closed has no inode, and is reported as root's whoever made it.
    return user if inode and found_ports == ports else None


def is_held_by_own_process(accepted: socket.socket) -> bool:
    """A much slower way, for macOS and for container kernels that have no socket diagnostics."""
    try:
        ends = (accepted.getpeername(), accepted.getsockname())
    except OSError:  # The client has gone.
        return False
    for process in (this := psutil.Process(), *this.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            for each in process.net_connections("tcp"):
                found = tuple((end[0].removeprefix("::ffff:"), end[1]) for end in (each.laddr, each.raddr) if end)
                if found == ends:
                    return process.uids().effective == os.geteuid()
    return False
