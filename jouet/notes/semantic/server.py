"""Keep the embedding model loaded in a process of its own.

Killing it changes nothing but the ranking.
"""

from __future__ import annotations

import marshal
import os
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from jouet.base import socket_servers
from jouet.base.errors import Failed
from jouet.notes.semantic.model import RERANKER

if TYPE_CHECKING:
    from jouet.notes.semantic.cross_encoder import CrossEncoder

IDLE_SECONDS = 1800
LOOK_SECONDS = 2  # How often it checks that its socket is still there.
READ_SECONDS = 5


class Model:
    """Each method is a question, whose asker will wait for `seconds`."""

    def __init__(self, folder: Path, cache: Path) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy reads this as it loads.
        from jouet.notes.semantic.passages import Passages
        from jouet.notes.semantic.vectors import REQUEST_TOKENS, Encoder, Shelf, Vectors

        encoder = Encoder(folder)
        self._encode = partial(encoder.encode, most=REQUEST_TOKENS)
        self._vectors = Vectors(encoder, cache)
        self._shelf = Shelf(self._vectors)
        self._passages = Passages(encoder)
        self._reranker_folder = folder / RERANKER.subfolder
        self._reranker: CrossEncoder | None = None

    def rerank(self, seconds: float, request: str, notes: list[str]) -> Any:
        from jouet.notes.semantic.cross_encoder import CrossEncoder

        self._reranker = self._reranker or CrossEncoder(self._reranker_folder)
        return [self._reranker.score(request, note) for note in notes]

    def similar(self, seconds: float, index: str, request: str) -> Any:
        return self._shelf.matrix(index, seconds).nearest(self._encode(request))

    def passages(self, seconds: float, index: str, query: str, groups: list[str] | None) -> Any:
        return self._passages.nearest(index, self._encode(query), groups)

    def pairs(self, seconds: float, index: str, at_least: float) -> Any:
        return self._shelf.matrix(index, seconds).pairs(at_least)

    def embed(self, seconds: float, texts: list[str]) -> Any:
        return self._vectors.of(texts).tolist()


def serve(folder: str, cache: str, address: str, idle_seconds: float = IDLE_SECONDS) -> None:
    os.chdir("/")
    model: Model | str
    try:
        model = Model(Path(folder), Path(cache))
    except Exception as error:  # It stays to say why, or every request would start it again.
        model = f"the model in {folder} can't be loaded: {error}"
    with socket.socket(socket.AF_UNIX) as listener:
        Path(address).unlink(missing_ok=True)
        listener.bind(address)
        listener.listen()
        listener.settimeout(min(LOOK_SECONDS, idle_seconds))
        asked = time.monotonic()
        while socket_servers.owns(address) and time.monotonic() - asked < idle_seconds:
            with suppress(TimeoutError):
                Thread(target=_reply, args=(listener.accept()[0], model), daemon=True).start()
                asked = time.monotonic()
        if socket_servers.owns(address):
            os.unlink(address)
    os._exit(0)  # Without waiting for a matrix that nobody will ask for.


def _reply(connection: socket.socket, model: Model | str) -> None:
    connection.settimeout(READ_SECONDS)
    with suppress(OSError, EOFError), connection, connection.makefile("rb") as incoming:
        seconds, question = marshal.loads(incoming.read())
        connection.sendall(marshal.dumps(_answer(model, seconds, *question)))


def _answer(model: Model | str, seconds: float, name: str, *args: object) -> tuple[Any, str | None]:
    """The answer, or why there is none."""
    if isinstance(model, str):
        return None, model
    try:
        return getattr(model, name)(seconds, *args), None
    except TimeoutError:
        return None, "the model is still reading the notes"
    except Failed as error:
        return None, error.message
    except Exception as error:
        return None, f"the model failed: {error}"


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], sys.argv[3])
