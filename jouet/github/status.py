"""Report where a pull request stands and what it needs."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from jouet.base.errors import Remote
from jouet.base.text import count, some
from jouet.github import queries
from jouet.github.answers import Actor, ById, Node, Page, line, login
from jouet.github.check_results import Checked, Checks, read
from jouet.github.client import Client
from jouet.github.find_pull_request import Found, Lookup
from jouet.github.pull_request import Attention, PullRequest
from jouet.store.checkout import Checkout

# What an open pull request needs. Each function is named after the code that it reports.


@dataclass(frozen=True, slots=True)
class Standing:
    base: str
    draft: bool
    mergeable: str
    merge_state: str
    review_decision: str | None
    objectors: list[str]
    unresolved: int
    all_threads_read: bool
    checks: Checks
    queue_entry: QueueEntry | None
    left_queue_because: str | None
    base_rules: list[str]


def conflict(pr: Standing) -> str | None:
    conflicts = pr.mergeable == "CONFLICTING" or pr.merge_state == "DIRTY"
    return f"conflicts with {pr.base}" if conflicts else None


def checks_failing(pr: Standing) -> str | None:
    names = pr.checks.failing
    return f"{len(names)} failing: {some(names)}" if names else None


def checks_missing(pr: Standing) -> str | None:
    names = pr.checks.missing
    return f"{count(len(names), 'required check')} never reported: {some(names)}" if names else None


def changes_requested(pr: Standing) -> str | None:
    # There is no decision where the base branch requires no review.
    if pr.objectors and pr.review_decision != "APPROVED":
        return f"changes requested by {some(pr.objectors)}"
    return "changes requested" if pr.review_decision == "CHANGES_REQUESTED" else None


def unresolved_threads(pr: Standing) -> str | None:
    at_least = "" if pr.all_threads_read else "at least "
    return at_least + count(pr.unresolved, "unresolved review thread") if pr.unresolved else None


def behind_base(pr: Standing) -> str | None:
    return f"must be brought up to date with {pr.base}" if pr.merge_state == "BEHIND" else None


def draft(pr: Standing) -> str | None:
    return "not marked ready for review" if pr.draft else None


def merge_queue(pr: Standing) -> str | None:
    if pr.queue_entry:
        return "it can't merge from the queue" if pr.queue_entry.state == "UNMERGEABLE" else None
    reason = pr.left_queue_because
    return f"it was taken out of the merge queue: {reason}" if reason else None


def blocked(pr: Standing) -> str | None:
    known = (conflict, checks_failing, checks_missing, changes_requested, draft)
    waits = pr.checks.pending or pr.review_decision == "REVIEW_REQUIRED" or pr.queue_entry
    if pr.merge_state != "BLOCKED" or waits or any(reason(pr) for reason in known):
        return None
    rules = f"; {pr.base} has these rules: {some(pr.base_rules)}" if pr.base_rules else ""
    return f"GitHub blocks the merge, and only the pull request's page says why{rules}"


def mergeable_unknown(pr: Standing) -> str | None:
    unknown = "UNKNOWN" in (pr.mergeable, pr.merge_state) and not pr.queue_entry
    return "GitHub is still working out if it merges" if unknown else None


CODES = (
    conflict,
    checks_failing,
    checks_missing,
    changes_requested,
    unresolved_threads,
    behind_base,
    draft,
    merge_queue,
    blocked,
    mergeable_unknown,
)


def needed(pr: Standing) -> tuple[Attention, ...]:
    return tuple(Attention(code.__name__, message) for code in CODES if (message := code(pr)))


class Review(Node):
    state: str
    author: Actor | None


class ThreadState(Node):
    is_resolved: bool


class QueueEntry(Node):
    position: int
    state: str


class QueueEvent(Node):
    kind: str = msgspec.field(name="__typename")
    reason: str | None = None


class QueueEvents(Node):
    nodes: list[QueueEvent | None] | None

    def removal(self) -> str | None:
        """Why the pull request left the queue, if nothing was pushed since."""
        last = next(filter(None, self.nodes or ()), None)
        if last and last.kind == "RemovedFromMergeQueueEvent":
            return line(last.reason or "no reason given").lower().replace("_", " ")
        return None


class Details(Checked):
    merge_queue_entry: QueueEntry | None
    timeline_items: QueueEvents
    is_draft: bool
    mergeable: str
    merge_state_status: str
    review_decision: str | None
    latest_opinionated_reviews: Page[Review] | None
    review_threads: Page[ThreadState]


def of_branch(checkout: Checkout) -> PullRequest | None:
    """The current branch's open pull request, else its newest."""
    lookup = Lookup(checkout)
    found = lookup.of_branch(lookup.remotes.current_branch())
    return _status(lookup.client, found) if found else None


def find(checkout: Checkout, which: str | None) -> PullRequest:
    lookup = Lookup(checkout)
    return _status(lookup.client, lookup.find(which))


def _status(client: Client, found: Found) -> PullRequest:
    pr, host = found.pull_request, found.host
    if pr.state != "open":
        return replace(pr, notes=tuple(client.notes))
    answer = client.ask(host, queries.STATUS, ById[Details], id=found.id)
    node = answer.data.node
    if node is None:
        client.note(*answer.problems)
        raise Remote("; ".join([f"can't read {pr.name}", *client.notes]))
    checks, _ = read(client, host, node.head, node.base_ref, answer.problems)
    reviews = client.read_on(
        host,
        node.latest_opinionated_reviews,
        queries.MORE_REVIEWS,
        Review,
        what="reviews",
        id=found.id,
    )
    threads = client.read_on(
        host,
        node.review_threads,
        queries.MORE_THREAD_STATES,
        ThreadState,
        what="review threads",
        id=found.id,
    )
    rules = node.base_ref and node.base_ref.rules and node.base_ref.rules.nodes
    standing = Standing(
        base=pr.base,
        draft=node.is_draft,
        mergeable=node.mergeable,
        merge_state=node.merge_state_status,
        review_decision=node.review_decision,
        objectors=[login(r.author) for r in reviews.items if r.state == "CHANGES_REQUESTED"],
        unresolved=sum(not thread.is_resolved for thread in threads.items),
        all_threads_read=threads.whole,
        checks=checks,
        queue_entry=node.merge_queue_entry,
        left_queue_because=node.timeline_items.removal(),
        base_rules=sorted({line(r.type).lower().replace("_", " ") for r in rules or () if r}),
    )
    return replace(
        pr,
        attention=needed(standing),
        pending=checks.pending,
        queue_position=node.merge_queue_entry.position if node.merge_queue_entry else None,
        awaits_review=node.review_decision == "REVIEW_REQUIRED",
        notes=tuple(client.notes),
    )
