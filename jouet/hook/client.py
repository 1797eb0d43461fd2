"""The command that agents run: `python -EPS client.py <agent> <event>`.

Starting Python is nearly all of its cost, so it imports only what is built in, and even
site-packages is left off the path until it is needed.

Whoever works out the answer, only this process prints it and appends to the ledger. So a worker
may die at any moment: the call is answered again here, and still recorded once.
"""

import _socket
import marshal
import os
import sys

MAX_PAYLOAD = 16 << 20
GREETING_SECONDS = 0.25  # A worker that is slower to pick up is stopped or swamped.
ANSWER_SECONDS = 3.0
PORTABLE = "--portable"  # Ends the arguments of a call that came through `jouet hook`.

Request = tuple[list[str], bytes, str, dict[str, str], int]
"""The arguments, the payload, and the caller's folder, environment and PID."""
Response = tuple[str, list[tuple[str, bytes]], list[str], bool]
"""What to print, to append and to remove, and whether the user wants a worker."""


def folder(env: dict[str, str]) -> str:
    """Where this user's workers listen."""
    base = env.get("XDG_RUNTIME_DIR") or env.get("TMPDIR") or "/tmp"
    return f"{base}/jouet-{os.getuid()}"


def is_private(path: str) -> bool:
    found = os.lstat(path)
    return found.st_uid == os.getuid() and found.st_mode & 0o170077 == 0o040000


def address(env: dict[str, str]) -> str:
    """One worker serves one install, and only callers who see the same files and processes."""
    this = os.stat(__file__)
    identity = [this.st_ino, this.st_mtime_ns, int.from_bytes(os.fsencode(sys.executable))]
    for namespace in ("/proc/self/ns/mnt", "/proc/self/ns/pid"):
        if os.path.exists(namespace):
            identity.append(os.stat(namespace).st_ino)
    return f"{folder(env)}/{hash(tuple(identity)) & 0xFFFFFFFF:08x}"


def receive(connection: _socket.socket) -> bytes:
    chunks = []
    while chunk := connection.recv(1 << 16):
        chunks.append(chunk)
    return b"".join(chunks)


def ask_worker(request: Request) -> Response:
    if not is_private(folder(request[3])):
        raise PermissionError
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(GREETING_SECONDS)
        connection.connect(address(request[3]))
        connection.sendall(marshal.dumps(request))
        connection.shutdown(_socket.SHUT_WR)
        connection.recv(1)
        connection.settimeout(ANSWER_SECONDS)
        response: Response = marshal.loads(receive(connection))
        return response
    finally:
        connection.close()


def answer_here(request: Request) -> Response:
    if sys.flags.no_site:
        __import__("site").main()
    from jouet.hook.respond import respond

    return respond(request)


def deliver(response: Response) -> None:
    output, appends, removals, _ = response
    sys.stdout.write(output)
    sys.stdout.flush()
    for path, data in appends:
        # One write to a file opened for appending is never mixed with another's.
        os.write(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), data)
    for path in removals:
        os.unlink(path)


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # The agent's worktree was removed from under it.
        return "/"


def main(args: list[str]) -> None:
    """Always exits 0, because agents take other codes for a verdict."""
    try:
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        request = args, payload, working_folder(), dict(os.environ), os.getpid()
        try:
            response, served = ask_worker(request), True
        except (OSError, EOFError, ValueError):
            response, served = answer_here(request), False
        try:
            deliver(response)
        finally:
            if response[3] and not served:
                from jouet.hook.workers import start

                start(request[3])
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
