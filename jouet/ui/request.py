"""Define what a tab is given and what it answers with. A tab knows nothing of HTTP."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from jouet.base.caller import Caller
from jouet.base.errors import Failed, Usage
from jouet.store.checkout import Checkout

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Visit:
    caller: Caller
    fields: Mapping[str, Sequence[str]]
    """The query, the form and the parameters in the path."""
    everywhere: bool
    """Whether the page was started with `--all`."""
    explain: Callable[[BaseException], Failed]
    """The command line's words for an exception."""

    def text(self, name: str, default: str = "") -> str:
        return next(iter(self.each(name)), default)

    def each(self, name: str) -> Sequence[str]:
        return self.fields.get(name, ())

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """One of `choices`, and the first of them if the field is missing or empty."""
        chosen = self.text(name) or choices[0]
        if chosen not in choices:
            raise Usage(f"{name} can't be {chosen}", hint=f"choose from {', '.join(choices)}")
        return chosen

    def checkout(self) -> Checkout:
        return Checkout.of(self.caller)

    def attempt(self, work: Callable[[], T]) -> T | Failed:
        """For one part of a page, whose failure shouldn't hide the others."""
        try:
            return work()
        except Exception as error:
            return self.explain(error)


@dataclass(frozen=True, slots=True)
class Page:
    template: str
    context: Mapping[str, object] = field(default_factory=dict)


class Done(NamedTuple):
    """The answer to a form: the browser goes to `to`, a `link`, and shows `message` there."""

    message: str
    to: str
    tone: str = "good"


class Route(NamedTuple):
    method: Literal["GET", "POST"]
    path: str
    """Below the tab's own: empty, or such as `/{id}/adopt`."""
    answer: Callable[[Visit], Page | Done]
    runs_rules: bool = False
    """A rule's time limit is a signal, so this is answered on the main thread."""


def link(path: str, **query: object) -> str:
    """A place on the page, such as `notes?status=stale`. Empty values are left out."""
    given = {name: value for name, value in query.items() if value not in (None, "", False)}
    return quote(path) + (f"?{urlencode(given, doseq=True)}" if given else "")
