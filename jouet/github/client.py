"""Ask GitHub's GraphQL API, with one deadline for all requests and a limit on retries."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Remote
from jouet.base.settings import GITHUB_TIMEOUT_MS
from jouet.github import hosts
from jouet.github.answers import (
    Answer,
    ById,
    Garbled,
    Listing,
    Page,
    Paged,
    Problem,
    Slow,
    Transient,
)
from jouet.github.hosts import Host

if TYPE_CHECKING:
    from jouet.github.transport import Transport

PAUSES_BEFORE_RETRIES = (0.2, 0.6)
MAX_PAGES = 10

T = TypeVar("T")


class Client:
    """The deadline starts when the client is made, so make one for each question."""

    def __init__(self, caller: Caller) -> None:
        self.notes: list[str] = []
        """The lists that were cut, and what GitHub withheld."""
        self.caller = caller
        self._seconds = caller.settings[GITHUB_TIMEOUT_MS] / 1000
        self._deadline = time.monotonic() + self._seconds
        self._transports: dict[Host, Transport] = {}

    def ask(self, host: Host, document: str, shape: type[T], /, **variables: object) -> Answer[T]:
        """Run a query or a mutation. Errors that leave some data are returned beside it."""
        transport = self._transport(host)
        # A mutation that seemed to fail may have been applied.
        pauses = list(PAUSES_BEFORE_RETRIES) if transport.only_reads(document) else []
        while True:
            try:
                answer = self._in_time(host, lambda left: transport.send(document, variables, left))
                break
            except Transient as fault:
                if not pauses or (pause := max(pauses.pop(0), fault.wait)) >= self._left():
                    raise
                time.sleep(pause)
        if answer.data is None and answer.problems:
            raise Remote(f"{host.name} answered: {answer.problems[0].message}")
        try:
            return Answer(msgspec.convert(answer.data, shape), answer.problems)
        except msgspec.ValidationError:
            raise Garbled(host.name) from None

    def read_on(
        self,
        host: Host,
        page: Page[T] | None,
        document: str,
        item: type[T],
        /,
        *,
        what: str,
        until: Callable[[T], bool] = lambda _: False,
        **variables: object,
    ) -> Listing[T]:
        """`page` and those after it, which `document` gives as `node { page }` for `$after`."""
        shape: Any = ById[Paged[item]]  # type: ignore[valid-type]
        items: list[T] = []
        whole = True
        for number in range(1, MAX_PAGES + 1):
            if page is None or page.nodes is None:
                return Listing(items, whole=False)
            found = [node for node in page.nodes if node is not None]
            items += found
            whole &= len(found) == len(page.nodes)
            if not page.page_info.has_next_page or any(map(until, found)):
                return Listing(items, whole)
            if number < MAX_PAGES:
                after = page.page_info.end_cursor
                answer = self.ask(host, document, shape, after=after, **variables)
                self.note(*answer.problems)
                page = answer.data.node and answer.data.node.page
        self.notes.append(f"only the first {len(items)} {what} were read")
        return Listing(items, whole=False)

    def note(self, *problems: Problem) -> None:
        for problem in problems:
            fields = [step for step in problem.path or () if isinstance(step, str)]
            field = next((f for f in reversed(fields) if f not in ("nodes", "page")), "")
            what = field if field.isidentifier() else "part of its answer"
            if (note := f"GitHub withheld {what}: {problem.message}") not in self.notes:
                self.notes.append(note)

    def _left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def _transport(self, host: Host) -> Transport:
        if host not in self._transports:
            token = hosts.token(host, self.caller, self._left())
            from jouet.github.transport import Transport

            self._transports[host] = Transport(host, token, self.caller.clock)
        return self._transports[host]

    def _in_time(self, host: Host, exchange: Callable[[float], T]) -> T:
        """A socket's timeout restarts with each byte and doesn't cover DNS. A thread's holds."""
        outcome: list[T | Exception] = []

        def run(seconds: float) -> None:
            try:
                outcome.append(exchange(seconds))
            except Exception as error:
                outcome.append(error)

        if left := self._left():
            # The socket gets longer, so that running out of time always reads the same.
            thread = threading.Thread(target=run, args=[left + 1], daemon=True)
            thread.start()
            thread.join(left)
        if not outcome:
            raise Slow(host.name, self._seconds)
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]
