"""A local stand-in for the model hub, which also serves as an HTTP proxy in front of itself."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROXY_VARIABLES = [
    spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.lower, str.upper)
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.asked.append(self.path)
        body = hub.files.get(name, b"") if "/blobs/" in self.path else b""
        status = 403 if name not in hub.files else 200 if body else 302
        fault = hub.fault(self.path)
        self.send_response(fault if isinstance(fault, int) else status)
        self.send_header("Location", f"/blobs/{name}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if fault == "cut" else body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(models, cache):
    """Serves `files` behind a redirect, as the hub does, and notes in `asked` what was asked for.

    `fault(path)` may return a status to answer with, or "cut" to break off. `env` points castlist here.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.files = {model.name: model.read_bytes() for model in models.glob("face_*.onnx")}
        hub.asked, hub.fault = [], lambda _: None
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        hub.env = dict.fromkeys([*PROXY_VARIABLES, "CASTLIST_MODELS", "HF_HUB_OFFLINE"])
        hub.env |= {"HF_ENDPOINT": hub.url, "CASTLIST_CACHE": cache}
        threading.Thread(target=hub.serve_forever, args=[0.02], daemon=True).start()
        yield hub
        hub.shutdown()
