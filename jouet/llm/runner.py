"""Serve the queue with the user's own agent, under a daily cap on tokens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Literal

from jouet.agents import Headless
from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.errors import Failed, NotFound, Precondition
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import WORK_RUNNER
from jouet.base.subprocesses import NoAnswer, NotStarted
from jouet.llm import agent_cli, outage
from jouet.llm.kinds import Deferred, InProject, Kind, OfSession
from jouet.llm.queue import Item, Lease, Queue
from jouet.llm.spending import Overheads, Spending

REPLY_TOKENS = 4_000
SPARE_TOKENS = 40_000
MAX_REFUSALS = 3


class Outcome(Record, frozen=True):
    id: str
    kind: str
    result: Literal["done", "dropped", "deferred", "over_cap", "failed", "no_answer"]
    summary: str

    @property
    def failed(self) -> bool:
        return self.result in ("failed", "no_answer")

    def __str__(self) -> str:
        return f"{self.kind} {self.id} is {self.result}: {self.summary}"


class OverCap(Exception):
    def __init__(self, tokens: int) -> None:
        super().__init__(f"needs about {tokens:,} tokens, which might pass today's cap")


class Refused(Exception):
    """The model was paid for a reply that is of no use."""


def tokens_in(prompt: str | int) -> int:
    """Estimate what a prompt, or one of that many bytes, will count against the daily cap."""
    return text.tokens_in(prompt, text.CAUTIOUS_BYTES_PER_TOKEN)


class Runner:
    def __init__(self, caller: Caller, kinds: Mapping[str, Kind], down: Iterable[str] = ()) -> None:
        """The programs that are `down` are not called."""
        if not caller.settings[WORK_RUNNER]:
            raise Precondition(
                "the runner is off, because it spends your agent's tokens",
                hint="set `runner = true` under [work] in "
                f"{caller.places.config / 'config.local.toml'}",
            )
        self._caller = caller
        self._kinds = kinds
        self._down = set(down)
        agent_cli.chosen(caller)  # With no program at all, there is no use in trying any item.
        self._queue = Queue(caller)
        self._spending = Spending(caller)

    def run(self, chosen: Sequence[Item] | None = None) -> Iterator[Outcome]:
        """Try each waiting item once, oldest first. Those `chosen` by name skip their backoff."""
        # An item on which the program always hangs must not end every run at its start.
        failures = {entry.item.id: entry.failures for entry in self._queue.entries()}
        waiting = self._queue.waiting(among=chosen)
        for item in sorted(waiting, key=lambda item: failures.get(item.id, 0)):
            if item.kind not in self._kinds:
                continue  # A newer jouet queued it.
            if self._is_down(item):
                continue  # It would fare no better than the last item for that program.
            try:
                lease = self._queue.claim(item.id, after_backoff=chosen is None)
            except (NotFound, Precondition):
                continue  # Another runner has it or has done it, or it failed a moment ago.
            yield self._serve(lease)

    def _cli_for(self, item: Item) -> Headless:
        kind = self._kinds[item.kind]
        ran_by = kind.ran_by(item) if isinstance(kind, OfSession) else None
        return agent_cli.chosen(self._caller, ran_by)

    def _is_down(self, item: Item) -> bool:
        if not self._down or "" in self._down:
            return bool(self._down)
        with suppress(Failed, agent_cli.Waits):  # Serving it will report these.
            return self._cli_for(item).PROGRAM in self._down
        return False

    def _serve(self, lease: Lease) -> Outcome:
        item, refused = lease.item, False
        outcome = Outcome(item.id, item.kind, "failed", "the runner stopped before it was done")
        try:
            outcome = Outcome(item.id, item.kind, "done", self._do(item))
        except OverCap as error:
            outcome = Outcome(item.id, item.kind, "over_cap", str(error))
        except (Deferred, agent_cli.Waits) as error:
            outcome = Outcome(item.id, item.kind, "deferred", str(error))
        except Refused as error:
            outcome, refused = Outcome(item.id, item.kind, "failed", str(error)), True
            if lease.refusals + 1 >= MAX_REFUSALS:
                summary = f"{MAX_REFUSALS} replies were refused. The last: {error}"
                outcome = Outcome(item.id, item.kind, "dropped", summary)
        except NotFound as error:
            outcome = Outcome(item.id, item.kind, "dropped", redact(error.message))
        except NoAnswer as error:
            outcome = Outcome(item.id, item.kind, "no_answer", redact(error.message))
        except Failed as error:
            outcome = Outcome(item.id, item.kind, "failed", redact(error.message))
        finally:
            self._end(lease, outcome, refused=refused)
        return outcome

    def _do(self, item: Item) -> str:
        kind = InProject(self._kinds[item.kind])
        if summary := kind.resume(self._caller, item):
            return summary
        cli = self._cli_for(item)
        prompt = kind.prompt(self._caller, item)
        overheads = Overheads(self._caller, cli.PROGRAM)
        program = agent_cli.outage_name(self._caller, cli)
        try:
            with overheads.alone_until_known():
                reply = self._ask(cli, overheads, item, prompt)
        except NoAnswer as error:
            self._down.add(program)
            outage.note(self._caller, error.message, program)
            raise
        outage.end(self._caller, program)
        try:
            return kind.accept(self._caller, item, reply)
        except Precondition as error:
            raise Refused(redact(error.message)) from error

    def _ask(self, cli: Headless, overheads: Overheads, item: Item, prompt: str) -> str:
        overhead = max(cli.OWN_TOKENS + REPLY_TOKENS, overheads.expected())
        needed = tokens_in(prompt) + overhead
        # A call can't be stopped midway, so each must leave room for being dearer than expected.
        spare = min(SPARE_TOKENS, self._spending.cap // 4)
        reservation = self._spending.reserve(needed, spare)
        if reservation is None:
            raise OverCap(needed)
        try:
            reply, reported = agent_cli.ask(self._caller, cli, prompt)
        except NotStarted:
            # After any other failure the model may have been reached, so the reservation stands.
            self._spending.settle(reservation, 0)
            raise
        used = reported if reported > 0 else cli.OWN_TOKENS + tokens_in(prompt + reply)
        self._spending.settle(reservation, used)
        self._spending.attribute(item, used)
        overheads.note(used - tokens_in(prompt))
        return reply

    def _end(self, lease: Lease, outcome: Outcome, *, refused: bool) -> None:
        # The lease is gone if the machine slept through it, or the feature removed the item.
        with suppress(Precondition):
            if outcome.result in ("done", "dropped"):
                self._queue.finish(lease.token)
            elif outcome.result == "deferred":
                self._queue.set_aside(lease.token, outcome.summary)
            elif outcome.result == "over_cap":
                self._queue.release(lease.token)
            else:
                self._queue.release(lease.token, failure=outcome.summary, refused=refused)


PASSES = 3  # An answer may queue more, and so may a session that ends meanwhile.
MOST_OVER_CAP = 3  # Finding that an item doesn't fit costs the making of its prompt.


def serve(caller: Caller, kinds: Mapping[str, Kind]) -> None:
    queue, resting = Queue(caller), outage.resting(caller)
    waiting = [item for item in queue.waiting() if item.kind in kinds]
    if not waiting or "" in resting:
        return
    try:
        runner = Runner(caller, kinds, resting)
    except Precondition as error:  # There is no CLI to call.
        outage.note(caller, error.message)
        queue.release(queue.claim(waiting[0].id).token, failure=error.message)
        return
    results = Counter[str]()
    for _ in range(PASSES):
        for outcome in runner.run():
            results[outcome.result] += 1
            if results["over_cap"] >= MOST_OVER_CAP:
                return
        if not results.pop("done", 0):
            return
