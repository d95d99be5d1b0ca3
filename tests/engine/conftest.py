import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from norn_tui.core.engine.client import stop_engine


@pytest.fixture
def own_engine(home, monkeypatch):
    """Turns the engine on for a test that harms it, or needs it cold."""
    monkeypatch.delenv("NORN_ENGINE")
    yield
    stop_engine()


@pytest.fixture
def serve(monkeypatch):
    """Starts a loopback server and gives its URL. `answer(request, body)` gives status, headers and bytes."""
    servers = []
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                status, headers, data = answer(
                    self, self.rfile.read(int(self.headers["Content-Length"] or 0))
                )
                self.send_response(status)
                for name, value in ({"Content-Length": len(data)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else data)

            do_GET = do_HEAD = do_POST = respond  # noqa: N815

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def shadow(tmp_path, monkeypatch):
    """Replaces a library, in the processes started from now on, by a module with this code."""

    def replace(name, code):
        (tmp_path / "shadows").mkdir(exist_ok=True)
        (tmp_path / "shadows" / f"{name}.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "shadows"))

    return replace
