"""Sockets, with their faults as input errors. All three autopilots speak IPv4."""

import errno
import ipaddress
import select
import socket

from quadc.support import arguments
from quadc.support.errors import InputError, shown

Address = tuple[str, int]

LOOPBACK = "127.0.0.1"
LONGEST_WAIT = 0.05  # s, so that a request to stop is soon seen

_ROOM = 512  # bytes: more than any packet, so one that is cut short is still too long


def resolved(name: str, host: str) -> str:
    """The IPv4 address of a host."""
    try:
        if host.strip() and not set(host) & set(":/ "):
            return socket.gethostbyname(host)
    except (OSError, ValueError):
        pass
    raise InputError(f"{name} must be an IPv4 address or a name for one, got {shown(host)}")


def destination(name: str, text: str, usual_port: int) -> Address:
    """From `HOST` or `HOST:PORT`."""
    host, colon, port = text.partition(":")
    if colon and not (port.isdecimal() and len(port) <= 5 and 0 < int(port) <= 65535):
        raise InputError(f"{name} must be HOST or HOST:PORT, got {shown(text)}")
    return resolved(name, host), int(port) if colon else usual_port


def is_loopback(address: str) -> bool:
    return ipaddress.IPv4Address(address).is_loopback


def listening(kind: socket.SocketKind, host: str, port: int) -> socket.socket:
    """A bound socket that never blocks. Port 0 is any free one."""
    address = resolved("host", host), arguments.whole_number("port", port, 0, 65535)
    link, is_tcp = socket.socket(socket.AF_INET, kind), kind == socket.SOCK_STREAM
    try:
        # For UDP this option would let two simulators share a port without a word.
        link.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, is_tcp)
        link.bind(address)
        if is_tcp:
            link.listen()
    except OSError as error:
        link.close()
        reason = {
            errno.EADDRINUSE: "the port is in use. Stop the other simulator, or give --port.",
            errno.EADDRNOTAVAIL: "that is not an address of this machine",
        }.get(error.errno or 0, error.strerror)
        where = f"{'TCP' if is_tcp else 'UDP'} {host}:{port}"
        raise InputError(f"cannot listen on {where}: {reason}") from None
    link.setblocking(False)
    return link


def sender(host: str, target: Address) -> socket.socket:
    """A UDP socket whose `send` raises ConnectionRefusedError after meeting a closed port."""
    link = listening(socket.SOCK_DGRAM, host, 0)
    try:
        link.connect(target)
    except OSError as error:
        link.close()
        raise InputError(f"cannot send to {target[0]}:{target[1]}: {error.strerror}") from None
    return link


def readable(links: list[socket.socket], seconds: float) -> list[socket.socket]:
    """Those with something to read, after a bounded wait."""
    return select.select(links, [], [], min(max(seconds, 0.0), LONGEST_WAIT))[0]


def receive(link: socket.socket, seconds: float) -> tuple[bytes, Address] | None:
    """A datagram, and its source."""
    try:
        return link.recvfrom(_ROOM) if readable([link], seconds) else None
    except OSError:  # some systems report here that an earlier datagram met a closed port
        return None


def send(link: socket.socket, data: bytes, address: Address) -> None:
    """A datagram that cannot be sent is lost, as any may be."""
    try:
        link.sendto(data, address)
    except OSError:
        return
