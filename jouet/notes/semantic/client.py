"""Ask the embedding model's process, and start it when it isn't running."""

from __future__ import annotations

import _socket
import marshal
import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from jouet import __version__
from jouet.base import socket_servers
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import NOTES_SEMANTIC
from jouet.notes.semantic import model
from jouet.notes.word_index import whole_text

if TYPE_CHECKING:
    from pathlib import Path

    from jouet.notes.index import Index
    from jouet.notes.record import Note
    from jouet.recall.ranking import Nearest

SERVER = "jouet.notes.semantic.server"
ANSWER_SECONDS = 0.2  # A process that is slower to answer is stopped or swamped.
PATIENT_SECONDS = 8.0
RERANK_SECONDS = 0.2
RECALL_SECONDS = 3.0  # Enough to load the model, and not to read months of sessions.
BULK_SECONDS = 600.0
POLL_SECONDS = 0.02
MAX_CHARACTERS = 4000


class Meaning(NamedTuple):
    nearest: dict[int, float]
    """The cosine of each of the nearest notes, by its row in the index, the nearest first."""
    mean: float
    spread: float
    """With `mean`, the standard deviation of the cosines of every note that can be served."""


class Pair(NamedTuple):
    first: str
    second: str
    cosine: float


class Unavailable(Precondition):
    """The model can't answer now."""


def similar(caller: Caller, index: Index, request: str, *, patient: bool) -> Meaning | None:
    """The notes nearest in meaning to `request`, or None while the model isn't ready."""
    if not caller.settings[NOTES_SEMANTIC]:
        return None
    seconds = PATIENT_SECONDS if patient else 0
    try:
        cosines, mean, spread = ask(caller, seconds, "similar", _file(index), _ends(request))
    except Unavailable:
        return None
    marks = ",".join("?" * len(cosines))
    rows = dict(index.db.execute(f"SELECT id, row FROM notes WHERE id IN ({marks})", [*cosines]))
    return Meaning({rows[id]: cosine for id, cosine in cosines.items() if id in rows}, mean, spread)


def rerank(
    caller: Caller, request: str, notes: Sequence[Note], *, patient: bool
) -> list[float] | None:
    """The cross-encoder's score for each note, or None while it can't answer."""
    seconds = PATIENT_SECONDS if patient else RERANK_SECONDS
    texts = [_ends(whole_text(note)) for note in notes]
    try:
        scores: list[float] = ask(caller, seconds, "rerank", _ends(request), texts)
    except Unavailable:
        return None
    return scores


def for_recall(caller: Caller) -> Nearest | None:
    """Return a function that finds recall's passages by meaning, if there is a model to ask."""
    if not (caller.settings[NOTES_SEMANTIC] and (model.folder(caller) / model.WEIGHTS).exists()):
        return None

    def nearest(index: Path, query: str, groups: Sequence[str] | None) -> dict[str, float] | None:
        try:
            return dict(ask(caller, RECALL_SECONDS, "passages", str(index), _ends(query), groups))
        except Unavailable:
            return None

    return nearest


def embed(caller: Caller, texts: Sequence[str]) -> list[list[float]]:
    """A vector of length one for each text. Raises `Unavailable`."""
    vectors: list[list[float]] = ask(caller, BULK_SECONDS, "embed", [*map(_ends, texts)])
    return vectors


def pairs(caller: Caller, index: Index, at_least: float) -> list[Pair]:
    """The ids of served notes that are this alike, the most alike first. Raises `Unavailable`."""
    return [Pair(*pair) for pair in ask(caller, BULK_SECONDS, "pairs", _file(index), at_least)]


def address(caller: Caller) -> str:
    """One process serves one install and one model, and callers who see the same files."""
    folder = model.folder(caller)
    identity: list[object] = [sys.executable, __version__, folder, caller.places.cache]
    for path in (__file__, *(f"{folder}/{name}" for name in model.SHA256)):
        found = os.stat(path)
        identity += found.st_ino, found.st_mtime_ns
    if os.path.exists("/proc/self/ns/mnt"):
        identity.append(os.stat("/proc/self/ns/mnt").st_ino)
    return f"{socket_servers.folder(caller.env)}/{crc32(ascii(identity).encode()):08x}"


def ask(caller: Caller, seconds: float, *question: object) -> Any:
    """The answer, for which the process may start and work for `seconds`."""
    try:
        where = address(caller)
    except OSError:
        hint = "`jouet notes model download` fetches it"
        raise Unavailable(f"there is no model in {model.folder(caller)}", hint=hint) from None
    try:
        answer, fault = _reach(caller, where, time.monotonic() + seconds, question)
    except (OSError, EOFError, ValueError) as error:
        raise Unavailable(f"the model's process did not answer: {error}") from error
    if fault:
        raise Unavailable(fault)
    return answer


def _reach(caller: Caller, where: str, deadline: float, question: object) -> Any:
    if not socket_servers.can_listen(where):
        raise Unavailable(f"{where} is too long for a socket, or its folder is not private")
    started = False
    while True:
        try:
            return _exchange(where, max(deadline - time.monotonic(), 0), question)
        except TimeoutError:
            _start(caller, where)  # This replaces one that was suspended.
            raise
        except (FileNotFoundError, ConnectionRefusedError):
            if _start(caller, where):
                if started:
                    raise Unavailable("the model's process ended as it started") from None
                started = True
        if time.monotonic() >= deadline:
            raise Unavailable("the model is still loading")
        time.sleep(POLL_SECONDS)


def _start(caller: Caller, where: str) -> bool:
    if not model.has_extra():
        raise Unavailable("the semantic extra is not installed", hint=model.INSTALL_HINT)
    folders = model.folder(caller), caller.places.cache
    return socket_servers.start(where, caller.env, SERVER, *map(str, folders))


def _exchange(where: str, seconds: float, question: object) -> Any:
    connection = _socket.socket(_socket.AF_UNIX)  # Importing `socket` takes milliseconds.
    try:
        connection.settimeout(seconds + ANSWER_SECONDS)
        connection.connect(where)
        connection.sendall(marshal.dumps((seconds, question)))  # type: ignore[arg-type]
        connection.shutdown(_socket.SHUT_WR)
        return marshal.loads(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
    finally:
        connection.close()


def _file(index: Index) -> str:
    path: str = index.db.execute("PRAGMA database_list").fetchone()[2]
    if not path:
        raise Unavailable("the index of notes is not on disk, where the model's process reads it")
    return path


def _ends(text: str) -> str:
    """The encoder reads only the two ends of a long text, so the middle needn't be sent."""
    half = MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[:half]} {text[-half:]}"
