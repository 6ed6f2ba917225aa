"""How is the application served?"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wordstorm.model.errors import SetupError, UsageError
from wordstorm.store.client import RedisClient
from wordstorm.web.app import application
from wordstorm.web.guard import is_loopback

_SHORTEST_TOKEN = 8


@contextmanager
def in_background(
    client: RedisClient, index: str | None, host: str, port: int, token: str | None
) -> Iterator[str]:
    """Serve from another thread for as long as this is entered, and give the page's address."""
    if not is_loopback(host) and len(token or "") < _SHORTEST_TOKEN:
        raise UsageError(
            f"other machines could read your texts at {host}; "
            f"set WORDSTORM_TOKEN or --token to a secret of {_SHORTEST_TOKEN} characters or more"
        )
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SetupError(f"cannot listen on {shown}:{port} ({cause}); try another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = application(client, index, token)
    web = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield f"http://{shown}:{listener.getsockname()[1]}/"
    finally:
        web.should_exit = True
        thread.join(5)
