"""The HTTP server under each scripted model."""

import threading
from http.server import ThreadingHTTPServer


class LoopbackModel:
    """Serves on a free port inside a `with` block. The handler reaches it as `self.server.model`."""

    def __init__(self, handler, path=""):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
