"""How is the application served?"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wordstorm.model.errors import SetupError, UsageError
from wordstorm.web.app import application
from wordstorm.web.guard import Access, Guard, is_loopback
from wordstorm.web.listener import Listener
from wordstorm.web.site import Site

_SHORTEST_TOKEN = 8
_KEEP_ALIVE_SECONDS = 75  # to look up a new connection's owner costs more than most requests


@contextmanager
def in_background(site: Site, host: str, port: int, token: str | None) -> Iterator[str]:
    """Serve from another thread for as long as this is entered, and give a link that opens it."""
    if not is_loopback(host) and len(token or "") < _SHORTEST_TOKEN:
        raise UsageError(
            f"other machines could read your texts at {host}; "
            f"set WORDSTORM_TOKEN or --token to a secret of {_SHORTEST_TOKEN} characters or more"
        )
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = Listener(socket.create_server((host, port), family=family))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SetupError(f"cannot listen on {shown}:{port} ({cause}); try another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    access = Access(
        token, listener.is_own if not token and listener.can_tell_users_apart() else None
    )
    closing = threading.Event()
    # Only asyncio's own loop calls the listener's `accept`. No header may stand in for the peer.
    config = uvicorn.Config(
        Guard(application(site, closing.is_set), access),
        loop="asyncio",
        proxy_headers=False,
        log_level="error",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=1,
    )
    web, query = uvicorn.Server(config), f"?token={access.link_token}" * access.needs_token
    thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield f"http://{shown}:{listener.getsockname()[1]}/{query}"
    finally:
        closing.set()
        web.should_exit = True
        thread.join(5)
