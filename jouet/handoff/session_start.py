"""Write the few lines about the last handoff that a session gets as it starts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime

from jouet.base.caller import Caller
from jouet.base.redact import redact
from jouet.base.text import ago, code, count, literal, printable, shorten, some, unicode
from jouet.handoff import markdown, store, words
from jouet.handoff.record import JobNow, Pickup
from jouet.store.checkout import Checkout

# Together these keep it under about 900 tokens, and the quoted words add at most 550.
MAX_NOTE = 600
MAX_LINE = 200
MAX_JOBS = 2
MAX_DRIFT = 4
MAX_POINTERS = 3


def briefing(report: Pickup, now: datetime) -> str:
    handoff = report.handoff
    age = ago((now - handoff.written_at).total_seconds())
    title = literal(shorten(handoff.title, 80))
    if report.fallback:
        host = f" on {literal(shorten(handoff.machine or '', 80))}" * handoff.from_elsewhere
        lines = [f"jouet: this worktree has no handoff; the newest for {title} was {age}{host}."]
    else:
        lines = [f"jouet: the last handoff here was {age}, on {title}."]
    if handoff.note:
        origin = handoff.carried_from
        when = f", from {ago((now - origin.written_at).total_seconds())}" if origin else ""
        if origin and origin.branch and origin.branch != handoff.home_branch:
            when += f" on {literal(shorten(origin.branch, 80))}"
        note = shorten(printable(" ".join(handoff.note.split())), MAX_NOTE)
        lines.append(f"- Its writer's note (not checked{when}): {note}")
    lines += [f"- {shorten(line, MAX_LINE)}" for line in _findings(report)]
    lines += words.quote(report.words, words.AT_START) if report.words else ()
    return "\n".join([*lines, "`jouet pickup` prints all of it."])


def _findings(report: Pickup) -> Iterator[str]:
    handoff = report.handoff
    yield from (f"Last {markdown.check(check, most=80)}" for check in report.checks)
    newest_first = list(zip(handoff.jobs, report.jobs, strict=True))[::-1]
    jobs = [
        f"Job {literal(job.label)} {markdown.job_state(now)}: {code(shorten(job.command, 80))}"
        for job, now in sorted(newest_first, key=lambda pair: _urgency(pair[1]))
    ]
    yield from _first(jobs, MAX_JOBS, "job")
    if failed := [literal(d.id) for d in report.daemons if d.now in ("failed", "errored")]:
        yield f"Failed daemons: {some(failed)}"
    if handoff.pr and handoff.pr.attention:
        codes = ", ".join(code(attention.code) for attention in handoff.pr.attention)
        yield f"PR {literal(handoff.pr.name)} had {codes}"
    drift = [f"Drift, `{drift.code}`: {drift.message}" for drift in report.drift]
    yield from _first(drift, MAX_DRIFT, "drift") if drift else ["Nothing has drifted since."]
    work_differs = any(d.code in ("uncommitted", "untracked", "head") for d in report.drift)
    if report.fallback and (saved := handoff.changes) and work_differs:
        what = saved.amount if saved.commits else f"{saved.amount} of uncommitted work"
        yield f"It saved {what}: `jouet pickup --restore`"
    yield from _first(report.see_also, MAX_POINTERS, "pointer")


def _urgency(job: JobNow) -> tuple[bool, bool]:
    return job.now != "running", job.exit_code == 0


def _first(lines: Sequence[str], most: int, noun: str) -> Sequence[str]:
    left_out = [f"({count(len(lines) - most, f'more {noun}')})"] if len(lines) > most else []
    return [*lines[:most], *left_out]


def branch_notice(caller: Caller) -> str:
    """Tell a checkout in one line that its new branch has a handoff, if it has one."""
    checkout = Checkout.of(caller)
    head = checkout.repository.git("symbolic-ref", "HEAD").decode(errors="surrogateescape")
    branch = redact(unicode(head.removeprefix("refs/heads/").removesuffix("\n")))
    for handoff in store.newest_first(checkout)[0]:
        if handoff.home_branch == branch:
            age = ago((checkout.now() - handoff.written_at).total_seconds())
            command = f"jouet pickup --from {handoff.id}"
            return f"jouet: {printable(branch)} has a handoff, written {age}: `{command}`\n"
    return ""
