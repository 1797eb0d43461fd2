"""Learning what became of the pull requests that jouet opened, and closing one."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import msgspec

from jouet import detached, files
from jouet.caller import Caller
from jouet.context import decisions
from jouet.context.decisions import Decision
from jouet.errors import Failed, Precondition
from jouet.github import hosts, proposals
from jouet.github.answers import line
from jouet.github.client import Client
from jouet.github.remotes import Project

EVERY_SECONDS = 60


def follow(caller: Caller, decision: Decision, project: Project) -> None:
    """The project is kept, since the worktree that names it may go before the pull request ends."""
    where = [project.host.name, project.owner, project.name]
    files.replace(_place(caller, decision), msgspec.json.encode(where))


def refresh(caller: Caller) -> list[str]:
    """Ask GitHub about pending decisions, at most once a minute. Returns what it couldn't learn."""
    pending = [one for one in decisions.load(caller) if one.state == "pending"]
    warnings = []
    with suppress(OSError):  # In a sandbox the history can still be read.
        turn = decisions.folder(caller) / "pulls.turn"
        if pending and detached.take_turn(caller, turn, EVERY_SECONDS):
            client = Client(caller)
            for one in pending:
                try:
                    pull = proposals.of_branch(client, _project(caller, one), one.branch or "")
                    _settle(caller, one, pull)
                except Failed as error:
                    warnings.append(f"decision {one.number} may be out of date: {error.message}")
    return warnings


def close(caller: Caller, number: int) -> Decision:
    """Take back a pending decision by closing its pull request. Its branch stays."""
    decision = decisions.get(caller, number)
    if decision.state != "pending":
        raise Precondition(f"decision {number} has no open pull request")
    client, project = Client(caller), _project(caller, decision)
    pull = proposals.of_branch(client, project, decision.branch or "")
    if pull is None:
        return decisions.update(caller, number, state="closed")
    if pull.state == "OPEN":
        pull = proposals.close(client, project, pull)
    decision = _settle(caller, decision, pull)
    if pull.state == "MERGED":
        hint = "pull it, and revert the decision again to put the text back here"
        raise Precondition(f"{decision.pull_request} has been merged", hint=hint)
    return decision


def _settle(caller: Caller, decision: Decision, pull: proposals.Pull | None) -> Decision:
    if pull is None:
        return decision
    state = {"OPEN": "pending", "MERGED": "applied", "CLOSED": "closed"}[pull.state]
    # Sessions are compared on either side of the moment when the cut took effect.
    at = pull.merged_at or decision.at
    return decisions.update(
        caller, decision.number, state=state, at=at, pull_request=line(pull.url)
    )


def _project(caller: Caller, decision: Decision) -> Project:
    try:
        kept = _place(caller, decision).read_bytes()
        host, owner, name = msgspec.json.decode(kept, type=tuple[str, str, str])
    except (FileNotFoundError, msgspec.DecodeError) as error:
        raise Precondition(f"there is no record of where {decision.branch} went") from error
    if host not in (known := hosts.known(caller)):
        raise Precondition(f"jouet no longer knows {host}", hint="set JOUET_GITHUB_API_URL")
    return Project(known[host], owner, name)


def _place(caller: Caller, decision: Decision) -> Path:
    return decisions.folder(caller) / f"{decision.number}.pull"
