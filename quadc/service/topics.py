"""Lists what a service publishes, and follows it."""

import json
import time
from collections.abc import Iterator
from typing import Any

from quadc.service import network
from quadc.service.client import connect
from quadc.support.errors import InputError, shown

_BACKLOG = 64  # samples; a slow terminal skips the older ones
_POLL = 0.002  # s


def _expression(key: str) -> Any:
    zenoh = network.library()
    try:
        if (expression := zenoh.KeyExpr(key)).intersects("quadc/**"):
            return expression
    except zenoh.ZError:
        pass
    raise InputError(f"{shown(key)} is no Zenoh key of quadc's, such as quadc/1/state or quadc/**")


def listed(key: str, endpoint: str, config: network.ConfigFile) -> list[str]:
    """The topics that the key matches."""
    wanted = _expression(key)
    with connect(endpoint, config=config) as client:
        return [topic for topic in client.request("srv/list")["topics"] if wanted.intersects(topic)]


def echoed(key: str, endpoint: str, config: network.ConfigFile) -> Iterator[tuple[str, Any]]:
    """Each message's key and JSON, until the service goes. A picture gives its attachment."""
    wanted, zenoh = _expression(key), network.library()
    with network.connected(endpoint, config) as session:
        samples = session.declare_subscriber(wanted, zenoh.handlers.RingChannel(_BACKLOG))
        while (sample := samples.try_recv()) or session.info.transports():
            if sample is None:
                time.sleep(_POLL)
                continue
            payload = bytes(sample.attachment or sample.payload)
            try:
                message = json.loads(payload)
            except (ValueError, RecursionError):
                message = f"{len(payload):,} bytes that are not JSON"
            yield str(sample.key_expr), message
