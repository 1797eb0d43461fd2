"""List the queue and lend out its items, for a pipe or a subagent that has a model at hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from jouet.base.caller import Caller
from jouet.base.errors import Failed, NotFound, Precondition, Usage
from jouet.base.places import Worktree
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import WORK_RUNNER
from jouet.base.text import code
from jouet.llm.kinds import Deferred, InProject, Kind
from jouet.llm.queue import Item, Lease, Queue
from jouet.llm.runner import Outcome
from jouet.llm.spending import Spending

# What waits for a model, and what has been spent. A lease's token is only for its holder.


class Listed(Record, frozen=True):
    id: str
    kind: str
    state: Literal["waiting", "claimed", "backing_off"]
    estimated_tokens: int
    project: str | None = None
    failure: str | None = None


class Listing(Record, frozen=True):
    estimated_tokens: int
    spent_today: int
    daily_tokens: int
    runner: bool = False
    items: tuple[Listed, ...] = ()


def listing(caller: Caller) -> Listing:
    now, spending = caller.clock(), Spending(caller)
    items = tuple(
        Listed(
            entry.item.id,
            entry.item.kind,
            "claimed" if entry.held(now) else "backing_off" if entry.resting(now) else "waiting",
            entry.item.estimated_tokens,
            entry.item.project,
            entry.failure,
        )
        for entry in Queue(caller).entries()
    )
    estimate = sum(item.estimated_tokens for item in items)
    return Listing(estimate, spending.today(), spending.cap, caller.settings[WORK_RUNNER], items)


# A pipe carries nothing from its first command to its last but the model's own words.
ECHO = "Begin your reply with this line, before the JSON object:\n\nLease: {}"


class Assignment(Record, frozen=True):
    id: str
    kind: str
    lease: str
    expires: float
    prompt: str


def command_for(id: str) -> str:
    """Return the pipe that has a model do this item, and no other."""
    return f"jouet work next {id} | claude -p | jouet work answer"


def assign(
    caller: Caller,
    kinds: Mapping[str, Kind],
    kind: str | None = None,
    *,
    chosen: Sequence[Item] | None = None,
) -> Assignment | None:
    """Claim the first free item that needs a model, of all or of `chosen`. None if none waits."""
    if kind and kind not in kinds:
        raise Usage(f"no work is of the kind {code(kind)}", hint=f"choose from {', '.join(kinds)}")
    queue, failure = Queue(caller), None
    waiting = queue.waiting(kind or None, among=chosen)
    for item in sorted(waiting, key=lambda item: not _is_ours(caller, item)):
        if item.kind not in kinds:
            continue  # A newer jouet queued it.
        try:
            lease = queue.claim(item.id)
        except (NotFound, Precondition):
            continue  # Another worker was quicker.
        try:
            if prompt := _prompt(caller, InProject(kinds[item.kind]), queue, lease):
                text = f"{prompt.rstrip()}\n\n{ECHO.format(lease.token)}"
                return Assignment(item.id, item.kind, lease.token, lease.expires, text)
        except Failed as error:
            failure = error  # One broken item must not hold up those behind it.
    if failure:
        raise failure
    return None


def answer(
    caller: Caller, kinds: Mapping[str, Kind], reply: str, token: str | None = None
) -> Outcome:
    """Record a reply. One that is refused leaves its lease good for another."""
    queue = Queue(caller)
    lease = queue.lease(token or _echoed(queue, reply))
    item = lease.item
    if item.kind not in kinds:
        raise Precondition(f"this jouet knows no {item.kind} work", hint="upgrade jouet")
    try:
        summary = InProject(kinds[item.kind]).accept(caller, item, reply)
        outcome = Outcome(item.id, item.kind, "done", summary)
    except Deferred as error:
        queue.release(lease.token)
        return Outcome(item.id, item.kind, "deferred", str(error))
    except NotFound as error:
        outcome = Outcome(item.id, item.kind, "dropped", redact(error.message))
    except Precondition as error:
        hint = "; ".join(filter(None, [error.hint, f"lease {lease.token} takes another reply"]))
        raise Precondition(error.message, hint=hint) from error
    queue.finish(lease.token)
    return outcome


def _is_ours(caller: Caller, item: Item) -> bool:
    """Whether it is about the caller's repository, in any of its worktrees."""
    here, there = caller.worktree, Worktree.around(Path(item.project)) if item.project else None
    return bool(here and there and here.common_dir.resolve() == there.common_dir.resolve())


def _prompt(caller: Caller, kind: Kind, queue: Queue, lease: Lease) -> str | None:
    """The item stays claimed only if there is a prompt."""
    try:
        if not kind.resume(caller, lease.item):
            return kind.prompt(caller, lease.item)
    except NotFound:
        pass  # Its subject is gone for good.
    except Deferred:
        queue.release(lease.token)
        return None
    except BaseException as error:
        queue.release(lease.token, failure=error.message if isinstance(error, Failed) else None)
        raise
    queue.finish(lease.token)
    return None


def _echoed(queue: Queue, reply: str) -> str:
    """Tokens are random, so a reply holds one only if its writer was given it."""
    leases = (entry.lease for entry in queue.entries() if entry.lease)
    tokens = [lease.token for lease in leases if lease.token in reply]
    if len(tokens) != 1:
        fault = "names several leases" if tokens else "names no lease that is still valid"
        hint = "send it again with the lease that came with its prompt"
        raise Precondition(f"the reply {fault if reply.strip() else 'is empty'}", hint=hint)
    return tokens[0]
