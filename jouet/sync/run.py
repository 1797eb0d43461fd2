"""Run one sync, of the rules and then this repository's state, and report what moved.

Each remote is asked for its refs once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread

from msgspec.structs import replace

import gitstate
from jouet import recall
from jouet.base import errors, redact
from jouet.base.caller import Caller
from jouet.base.places import LATEST_HANDOFF
from jouet.base.records import Record
from jouet.base.text import unicode
from jouet.store.checkout import Checkout
from jouet.sync import background, opt_in, opted_in_dir, personal_repository
from jouet.sync.personal_repository import ConfigReport


class Moved(Record, frozen=True):
    """The records of one collection, or the snapshots."""

    name: str
    pulled: int = 0
    pushed: int = 0


class State(Record, frozen=True):
    """A repository's exchange with one remote."""

    remote: str
    moved: tuple[Moved, ...] = ()
    conflicts: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()

    @classmethod
    def of(cls, remote: str, report: gitstate.SyncReport, withheld: tuple[str, ...]) -> State:
        each = report.collections.items()
        moved = (Moved(name, one.pulled, one.pushed) for name, one in each)
        conflicts = (
            f"{name}: {kept.id} changed on both sides, and one version is kept as {kept.other_id}"
            for name, one in each
            for kept in one.kept_both
        )
        refused = map(unicode, report.refused)
        return cls(remote, tuple(moved), tuple(conflicts), tuple(refused), withheld)


class Failure(Record, frozen=True):
    message: str
    unreachable: bool = False


class Outcome(Record, frozen=True):
    dry_run: bool = False
    rules: ConfigReport | None = None
    state: tuple[State, ...] = ()
    failures: tuple[Failure, ...] = ()
    stays_here: tuple[str, ...] = ()
    """This worktree's work that is in no handoff. That is no fault, so it is no problem either."""

    @property
    def left_behind(self) -> list[str]:
        return list(dict.fromkeys(self._left_behind()))

    @property
    def problems(self) -> list[str]:
        return [*(failure.message for failure in self.failures), *self.left_behind]

    @property
    def only_withholds_snapshots(self) -> bool:
        return not replace(self, state=tuple(replace(s, withheld=()) for s in self.state)).problems

    def _left_behind(self) -> Iterator[str]:
        if rules := self.rules:
            yield from (f"Conflict: {path}; run `jouet sync resolve`" for path in rules.conflicts)
            yield from (f"Refused: {line}" for line in rules.refused)
            yield from (f"Not pushed: {line}" for line in rules.withheld)
        for state in self.state:
            yield from (f"Conflict in {line}" for line in state.conflicts)
            yield from (f"Refused in {line} ({state.remote})" for line in state.refused)
            yield from (f"Not pushed: {line}" for line in state.withheld)


SET_UP_HINT = "run `jouet sync init URL`, or `jouet sync enable --remote NAME` to share code notes"


def sync(caller: Caller, *, prompts: bool, dry_run: bool = False, attended: bool = True) -> Outcome:
    """A part that fails is reported in the outcome, and the others go on."""
    joined = personal_repository.url(caller) is not None
    checkout = _prepare(caller) if opted_in_dir(caller) else None
    failures: list[Failure] = []
    rules = listing = None
    if joined:
        with _noting(failures):
            remote = personal_repository.remote(caller, prompts=prompts)
            listing = remote.refs()
            rules = personal_repository.exchange(caller, remote, listing, dry_run=dry_run)
    state: list[State] = []
    stays_here: tuple[str, ...] = ()
    if checkout:
        with _noting(failures):
            redact.require_rules()
            state += _carry_state(checkout(), listing, failures, prompts, dry_run)
            stays_here = opt_in.read(checkout().repository.common_dir).stays_here
            if attended and (checkout().repository.git_dir / LATEST_HANDOFF).exists():
                from jouet.sync import saved_work

                stays_here += saved_work.staying(checkout())
    if not (joined or state or failures):
        raise errors.Precondition("sync is not set up", hint=SET_UP_HINT)
    outcome = Outcome(dry_run, rules, tuple(state), tuple(failures), stays_here)
    if not (dry_run or outcome.problems):
        background.forget_failure(caller)
    return outcome


def sync_in_background(caller: Caller) -> None:
    is_fault = True
    try:
        outcome = sync(caller, prompts=False, attended=False)
        problem = "; ".join(outcome.problems)
        is_fault = not outcome.only_withholds_snapshots
    except (errors.Failed, gitstate.GitStateError) as error:
        problem = str(error)
    except Exception as error:
        problem = errors.describe(error)
    if problem:
        background.note_failure(caller, problem, is_fault=is_fault)


def _prepare(caller: Caller) -> Callable[[], Checkout]:
    """An idle sync is all imports and waiting for git, so a thread lets the two overlap."""
    found: list[Checkout] = []

    def prepare() -> None:
        with suppress(gitstate.GitStateError):  # It is raised again where it can be reported.
            found.append(Checkout.of(caller))
        import_module("jouet.sync.repository")
        _ = gitstate.sync

    def checkout() -> Checkout:
        thread.join()
        return found[0] if found else Checkout.of(caller)

    thread = Thread(target=prepare)
    thread.start()
    return checkout


def _carry_state(
    checkout: Checkout,
    personal_refs: Mapping[str, str] | None,
    failures: list[Failure],
    prompts: bool,
    dry_run: bool,
) -> Iterator[State]:
    from jouet.sync import repository

    for target in repository.targets(checkout, prompts=prompts):
        is_personal = target.label == repository.PERSONAL
        if is_personal and personal_refs is None:  # One wait for a silent remote is enough.
            continue
        with _noting(failures):
            listing = personal_refs if is_personal else None
            done = repository.exchange(checkout, target, listing, dry_run)
            yield State.of(target.label, done.report, done.withheld)
    caller = checkout.caller
    url = personal_refs is not None and personal_repository.url(caller)
    if url and opt_in.read(checkout.repository.common_dir).recall and recall.is_on(caller):
        from jouet.sync.remembered_sessions import exchange

        with _noting(failures):
            for report in exchange(
                caller, url, personal_refs or {}, prompts=prompts, dry_run=dry_run
            ):
                state = State.of(repository.PERSONAL, report, ())
                yield replace(state, moved=tuple(replace(m, name="recall") for m in state.moved))


@contextmanager
def _noting(failures: list[Failure]) -> Iterator[None]:
    try:
        yield
    except gitstate.ReadOnly:  # A sandbox stops every part alike.
        raise
    except (errors.Failed, gitstate.GitStateError) as error:
        message = "; ".join(filter(None, [str(error), getattr(error, "hint", None)]))
        failures.append(Failure(message, isinstance(error, errors.Remote | gitstate.Unreachable)))
