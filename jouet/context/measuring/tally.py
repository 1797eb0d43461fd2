"""What is cached of a transcript: its days, and enough to add up only some of its prompts."""

from __future__ import annotations

import time
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from jouet.agents.load import Kind
from jouet.agents.transcript import Header
from jouet.context.measuring import days
from jouet.context.measuring.measured import Day
from jouet.context.measuring.timeline import Builder, Timeline
from jouet.errors import Failed, describe
from jouet.redact import for_folder
from jouet.sessions.cache import fingerprint
from jouet.sessions.reading import read

TIMELINE = msgspec.msgpack.Decoder(Timeline)


class Tally(Struct, array_like=True, gc=False):
    header: Header
    ended: float
    worked: bool
    """The agent said or did something."""
    complete: set[Kind]
    """The kinds of which the transcript names every part."""
    keys: list[int]
    """One for each prompt, and the same in every transcript that holds it."""
    first: float
    last: float
    zone: int
    """The offset from UTC by which `days` were told apart."""
    days: list[Day]
    timeline: Raw
    """Decoded only when some prompts must be left out."""

    def unseen(self, seen: set[int], since: float, until: float) -> list[Day]:
        """The days of the prompts that are in the period and not in `seen`. They join `seen`."""
        if self.last < since or self.first >= until:
            return []
        inside = since <= self.first and self.last < until
        if inside and self.zone == _zone(self.ended) and seen.isdisjoint(self.keys):
            seen.update(self.keys)
            return self.days
        timeline = TIMELINE.decode(self.timeline)
        pairs = zip(self.keys, timeline.prompts, strict=True)
        counted = [since <= prompt.at < until and key not in seen for key, prompt in pairs]
        seen.update(self.keys)
        return days.of(timeline, counted)


def of_file(path: Path) -> Tally | str:
    """Its tally, or why it can't be read."""
    try:
        return _tally(path)
    except Failed as error:
        return error.message
    except OSError as error:
        return f"{path}: {error.strerror}"
    except Exception as error:  # One strange file must not cost the figures of all the others.
        return f"{path}: this is a bug in jouet: {describe(error)}"


def _tally(path: Path) -> Tally:
    session = read(path, texts=False)
    ended = session.ended or path.stat().st_mtime
    with for_folder(session.header.cwd):
        built = Builder(session, ended)
        timeline = built.timeline()
    times = [prompt.at for prompt in timeline.prompts] or [ended]
    return Tally(
        session.header,
        ended,
        bool(session.uses or session.says),
        built.complete,
        [fingerprint(request.id) for request in built.requests],
        min(times),
        max(times),
        _zone(ended),
        days.of(timeline),
        Raw(msgspec.msgpack.encode(timeline)),
    )


def _zone(at: float) -> int:
    return time.localtime(at).tm_gmtoff
