"""Define a pull request as jouet stores and prints it. Its text is redacted and printable."""

from __future__ import annotations

from typing import Literal

from jouet.base.records import Record

State = Literal["open", "closed", "merged"]


class Attention(Record, frozen=True):
    """Something that stands between a pull request and its merge. `message` is plain text."""

    code: str
    message: str


class PullRequest(Record, frozen=True):
    """`head` is a commit, `pending` names checks, and `notes` say what was withheld or cut."""

    repository: str
    number: int
    state: State
    url: str
    title: str = ""
    head: str = ""
    branch: str = ""
    base: str = ""
    attention: tuple[Attention, ...] = ()
    pending: tuple[str, ...] = ()
    awaits_review: bool = False
    notes: tuple[str, ...] = ()
    queue_position: int | None = None

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"
