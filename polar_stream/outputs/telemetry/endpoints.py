"""The worker's HTTP server: /metrics, /healthz and /readyz."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from threading import Thread

from prometheus_client import CollectorRegistry, MetricsHandler

from polar_stream.errors import PolarError
from polar_stream.outputs.telemetry.health import Health

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
DEFAULT_ADDRESS = f"{LOOPBACK}:9464"


@contextmanager
def serving(address: str, metrics: CollectorRegistry, health: Health) -> Iterator[str]:
    """Serve at HOST:PORT, or on loopback at PORT; gives the URL of the metrics."""
    host, _, port = address.rpartition(":")
    checks = {"/healthz": health.stalled, "/readyz": health.not_ready}

    class Handler(MetricsHandler):
        registry = metrics
        timeout = 30

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path in checks:
                problem = checks[path]()
                self.send_response(503 if problem else 200)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(f"{problem or 'ok'}\n".encode())
            elif path in ("/", "/metrics"):
                super().do_GET()
            else:  # or a probe with a mistyped path would always pass
                self.send_error(404, "the paths are /metrics, /healthz and /readyz")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            log.debug("a request failed", exc_info=True)

    try:
        server = Server((host.strip("[]") or LOOPBACK, int(port)), Handler)
    except (OSError, ValueError, OverflowError) as error:
        raise PolarError(f"cannot serve metrics at {address} ({error}); give --metrics HOST:PORT or off") from None
    Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield f"http://{host or LOOPBACK}:{server.server_port}/metrics"
    finally:
        server.shutdown()
        server.server_close()
