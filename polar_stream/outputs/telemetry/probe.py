"""A container's health check: exits 0 if the worker that serves at POLAR_STREAM_METRICS is making progress."""

import os
import sys
from http.client import HTTPConnection, HTTPException


def problem(address: str) -> str | None:
    host, _, port = address.rpartition(":")
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    try:
        connection = HTTPConnection(f"{host}:{port}", timeout=5)
        connection.request("GET", "/healthz")
        response = connection.getresponse()
        return None if response.status == 200 else response.read(200).decode(errors="replace").strip() or "unhealthy"
    except (OSError, HTTPException) as error:
        return f"no worker answers at {address}: {error}"


if __name__ == "__main__":
    sys.exit(problem(os.environ.get("POLAR_STREAM_METRICS") or "9464"))
