"""Git servers on loopback, with throwaway keys and settings. Each yields a URL."""

import base64
import getpass
import os
import shlex
import shutil
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from tests.support.sandbox import run


@contextmanager
def _serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def over_path(bare):
    yield os.fspath(bare)


@contextmanager
def over_http(bare, login=None):
    """Smart HTTP by `git http-backend`. With `login`, as `user:password`, it asks for that."""
    bare, env = Path(bare), dict(os.environ)
    expected = login and f"Basic {base64.b64encode(login.encode()).decode()}"

    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.body()
            if login and self.headers["Authorization"] != expected:
                self.wfile.write(b"HTTP/1.0 401 Who\r\nWWW-Authenticate: Basic realm=git\r\n\r\n")
                return
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(bare.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "REMOTE_USER": "test",
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            }
            reply = subprocess.run(
                ["git", "http-backend"], input=body, env=env | request, capture_output=True
            ).stdout
            status = reply[8:11] if reply.startswith(b"Status: ") else b"200"
            self.wfile.write(b"HTTP/1.0 " + status + b" Git\r\n" + reply)

        do_POST = do_GET

        def body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
            return b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)

    with _serving(Backend) as address:
        yield f"http://{address}/{bare.name}"


@contextmanager
def over_ssh(bare):
    """An sshd for each connection. The test's own git config learns the key and the host."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/local/sbin")
    if not (sshd and shutil.which("ssh")):
        pytest.skip("needs OpenSSH")
    keys, env = Path(bare).parent / "ssh", dict(os.environ)
    keys.mkdir()
    for name in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name, cwd=keys)
    (keys / "known").write_text(f"test {(keys / 'host.pub').read_text()}")
    (keys / "sshd_config").write_text(
        f"HostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\nStrictModes no\nUsePAM no\n"
        f"PermitUserRC no\nSetEnv HOME={env['HOME']} PATH={env['PATH']} GIT_CONFIG_NOSYSTEM=1\n"
    )
    daemon = [sshd, "-i", "-e", "-f", keys / "sshd_config"]
    if (check := run(*daemon, "-t", cwd=keys, code=None)).code:
        pytest.skip(f"sshd can't run here: {check.err.strip()}")
    options = ("IdentitiesOnly=yes", "HostKeyAlias=test", f"UserKnownHostsFile={keys}/known")
    client = ["ssh", "-F", os.devnull, "-i", f"{keys}/user", *(f"-o{one}" for one in options)]
    run("git", "config", "--global", "core.sshCommand", shlex.join(client), cwd=keys)

    class Session(socketserver.BaseRequestHandler):
        def handle(self):
            subprocess.run(daemon, stdin=self.request, stdout=self.request, env=env)

    with _serving(Session) as address:
        yield f"ssh://{getpass.getuser()}@{address}{os.fspath(bare)}"


@contextmanager
def hanging():
    """Yields the `host:port` of a server that takes connections and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"
