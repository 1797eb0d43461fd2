"""Fetch the review threads of a pull request."""

from __future__ import annotations

from jouet.base.errors import Remote
from jouet.base.records import Moment, Record
from jouet.base.redact import redact
from jouet.base.text import printable
from jouet.github import queries
from jouet.github.answers import Actor, ById, Node, Page, Paged, line, login
from jouet.github.client import Client
from jouet.github.find_pull_request import Lookup
from jouet.github.hosts import Host
from jouet.store.checkout import Checkout


class Comment(Record, frozen=True):
    author: str
    url: str
    at: Moment
    body: str = ""


class Thread(Record, frozen=True):
    id: str
    path: str
    line: int | None = None
    resolved: bool = False
    outdated: bool = False
    comments: tuple[Comment, ...] = ()


class Threads(Record, frozen=True):
    repository: str
    number: int
    url: str
    threads: tuple[Thread, ...] = ()
    notes: tuple[str, ...] = ()


class CommentNode(Node):
    author: Actor | None
    body: str
    url: str
    created_at: Moment


class ThreadNode(Node):
    id: str
    is_resolved: bool
    is_outdated: bool
    path: str
    line: int | None
    original_line: int | None
    comments: Page[CommentNode]


def find(checkout: Checkout, which: str | None, *, resolved_too: bool = False) -> Threads:
    lookup = Lookup(checkout)
    client, found = lookup.client, lookup.find(which)
    pr, host = found.pull_request, found.host
    answer = client.ask(host, queries.THREADS, ById[Paged[ThreadNode]], id=found.id)
    client.note(*answer.problems)
    if answer.data.node is None:
        raise Remote("; ".join([f"can't read the threads of {pr.name}", *client.notes]))
    nodes = client.read_on(
        host, answer.data.node.page, queries.THREADS, ThreadNode, what="review threads", id=found.id
    )
    wanted = (node for node in nodes.items if resolved_too or not node.is_resolved)
    threads = tuple(_thread(client, host, node) for node in wanted)
    return Threads(pr.repository, pr.number, pr.url, threads, tuple(client.notes))


def _thread(client: Client, host: Host, node: ThreadNode) -> Thread:
    path = line(node.path)
    what = f"comments of a thread on {path}"
    comments = client.read_on(
        host, node.comments, queries.MORE_COMMENTS, CommentNode, what=what, id=node.id
    )
    return Thread(
        id=printable(node.id),
        path=path,
        line=node.line or node.original_line,
        resolved=node.is_resolved,
        outdated=node.is_outdated,
        comments=tuple(map(_comment, comments.items)),
    )


def _comment(node: CommentNode) -> Comment:
    body = "\n".join(map(printable, redact(node.body).expandtabs(4).splitlines()))
    return Comment(login(node.author), line(node.url), node.created_at, body)
