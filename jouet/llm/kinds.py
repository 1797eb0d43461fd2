"""Define what a feature must offer so that its queued items can be served."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol, runtime_checkable

from jouet.base import redact

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.llm.queue import Item


class Deferred(Exception):
    """A sound reply can't be recorded yet. Its kind has kept it, for `resume`."""


class Kind(Protocol):
    """A worker holds the item's lease around these calls, and finishes the item afterwards.

    Each call raises `NotFound` if the subject is gone for good, and the item is dropped. After
    any other `Failed` it is tried again later.
    """

    def resume(self, caller: Caller, item: Item) -> str | None:
        """Record a reply that was `Deferred`, as `accept` would. None if there is none."""

    def prompt(self, caller: Caller, item: Item) -> str:
        """All that the model needs, since it has no tools."""

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        """Check and record a reply, which is untrusted. Returns what came of it, in one line."""


@runtime_checkable
class OfSession(Protocol):
    """A kind whose prompt holds a session's words offers this too."""

    def ran_by(self, item: Item) -> str:
        """Return the name of the agent that ran the session."""


class InProject:
    """A kind whose text is redacted by the rules of each item's project, wherever it is served."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def resume(self, caller: Caller, item: Item) -> str | None:
        with redact.for_folder(item.project):
            return self._kind.resume(caller, item)

    def prompt(self, caller: Caller, item: Item) -> str:
        with redact.for_folder(item.project):
            prompt = self._kind.prompt(caller, item)
            redact.require_rules()
        return prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        with redact.for_folder(item.project):
            return self._kind.accept(caller, item, reply_text)
