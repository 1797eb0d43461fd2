"""One sync: the rules, then this repository's state. Each remote is asked for its refs once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Thread

import gitstate
from jouet import errors, redact
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.sync import background, opted_in_dir, personal
from jouet.sync.outcome import Failure, Outcome, State

SET_UP_HINT = "run `jouet sync init URL`, or `jouet sync enable --remote NAME` to share code notes"


def sync(caller: Caller, *, prompts: bool, dry_run: bool = False) -> Outcome:
    """A part that fails is reported in the outcome, and the others go on."""
    joined = personal.url(caller) is not None
    checkout = _prepare(caller) if opted_in_dir(caller) else None
    failures: list[Failure] = []
    rules = listing = None
    if joined:
        with _noting(failures):
            remote = personal.remote(caller, prompts=prompts)
            listing = remote.refs()
            rules = personal.exchange(caller, remote, listing, dry_run=dry_run)
    state: list[State] = []
    if checkout:
        with _noting(failures):
            redact.require_rules()
            state += _carry_state(checkout(), listing, failures, prompts, dry_run)
    if not (joined or state or failures):
        raise errors.Precondition("sync is not set up", hint=SET_UP_HINT)
    outcome = Outcome(dry_run, rules, tuple(state), tuple(failures))
    if not (dry_run or outcome.problems):
        background.forget_failure(caller)
    return outcome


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


@contextmanager
def _noting(failures: list[Failure]) -> Iterator[None]:
    try:
        yield
    except gitstate.ReadOnly:  # A sandbox stops every part alike.
        raise
    except (errors.Failed, gitstate.GitStateError) as error:
        message = "; ".join(filter(None, [str(error), getattr(error, "hint", None)]))
        failures.append(Failure(message, isinstance(error, errors.Remote | gitstate.Unreachable)))
