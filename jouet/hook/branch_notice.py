"""What a checkout is told about the branch that it has come to."""

from __future__ import annotations

from jouet.base.caller import Caller
from jouet.base.redact import redact
from jouet.base.text import ago, printable, unicode
from jouet.handoff import store
from jouet.store.checkout import Checkout


def notice(caller: Caller) -> str:
    """One line, or nothing if the branch has no handoff."""
    checkout = Checkout.of(caller)
    head = checkout.repository.git("symbolic-ref", "HEAD").decode(errors="surrogateescape")
    branch = redact(unicode(head.removeprefix("refs/heads/").removesuffix("\n")))
    for handoff in store.newest_first(checkout)[0]:
        if handoff.home_branch == branch:
            age = ago((checkout.now() - handoff.written_at).total_seconds())
            command = f"jouet pickup --from {handoff.id}"
            return f"jouet: {printable(branch)} has a handoff, written {age}: `{command}`\n"
    return ""
