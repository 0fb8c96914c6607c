"""A model hub on loopback whose weights never finish arriving, which makes a job as long as a test wants."""

import hashlib
import select
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "someone/slow"
_SMALL = {"config.json": b"{}", "vocab.txt": b"a"}
_SENT, _PROMISED = 25_000_000, 50_000_000


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        if name not in (*_SMALL, "model.safetensors"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", "b" * 40)
        self.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        self.send_header("Content-Length", str(len(_SMALL[name]) if name in _SMALL else _PROMISED))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(_SMALL.get(name) or bytes(_SENT))
            if name not in _SMALL:
                self.server.stalled.set()
                select.select([self.connection], [], [])
                self.server.hung_up.set()
        return None

    do_GET = do_HEAD

    def log_message(self, *arguments):
        pass


@contextmanager
def stalled_hub(cache):
    """The server has the `environment` that points a process at it, and the events `stalled` and `hung_up`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.stalled, server.hung_up = threading.Event(), threading.Event()
        server.environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DOWNLOAD_TIMEOUT": "600",
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
