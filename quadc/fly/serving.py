"""Serves the page on loopback. It is held in memory, so no file can be asked for."""

from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from quadc.support import arguments
from quadc.support.errors import InputError

HOST = "127.0.0.1"
USUAL_PORT = 8471  # a browser remembers settings by the port


class PageServer(ThreadingHTTPServer):
    """With no port, it takes the usual one, or else any that is free."""

    page = b""

    def __init__(self, port: int | None) -> None:
        wanted = USUAL_PORT if port is None else arguments.whole_number("--port", port, 0, 65535)
        try:
            super().__init__((HOST, wanted), _Handler)
        except OSError as error:
            if port is not None:
                raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
            super().__init__((HOST, 0), _Handler)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser may hang up at any time."""


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 30

    def do_HEAD(self) -> bool:
        # Another name for this address would be a web site's way to read the page.
        if self.headers.get("Host", HOST).partition(":")[0].lower() not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return False
        if self.path.partition("?")[0] not in ("/", "/index.html"):
            self.send_error(HTTPStatus.NOT_FOUND)
            return False
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(self.server.page)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return True

    def do_GET(self) -> None:
        if self.do_HEAD():
            self.wfile.write(self.server.page)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The terminal stays quiet."""
