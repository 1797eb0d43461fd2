"""This package has an agent read digests and propose changes, which jouet checks and keeps.

The stop hook imports this package, so each function here loads what it needs when it is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.llm.queue import Item

TURNS = "wind-reviews/turns"  # In the state folder: when each transcript was last looked at.


class Review:
    """Reviews as the queue's runner does them."""

    def ran_by(self, item: Item) -> str:
        from jouet.wind.review import queueing

        return queueing.subject_of(item).harness

    def resume(self, caller: Caller, item: Item) -> str | None:
        from jouet.wind.review import proposing

        return proposing.resume(caller, item)

    def prompt(self, caller: Caller, item: Item) -> str:
        from jouet.wind.review import prompting

        return prompting.for_item(caller, item)

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        from jouet.wind.review import proposing

        return proposing.for_item(caller, item, reply_text)


KIND = Review()
