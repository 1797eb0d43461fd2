"""Find the merged pull requests behind a branch's commits, and what was said on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from jouet.base.caller import Caller
from jouet.base.errors import Remote
from jouet.github.answers import Actor, ByName, Node, Page, login
from jouet.github.client import Client
from jouet.github.remotes import Project

DISCUSSIONS_PER_QUERY = 10
LEFT_OUT = "[more comments left out]"

_MORE = "pageInfo { hasNextPage endCursor }"
_AUTHOR = "author { __typename login }"
_ORIGIN = f"""fragment origin on Commit {{
  associatedPullRequests(first: 5) {{
    nodes {{ id number state title body mergeCommit {{ oid }} {_AUTHOR} }} {_MORE}
  }}
}}"""
_REMARKS = f"{{ nodes {{ body {_AUTHOR} }} {_MORE} }}"
DISCUSSIONS = f"""query($ids: [ID!]!) {{
  nodes(ids: $ids) {{
    ... on PullRequest {{
      id
      reviewThreads(first: 30) {{ nodes {{ path comments(first: 10) {_REMARKS} }} {_MORE} }}
      reviews(first: 30) {_REMARKS}
      comments(first: 30) {_REMARKS}
    }}
  }}
}}"""


class Author(Actor, rename={"type": "__typename"}):
    type: str


class Written(Node):
    body: str
    author: Author | None

    @property
    def by_bot(self) -> bool:
        return self.author is not None and self.author.type == "Bot"


class _Oid(Node):
    oid: str


class Merged(Written):
    id: str
    number: int
    state: str
    title: str
    merge_commit: _Oid | None

    def ends_at(self, *commits: str) -> bool:
        return self.merge_commit is not None and self.merge_commit.oid in commits


class _Commit(Node):
    associated_pull_requests: Page[Merged] | None = None


class _Thread(Node):
    path: str
    comments: Page[Written] | None


class _Discussion(Node):
    id: str
    review_threads: Page[_Thread] | None
    reviews: Page[Written] | None
    comments: Page[Written] | None


class _Discussions(Node):
    nodes: list[_Discussion | None]


class MergedPulls:
    def __init__(self, caller: Caller, project: Project) -> None:
        self.project = project
        self.notes: list[str] = []
        """What GitHub withheld."""
        self._caller = caller

    def behind(self, commits: Sequence[str]) -> dict[str, Merged]:
        """In one query, the pull request of each commit that has one, however it was merged."""
        names = {f"c{number}": commit for number, commit in enumerate(commits)}
        declared = "".join(f", ${name}: GitObjectID!" for name in names)
        fields = " ".join(f"{name}: object(oid: ${name}) {{ ...origin }}" for name in names)
        document = f"""query($owner: String!, $name: String!{declared}) {{
          repository(owner: $owner, name: $name) {{ {fields} }}
        }} {_ORIGIN}"""
        shape = ByName[dict[str, _Commit | None]]
        found = self._ask(document, shape, **self.project.variables, **names).repository
        if found is None:
            raise Remote(f"{self.project.host.name} shows this token no {self.project}")
        origins: dict[str, Merged] = {}
        for name, commit in found.items():
            page = commit.associated_pull_requests if commit else None
            nodes = page.nodes if page else None
            if pulls := [pull for pull in nodes or () if pull and pull.state == "MERGED"]:
                # Others may have carried the commit on, to a release branch for instance.
                ranks = [(pull.ends_at(names[name]), pull.ends_at(*commits)) for pull in pulls]
                origins[names[name]] = pulls[ranks.index(max(ranks))]
        return origins

    def discussions(self, ids: Sequence[str]) -> dict[str, str]:
        """What people said on each pull request, beginning with the comments on its code."""
        said = {}
        for start in range(0, len(ids), DISCUSSIONS_PER_QUERY):
            batch = list(ids[start : start + DISCUSSIONS_PER_QUERY])
            for pull in filter(None, self._ask(DISCUSSIONS, _Discussions, ids=batch).nodes):
                said[pull.id] = "\n".join(_transcript(pull))
        return said

    def _ask(self, document: str, shape: Any, /, **variables: object) -> Any:
        client = Client(self._caller)
        answer = client.ask(self.project.host, document, shape, **variables)
        client.note(*answer.problems)
        self.notes += [note for note in client.notes if note not in self.notes]
        return answer.data


def _transcript(pull: _Discussion) -> Iterator[str]:
    if threads := pull.review_threads:
        for thread in filter(None, threads.nodes or ()):
            yield from _remarks(thread.comments, f" on {thread.path}")
        if threads.page_info.has_next_page:
            yield LEFT_OUT
    yield from _remarks(pull.reviews)
    yield from _remarks(pull.comments)


def _remarks(page: Page[Written] | None, where: str = "") -> Iterator[str]:
    if page:
        for remark in filter(None, page.nodes or ()):
            if remark.body.strip() and not remark.by_bot:
                yield f"{login(remark.author)}{where}: {remark.body.strip()}"
        if page.page_info.has_next_page:
            yield LEFT_OUT
