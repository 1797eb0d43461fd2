"""Compare a handoff with the checkout as it is now. Each comparison is one row of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitstate import Repository
from jouet.base.text import code, count, literal, some
from jouet.handoff.markdown import job_state
from jouet.handoff.record import DaemonNow, Drift, Facts, Handoff, Head, JobNow, Uncommitted
from jouet.jobs.daemons import UP


class Now(NamedTuple):
    facts: Facts
    repository: Repository
    jobs: Sequence[JobNow]
    daemons: Sequence[DaemonNow]


def worktree(then: Handoff, now: Now) -> Iterator[Drift]:
    if then.worktree != now.facts.worktree:
        was, here = literal(then.worktree), literal(now.facts.worktree)
        yield Drift("worktree", f"written in {was}, read in {here}")


def branch(then: Handoff, now: Now) -> Iterator[Drift]:
    if then.branch != now.facts.branch:
        was, here = (literal(facts.branch or "a detached HEAD") for facts in (then, now.facts))
        yield Drift("branch", f"was on {was}, now on {here}")


def head(then: Handoff, now: Now) -> Iterator[Drift]:
    old, new = then.head, now.facts.head
    if old and new and old.commit != new.commit:
        same_branch = then.home_branch == now.facts.home_branch
        yield Drift("head", _how_head_moved(now.repository, old, new, same_branch))
    elif old and not new:
        yield Drift("head", f"was at {old.commit[:12]}, now has no commits")
    elif new and not old:
        yield Drift("head", f"had no commits, now at {new.commit[:12]}")


def operation(then: Handoff, now: Now) -> Iterator[Drift]:
    if then.operation != now.facts.operation:
        if then.operation:
            yield Drift("operation", f"the {literal(then.operation)} is no longer in progress")
        if now.facts.operation:
            yield Drift("operation", f"{now.facts.operation} in progress since the handoff")


def upstream(then: Handoff, now: Now) -> Iterator[Drift]:
    old, new = then.upstream, now.facts.upstream
    if not (old and new and old.name == new.name):
        if old or new:
            was, tracks = (literal(side.name) if side else "nothing" for side in (old, new))
            yield Drift("upstream", f"tracked {was}, now tracks {tracks}")
    elif old.commit and not new.commit:
        yield Drift("upstream", f"{literal(new.name)} is gone")
    elif old.commit != new.commit:
        standing = f"{new.ahead or 0} ahead, {new.behind or 0} behind"
        yield Drift("behind", f"{literal(new.name)} moved: now {standing}")


def uncommitted(then: Handoff, now: Now) -> Iterator[Drift]:
    old, new = ({file.path: file for file in facts.uncommitted} for facts in (then, now.facts))
    for path in sorted(old.keys() | new.keys()):
        if how := _how_file_changed(old.get(path), new.get(path)):
            yield Drift("uncommitted", f"{literal(path)} {how}")


def untracked(then: Handoff, now: Now) -> Iterator[Drift]:
    old, new = set(then.untracked), set(now.facts.untracked)
    for paths, how in ((new - old, "appeared"), (old - new, "went away")):
        if paths:
            names = some([literal(path) for path in sorted(paths)])
            yield Drift("untracked", f"{count(len(paths), 'untracked file')} {how}: {names}")


def processes(then: Handoff, now: Now) -> Iterator[Drift]:
    for process in () if then.from_elsewhere else then.processes:
        from jouet.handoff.processes import still_runs

        if still_runs(process) is False:
            yield Drift("process_exited", f"{process.pid} {code(process.command)} has exited")


def jobs(then: Handoff, now: Now) -> Iterator[Drift]:
    for job, state in zip(then.jobs, now.jobs, strict=True):
        if state.then == "running" and state.now not in ("running", "elsewhere"):
            yield Drift("job_ended", f"job {literal(job.label)} {job_state(state)}")


def daemons(then: Handoff, now: Now) -> Iterator[Drift]:
    for old, new in zip(then.daemons, now.daemons, strict=True):
        why = f": {literal(new.error)}" if new.error else ""
        if new.now == "unknown":
            yield Drift("daemons_unknown", f"pitchfork could not be asked{why}")
            return
        if old.status != "running" or (new.now, new.pid) == ("running", old.pid):
            continue
        name = f"daemon {literal(old.id)}"
        if new.now == "gone":
            yield Drift("daemon_gone", f"pitchfork no longer knows {name}")
        elif new.now in UP:
            yield Drift("daemon_restarted", f"{name} was PID {old.pid}, now {new.pid or new.now}")
        else:
            how = "daemon_failed" if new.now in ("failed", "errored") else "daemon_stopped"
            yield Drift(how, f"{name} was running, now {literal(new.now)}{why}")


COMPARISONS = (
    worktree,
    branch,
    head,
    operation,
    upstream,
    uncommitted,
    untracked,
    processes,
    jobs,
    daemons,
)


def since(then: Handoff, now: Now) -> tuple[Drift, ...]:
    return tuple(drift for compare in COMPARISONS for drift in compare(then, now))


def _how_head_moved(repository: Repository, old: Head, new: Head, same_branch: bool) -> str:
    was, at = old.commit[:12], new.commit[:12]
    span = f"{old.commit}...{new.commit}"
    done = repository.attempt("rev-list", "--left-right", "--count", span, "--")
    if done.returncode:
        return f"was at {was}, which this repository doesn't have; now at {at}"
    lost, gained = map(int, done.stdout.split())
    if not same_branch:
        lacks = [f"lacks {count(lost, 'commit')} of the handoff's"] if lost else []
        has = [f"has {gained if lost else count(gained, 'commit')} of its own"] if gained else []
        return f"this is another branch, which {' and '.join(lacks + has)} ({was}...{at})"
    if not lost:
        return f"{count(gained, 'new commit')} since the handoff ({was}..{at})"
    if not gained:
        return f"moved back {count(lost, 'commit')}, from {was} to {at}"
    return f"rewritten: {count(lost, 'commit')} gone and {gained} new ({was}...{at})"


def _how_file_changed(old: Uncommitted | None, new: Uncommitted | None) -> str | None:
    if old == new:
        return None
    if new is None:
        return "no longer has changes"
    if old is None:
        return f"now has changes ({code(new.code)})"
    if old.code != new.code:
        return f"was {code(old.code)}, now {code(new.code)}"
    return f"has different {'unstaged' if old.unstaged != new.unstaged else 'staged'} changes"
