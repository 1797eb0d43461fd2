"""The ideas that are ready, and haven't been shared. As a program, it refreshes the suggestions."""

from __future__ import annotations

import os

from jouet import detached, hooklog
from jouet.caller import Caller
from jouet.errors import NotFound, Usage
from jouet.settings import SHARE_CONTRIBUTE
from jouet.share import posts, signals, suggestion
from jouet.share.idea import Idea


def ideas(caller: Caller) -> list[Idea]:
    """The most pressing first."""
    shared = {key for key, post in posts.read(caller).items() if post.url}
    found = [idea for idea in signals.find(caller) if idea.key not in shared]
    if caller.settings[SHARE_CONTRIBUTE]:
        suggestion.prepare(caller, found)
    return found


def choose(caller: Caller, key: str | None, *, to_post: bool = False) -> Idea:
    if key:
        posts.refuse_shared(caller, key)
    found = [idea for idea in ideas(caller) if key in (None, idea.key)]
    hint = "`jouet share --list` shows the keys"
    if not found:
        raise NotFound(f"no idea {key} is ready" if key else "no idea is ready", hint=hint)
    if to_post and len(found) > 1:
        # The most pressing one may have changed since its draft was approved.
        raise Usage("several ideas are ready, so --yes needs the KEY of one", hint=hint)
    return found[0]


def _main(caller: Caller) -> None:
    os.nice(10)
    try:
        ideas(caller)
    except Exception as error:
        hooklog.fault(caller, "jouet", "background-share", error)


if __name__ == "__main__":
    _main(detached.resume())
