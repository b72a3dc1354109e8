"""Runs the service under uvicorn."""

import ipaddress
import socket
import threading
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ngcf_jax import progress
from ngcf_jax.errors import InputError
from ngcf_jax.serving import app
from ngcf_jax.serving.live_model import LiveModel


def serve(folder: Path, host: str, port: int, allowed_hosts: Sequence[str] = ()) -> None:
    """Until Ctrl-C or SIGTERM. The port opens only once the model is ready."""
    live, stop = LiveModel(folder), threading.Event()
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {name}:{port}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    address, port = listener.getsockname()[:2]
    routes = app.create(live)
    if allowed_hosts or ipaddress.ip_address(address).is_loopback:
        # Otherwise a web page could read users' lists by pointing its own name at this address.
        names = ["localhost", "127.0.0.1", name, *allowed_hosts]
        routes.add_middleware(TrustedHostMiddleware, allowed_hosts=names, www_redirect=False)
    threading.Thread(target=live.watch, args=(stop,), daemon=True).start()
    progress.note(f"Serving {folder} at http://{name}:{port}. /docs describes the requests.")
    # The access log would hold users' ids.
    config = uvicorn.Config(routes, access_log=False, log_level="warning", ws="none")
    try:
        uvicorn.Server(config).run([listener])
    finally:
        stop.set()
