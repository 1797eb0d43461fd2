"""Answer one hook of an agent. The launcher runs this as `python -EPS client.py AGENT EVENT`.

Starting Python is nearly all of its cost, so it imports only what is built in, not even `os`, and
site-packages is left off the path until it is needed.

Whoever works out the answer, only this process prints it and appends to the ledger. So a worker
may die at any moment: the call is answered again here, and still recorded once. A worker that is
only slow is waited for, because doing its work a second time would slow both down.

`native_client.c` does the same without Python while a worker answers promptly, so the two must
agree on the worker's address and on the messages. A message is a run of fields, each after its
length in four bytes. A request has the arguments, the payload, the folder, the environment and the
PID. The worker sends one byte when it has picked up, then a field for each step, and an empty one.
A step is a letter (print, append or remove), a path, a NUL and the data.
"""

import _socket
import posix
import sys
import time

MAX_PAYLOAD = 16 << 20
GREETING_SECONDS = 0.25  # A worker that is slower to pick up is stopped or swamped.
QUICK_SECONDS = 1.0  # Only a call that takes longer pays for looking up the agent's timeout.
WORKER = "jouet.hook.worker"
WAITING = "--waiting="  # The native client passes on its connection to a slow worker.
PRIME = 4294967291
CODEC = sys.getfilesystemencoding(), "surrogateescape"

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
    this, python = posix.stat(__file__), posix.stat(sys.executable)
    identity = [this.st_ino, python.st_ino, this.st_mtime_ns, *sys.executable.encode(*CODEC)]
    for namespace in ("/proc/self/ns/mnt", "/proc/self/ns/pid"):
        if posix.access(namespace, posix.F_OK):
            identity.append(posix.stat(namespace).st_ino)
    mixed = 0
    for number in identity:
        mixed = (mixed * 1000003 + number) % PRIME
    return f"{folder(env)}/{mixed:08x}"


def pack(fields: "list[bytes]") -> bytes:
    return b"".join([len(field).to_bytes(4) + field for field in fields])


def unpack(message: bytes) -> "list[bytes]":
    """Return the fields that are there whole."""
    fields, at = [], 4
    while at <= len(message) and (end := at + int.from_bytes(message[at - 4 : at])) <= len(message):
        fields.append(message[at:end])
        at = end + 4
    return fields


def steps_of(response: "Response") -> "list[bytes]":
    output, appends, removals, _ = response
    return [
        b"p\0" + output.encode(),
        *[b"a%b\0%b" % (path.encode(*CODEC), data) for path, data in appends],
        *[b"r%b\0" % path.encode(*CODEC) for path in removals],
    ]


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


def hand_over(connection: _socket.socket, request: "Request") -> bool:
    """Send the call, and say whether the worker has picked it up."""
    args, payload, cwd, _, pid = request
    if payload is None:
        return False
    words = "\0".join(args).encode(*CODEC)
    env = b"\0".join([b"%b=%b" % pair for pair in posix.environ.items()])
    try:
        connection.sendall(pack([words, payload, cwd.encode(*CODEC), env, b"%d" % pid]))
        connection.shutdown(_socket.SHUT_WR)
        return bool(connection.recv(1))
    except OSError:
        return False


def wait_for(connection: _socket.socket, request: "Request", started: float) -> "list[bytes]":
    """Return the steps of the worker's answer, or none if it has died."""
    try:
        connection.settimeout(max(0.001, started + QUICK_SECONDS - time.monotonic()))
        try:
            connection.recv(1, _socket.MSG_PEEK)
        except TimeoutError:
            load_jouet()
            from jouet.hook import respond

            respond.end_in_time(request, started, QUICK_SECONDS)
        connection.settimeout(None)
        fields = unpack(receive(connection))
    except OSError:
        return []
    return fields[:-1] if fields[-1:] == [b""] else []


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


def deliver(steps: "list[bytes]") -> None:
    for step in steps:
        path, _, data = step[1:].partition(b"\0")
        if step.startswith(b"p"):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif step.startswith(b"a"):
            # One write to a file opened for appending is never mixed with another's.
            flags = posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT
            posix.write(posix.open(path, flags, 0o600), data)
        else:
            posix.unlink(path)


def working_folder() -> str:
    try:
        return posix.getcwd()
    except OSError:  # The agent's worktree was removed from under it.
        return "/"


def main(args: list[str]) -> None:
    """Exits 0 whatever becomes of the call, because agents take other codes for a verdict."""
    try:
        started = time.monotonic()
        env = {name.decode(*CODEC): text.decode(*CODEC) for name, text in posix.environ.items()}
        worker: _socket.socket | None
        if picked_up := bool(args) and args[-1].startswith(WAITING):
            worker = _socket.socket(fileno=int(args.pop().removeprefix(WAITING)))
            started -= QUICK_SECONDS
        elif not (worker := connect(env)):
            load_jouet()  # While the payload is unread, the launcher can still give it to another.
        payload = sys.stdin.buffer.read(MAX_PAYLOAD + 1)
        fitting = payload if len(payload) <= MAX_PAYLOAD else None
        request = args, fitting, working_folder(), env, posix.getpid()
        if worker:
            picked_up = picked_up or hand_over(worker, request)
            steps = wait_for(worker, request, started) if picked_up else []
            worker.close()
            if steps:
                return deliver(steps)
        response = answer_here(request, started)
        try:
            deliver(steps_of(response))
        finally:
            if response[3]:
                from jouet.base import socket_servers

                socket_servers.start(address(env), env, WORKER)
    finally:
        posix._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])
