"""`jouet notes model`, against a stand-in for the hub on loopback."""

import os
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from jouet.base.errors import Precondition
from jouet.notes.semantic import model, model_files
from tests.notes.test_semantic import MODEL, needs_extra, needs_model
from tests.support.notes import caller_in


@pytest.fixture
def hub():
    """The files that it serves at the pinned revision, by name."""
    files = {}

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.removeprefix(f"/{model.REPOSITORY}/resolve/{model.REVISION}/")
            data = files.get(name, b"")
            self.send_response(200 if name in files else 404)
            self.send_header("X-Repo-Commit", model.REVISION)
            self.send_header("ETag", f'"{sha256(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        os.environ["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        yield files
        server.shutdown()


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@needs_model
def test_the_model_is_downloaded_once_and_can_be_removed(repo, jouet, hub):
    hub |= {name: (MODEL / name).read_bytes() for name in model.SHA256}
    caller = caller_in(repo)
    assert "jouet notes model download" in jouet("notes", "model", "status").out

    assert jouet("notes", "model", "download", "--json").json["fetched"] == [*model.SHA256]

    assert files_under(model.downloads(caller)) == sorted(model.SHA256)
    assert model_files.download(caller) == []
    assert "Removed" in jouet("notes", "model", "remove").out
    assert not model.downloads(caller).exists()


@pytest.mark.parametrize(
    ("served", "cause"), [({model.TOKENIZER: b"another file"}, "wrong SHA-256"), ({}, "404")]
)
@needs_extra
def test_a_failed_download_keeps_nothing(repo, jouet, hub, served, cause):
    hub |= served
    assert cause in jouet("notes", "model", "download", code=5).err
    assert files_under(model.downloads(caller_in(repo))) == []


def test_without_the_extra_it_says_how_to_install_it(repo, hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Precondition) as refusal:
        model_files.download(caller_in(repo))
    assert "jouet[semantic]" in refusal.value.hint
    assert model_files.status(caller_in(repo)).hint == refusal.value.hint
