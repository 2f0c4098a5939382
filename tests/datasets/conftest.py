import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pooch
import pytest

from bench.datasets import facebook, knowledge_graphs, open_graph_benchmark, planetoid, primekg


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("BENCH_OFFLINE", "1")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def upstream(empty_cache, offline, monkeypatch):
    """A loopback server in place of every upstream. `publish` returns the file's SHA-256."""
    files, requests, cut_short = {}, [], set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(name := self.path[1:])
            body = files.get(name, b"")
            self.send_response(200 if name in files else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if name in cut_short else body)

        def log_message(self, *_):
            pass

    def publish(name, content):
        files[name] = content.encode() if isinstance(content, str) else content
        return hashlib.sha256(files[name]).hexdigest()

    server = HTTPServer(("127.0.0.1", 0), Handler)
    address = f"http://127.0.0.1:{server.server_port}"
    download = pooch.HTTPDownloader.__call__

    def only_from_here(self, url, *rest):
        assert url.startswith(f"{address}/")
        return download(self, url, *rest)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", only_from_here)
    for module in (facebook, knowledge_graphs, open_graph_benchmark, planetoid, primekg):
        monkeypatch.setattr(module, "UPSTREAM", address)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("BENCH_OFFLINE")
    monkeypatch.delenv("BENCH_DATA", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield SimpleNamespace(
        address=address, publish=publish, files=files, requests=requests, cut_short=cut_short
    )
    server.shutdown()
    server.server_close()
