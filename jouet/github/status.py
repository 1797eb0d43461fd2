"""Where a pull request stands."""

from __future__ import annotations

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import Remote
from jouet.github import attention, queries, rollup
from jouet.github.answers import Actor, ById, Node, Page, login
from jouet.github.client import Client
from jouet.github.lookup import Found, Lookup
from jouet.github.pull_request import PullRequest


class Review(Node):
    state: str
    author: Actor | None


class ThreadState(Node):
    is_resolved: bool


class Details(rollup.Checked):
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
    checks, _ = rollup.read(client, host, node.head, node.base_ref, answer.problems)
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
    standing = attention.Standing(
        base=pr.base,
        draft=node.is_draft,
        mergeable=node.mergeable,
        merge_state=node.merge_state_status,
        review_decision=node.review_decision,
        objectors=[login(r.author) for r in reviews.items if r.state == "CHANGES_REQUESTED"],
        unresolved=sum(not thread.is_resolved for thread in threads.items),
        all_threads_read=threads.whole,
        checks=checks,
    )
    return replace(
        pr,
        attention=attention.needed(standing),
        pending=checks.pending,
        awaits_review=node.review_decision == "REVIEW_REQUIRED",
        notes=tuple(client.notes),
    )
