"""Answer one hook of an agent. The launcher runs this as `python -EPS client.py AGENT EVENT`.

Starting Python is nearly all of its cost, so it imports only what is built in, not even `os`, and
site-packages is left off the path until it is needed.

Whoever works out the answer, only this process prints it and appends to the ledger. So a worker
may die at any moment: the call is answered again here, and still recorded once. A worker that is
only slow is waited for, because doing its work a second time would slow both down.
"""

import _socket
import marshal
import posix
import sys
import time

MAX_PAYLOAD = 16 << 20
GREETING_SECONDS = 0.25  # A worker that is slower to pick up is stopped or swamped.
QUICK_SECONDS = 1.0  # Only a call that takes longer pays for looking up the agent's timeout.
WORKER = "jouet.hook.worker"

TYPE_CHECKING = False  # Importing `typing` would take longer than the call.
if TYPE_CHECKING:
    from jouet.hook.respond import Request, Response


def folder(env: dict[str, str]) -> str:
    """Where this user's workers listen."""
    base = env.get("XDG_RUNTIME_DIR") or env.get("TMPDIR") or "/tmp"
    return f"{base}/jouet-{posix.getuid()}"


def is_private(path: str) -> bool:
    found = posix.lstat(path)
    return found.st_uid == posix.getuid() and found.st_mode & 0o170077 == 0o040000


def address(env: dict[str, str]) -> str:
    """One worker serves one install, and only callers who see the same files and processes."""
    this, python = posix.stat(__file__), sys.executable.encode(errors="surrogateescape")
    identity = [this.st_ino, this.st_mtime_ns, int.from_bytes(python), sys.hexversion]
    for namespace in ("/proc/self/ns/mnt", "/proc/self/ns/pid"):
        if posix.access(namespace, posix.F_OK):
            identity.append(posix.stat(namespace).st_ino)
    return f"{folder(env)}/{hash(tuple(identity)) & 0xFFFFFFFF:08x}"


def receive(connection: _socket.socket) -> bytes:
    chunks = []
    while chunk := connection.recv(1 << 16):
        chunks.append(chunk)
    return b"".join(chunks)


def connect(env: dict[str, str]) -> _socket.socket | None:
    try:
        if not is_private(folder(env)):
            return None
        connection = _socket.socket(_socket.AF_UNIX)
        connection.settimeout(GREETING_SECONDS)
        connection.connect(address(env))
    except OSError:
        return None
    return connection


def ask_worker(connection: _socket.socket, request: "Request", started: float) -> "Response | None":
    """None if the worker never picked up, or died."""
    try:
        connection.sendall(marshal.dumps(request))
        connection.shutdown(_socket.SHUT_WR)
        connection.recv(1)
        connection.settimeout(QUICK_SECONDS)
        try:
            connection.recv(1, _socket.MSG_PEEK)
        except TimeoutError:
            load_jouet()
            from jouet.hook import respond

            respond.end_in_time(request, started, QUICK_SECONDS)
        connection.settimeout(None)
        response: Response = marshal.loads(receive(connection))
        return response
    except (OSError, EOFError, ValueError):
        return None
    finally:
        connection.close()


def load_jouet() -> None:
    """Exits 1 if that fails, which tells the launcher to look for an install that works."""
    try:
        if sys.flags.no_site and "site" not in sys.modules:
            __import__("site").main()
        __import__("jouet.hook.respond")
    except Exception:
        posix._exit(int(__name__ == "__main__"))


def answer_here(request: "Request", started: float) -> "Response":
    load_jouet()
    from jouet.hook import respond

    respond.end_in_time(request, started, QUICK_SECONDS)
    return respond.respond(request)


def deliver(response: "Response") -> None:
    output, appends, removals, _ = response
    sys.stdout.write(output)
    sys.stdout.flush()
    for path, data in appends:
        # One write to a file opened for appending is never mixed with another's.
        posix.write(posix.open(path, posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT, 0o600), data)
    for path in removals:
        posix.unlink(path)


def working_folder() -> str:
    try:
        return posix.getcwd()
    except OSError:  # The agent's worktree was removed from under it.
        return "/"


def main(args: list[str]) -> None:
    """Exits 0 whatever becomes of the call, because agents take other codes for a verdict."""
    try:
        started, codec = time.monotonic(), (sys.getfilesystemencoding(), "surrogateescape")
        env = {name.decode(*codec): text.decode(*codec) for name, text in posix.environ.items()}
        if not (worker := connect(env)):
            load_jouet()  # While the payload is unread, the launcher can still give it to another.
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        fitting = payload if len(payload) <= MAX_PAYLOAD else None
        request = args, fitting, working_folder(), env, posix.getpid()
        served = worker and ask_worker(worker, request, started)
        response = served or answer_here(request, started)
        try:
            deliver(response)
        finally:
            if response[3] and not served:
                from jouet.base import socket_servers

                socket_servers.start(address(env), env, WORKER)
    finally:
        posix._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
