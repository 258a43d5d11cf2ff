"""Zenoh sessions. None scouts, and only one that authenticates may listen beyond loopback."""

import ipaddress
import json
import os
import re
import socket
from pathlib import Path
from typing import Any

from quadc.files import limits
from quadc.files.text import read_text
from quadc.support.errors import InputError, shown
from quadc.support.optional import import_extra

ENDPOINT = "tcp/127.0.0.1:7447"

ConfigFile = str | os.PathLike[str] | None

_ENDPOINT = re.compile(r"(tcp|tls|quic)/(\[[0-9a-fA-F:.]+\]|[\w.-]+):([0-9]{1,5})")
_QUEUE = "transport/link/tx/queue"
_ALWAYS = {
    "scouting/multicast/enabled": False,
    "scouting/gossip/enabled": False,
    "transport/shared_memory/enabled": False,
}
_SERVING = {
    "mode": "peer",
    "connect/endpoints": [],
    "adminspace/enabled": False,
    "listen/exit_on_failure": True,
    "listen/timeout_ms": 0,
    "transport/link/rx/max_message_size": limits.LINK_BYTES,
    # Replies, states and pictures each have a queue, so that none waits behind another kind.
    **{f"{_QUEUE}/size/{priority}": 16 for priority in ("data", "data_low", "background")},
    f"{_QUEUE}/congestion_control/block/wait_before_close": 200_000,  # us
    f"{_QUEUE}/congestion_control/drop/max_wait_before_drop_fragments": 200_000,
}


def library() -> Any:
    return import_extra("zenoh", "serve", "the network service", "eclipse-zenoh")


def _parts(endpoint: object) -> tuple[str, str, int]:
    found = _ENDPOINT.fullmatch(endpoint) if isinstance(endpoint, str) else None
    if not found or int(found[3]) > 65535:
        raise InputError(
            f"an endpoint is tcp, tls or quic, a host and a port, as in {ENDPOINT}; "
            f"got {shown(endpoint)}"
        )
    return found[1], found[2], int(found[3])


def _reason(error: Exception) -> str:
    """Without the places in Zenoh's source."""
    return re.sub(r"\s*at /\S+\.rs:\d+\.?", "", str(error)).strip()


def _config(file: ConfigFile, settings: dict[str, Any]) -> Any:
    zenoh = library()
    try:
        config = zenoh.Config.from_json5(read_text(Path(file))) if file else zenoh.Config()
    except zenoh.ZError as error:
        raise InputError(f"{file}: is no Zenoh configuration: {_reason(error):.300}") from None
    for key, value in (_ALWAYS | settings).items():
        config.insert_json5(key, json.dumps(value))
    return config


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def serving_config(endpoint: str, file: ConfigFile) -> tuple[Any, str]:
    """The configuration, and the endpoint with its port chosen if that was 0."""
    protocol, host, port = _parts(endpoint)
    host = "127.0.0.1" if host == "localhost" and protocol == "tcp" else host
    config = _config(file, _SERVING)
    has_passwords = json.loads(config.get_json("transport/auth/usrpwd/dictionary_file"))
    has_certificates = json.loads(config.get_json("transport/link/tls/enable_mtls"))
    if not (_is_loopback(host) or has_passwords or (has_certificates and protocol != "tcp")):
        raise InputError(
            f"{endpoint} is not on loopback, so other machines could fly these vehicles. Give "
            "--config a Zenoh file that sets transport/auth/usrpwd/dictionary_file, or "
            "transport/link/tls/enable_mtls with a tls or quic endpoint."
        )
    if not port:
        if not _is_loopback(host):
            raise InputError("port 0, for any free one, goes only with a loopback address")
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host.strip("[]"), 0))
            port = probe.getsockname()[1]
    endpoint = f"{protocol}/{host}:{port}"
    config.insert_json5("listen/endpoints", json.dumps([endpoint]))
    return config, endpoint


def listening(config: Any, endpoint: str) -> Any:
    zenoh = library()
    try:
        return zenoh.open(config)
    except zenoh.ZError as error:
        raise InputError(f"cannot listen on {endpoint}: {_reason(error)}") from None


def connected(endpoint: str, file: ConfigFile) -> Any:
    zenoh, _ = library(), _parts(endpoint)
    own = {"mode": "client", "connect/endpoints": [endpoint], "listen/endpoints": []}
    try:
        return zenoh.open(_config(file, own))
    except zenoh.ZError:
        raise InputError(
            f"cannot connect to {endpoint}. Is quadc serve running there, and does it need a "
            "configuration with a password or a certificate?"
        ) from None
