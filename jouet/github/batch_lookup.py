"""Ask about many issues and pull requests at once.

A query's text depends only on how many it asks about. Their names travel in variables.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

from jouet.base.caller import Caller
from jouet.github.answers import Node
from jouet.github.client import Client
from jouet.github.hosts import Host

BATCH = 80

_STATE = """issueOrPullRequest(number: $number{n}) {
  ... on Issue { closed closedAt }
  ... on PullRequest { closed closedAt merged mergeCommit { oid } }
}"""
_RELEASE = """latestRelease {
  tagName publishedAt tag { compare(headRef: $commit{n}) { status } }
}"""


class Reference(NamedTuple):
    host: str
    repository: str
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class Commit(Node):
    oid: str


class State(Node):
    closed: bool
    closed_at: datetime | None = None
    merged: bool | None = None
    """None for an issue."""
    merge_commit: Commit | None = None


class Comparison(Node):
    status: str


class Tag(Node):
    compare: Comparison | None


class Release(Node):
    tag_name: str
    published_at: datetime | None
    tag: Tag | None

    @property
    def has_the_commit(self) -> bool:
        comparison = self.tag.compare if self.tag else None
        return comparison is not None and comparison.status in ("BEHIND", "IDENTICAL")


class _Repository(Node):
    issue_or_pull_request: State | None = None
    latest_release: Release | None = None


V = TypeVar("V", int, str)


def states(
    caller: Caller, host: Host, references: Sequence[Reference]
) -> Iterator[tuple[Reference, State | None]]:
    """None for one that doesn't exist, or that the token can't see."""
    numbers = {reference: reference.number for reference in references}
    for reference, found in _ask(caller, host, _STATE, "number", "Int", numbers):
        yield reference, found.issue_or_pull_request


def releases(
    caller: Caller, host: Host, merges: Mapping[Reference, str]
) -> Iterator[tuple[Reference, Release | None]]:
    """For each merge commit, its repository's latest release, if that has the commit."""
    for reference, found in _ask(caller, host, _RELEASE, "commit", "String", merges):
        release = found.latest_release
        yield reference, release if release and release.has_the_commit else None


def _ask(
    caller: Caller, host: Host, field: str, name: str, type: str, values: Mapping[Reference, V]
) -> Iterator[tuple[Reference, _Repository]]:
    references = list(values)
    for start in range(0, len(references), BATCH):
        batch = dict(enumerate(references[start : start + BATCH]))
        variables: dict[str, object] = {}
        for n, reference in batch.items():
            variables[f"owner{n}"], variables[f"name{n}"] = reference.repository.split("/")
            variables[f"{name}{n}"] = values[reference]
        declared = f"$owner{{n}}: String!, $name{{n}}: String!, ${name}{{n}}: {type}!"
        asked = "r{n}: repository(owner: $owner{n}, name: $name{n}) { " + field + " }"
        query = f"query({_repeat(declared, len(batch))}) {{ {_repeat(asked, len(batch))} }}"
        answer = Client(caller).ask(host, query, dict[str, _Repository | None], **variables)
        for n, reference in batch.items():
            yield reference, answer.data.get(f"r{n}") or _Repository()


def _repeat(template: str, times: int) -> str:
    return "\n".join(template.replace("{n}", str(n)) for n in range(times))
