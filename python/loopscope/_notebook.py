"""The playground in a notebook's cell."""

import contextlib
import functools
import html
import threading
from dataclasses import dataclass
from urllib.parse import urlsplit

from ._program import SITE


@dataclass(frozen=True)
class Playground:
    """A frame in a notebook, and its address anywhere else."""

    url: str
    height: int

    def __repr__(self) -> str:
        return self.url

    def _repr_html_(self) -> str:
        address = urlsplit(self.url)
        embedded = address._replace(query="&".join(filter(None, [address.query, "embed"]))).geturl()
        return (
            f'<iframe src="{html.escape(embedded)}" title="loopscope" allow="clipboard-write" '
            f'style="width: 100%; height: {int(self.height)}px; border: 0"></iframe>'
        )


@functools.cache
def local_site() -> str:
    """Serves the site's files until the process ends, and gives their address.

    `loopscope serve` will not do: it runs scripts on the machine's devices, so it forbids other pages to frame it.
    """
    # It is slow to import, and the `loopscope` command does not need it.
    from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

    class Handler(SimpleHTTPRequestHandler):
        # The system's own table of media types may lack these, or be wrong.
        extensions_map = {".js": "text/javascript", ".wasm": "application/wasm", ".css": "text/css"}  # noqa: RUF012

        def do_GET(self) -> None:
            # A service worker would leave a copy of the site in the browser for each port that was ever used.
            if "Service-Worker" in self.headers:
                self.send_error(404)
            else:
                super().do_GET()

        def handle(self) -> None:
            # A cell that is run again drops its frame's downloads, and the traceback would land in the notebook.
            with contextlib.suppress(ConnectionError):
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(SITE)))
    threading.Thread(target=server.serve_forever, name="loopscope site", daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"
