"""What each prompt's tool calls touched. It is cached as hashes, so no command's text is kept."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from jouet.caller import Caller
from jouet.context.measuring import Progress
from jouet.context.rows import names
from jouet.errors import Failed
from jouet.sessions import parallel
from jouet.sessions.cache import Cache, fingerprint
from jouet.sessions.reading import read

# The number changes when `names.in_call` does.
CACHE = "deeds-1"


class Deed(Struct, array_like=True, gc=False):
    prompt: int
    """The same in every transcript that holds this prompt."""
    at: float
    packed: bytes

    @property
    def terms(self) -> Sequence[int]:
        return array("I", self.packed)


def of(
    caller: Caller, transcripts: Sequence[Path], progress: Progress, *, prune: bool
) -> dict[Path, list[Deed]]:
    cache = Cache(caller.places.cache / CACHE, list[Deed])
    found = {path: kept for path in transcripts if (kept := cache.get(path)) is not None}
    unread = [path for path in transcripts if path not in found]
    answers = progress(parallel.each(_read, unread), len(unread))
    for path, deeds in zip(unread, answers, strict=True):
        if deeds is not None:
            found[path] = deeds
            cache.put(path, deeds)
    if prune:
        cache.forget_the_rest()
    cache.save()
    return found


def _read(path: Path) -> list[Deed] | None:
    try:
        session = read(path, texts=False)
    except (Failed, OSError):
        return None
    prompts: dict[str, tuple[float, set[int]]] = {}
    for call in (use.call for use in session.uses):
        key = call.request or f"{session.header.id} {call.id}"
        _, terms = prompts.setdefault(key, (call.at or session.ended or 0, set()))
        terms |= names.in_call(call, session.header.cwd)
    return [
        Deed(fingerprint(key), at, array("I", terms).tobytes())
        for key, (at, terms) in prompts.items()
    ]
