"""Whether one command does another's job, so that it can be named as what worked instead."""

from __future__ import annotations

from jouet.shell.model import Command
from jouet.wind.patterns import steps

EQUIVALENTS = tuple(
    map(
        steps.names,
        (
            "rg, grep, egrep, ag, ack, git grep",
            "fd, fdfind, find",
            "bat, batcat, cat",
            "python, py",
            "pip, uv pip",
            "node, nodejs",
            "npm, pnpm, yarn, bun",
            "curl, wget",
            "docker, podman",
            "docker-compose, docker compose, podman-compose",
            "apt, apt-get, dnf, yum, brew",
            "sed, gsed",
            "awk, gawk",
            "md5, md5sum",
            "shasum, sha256sum",
            "netstat, ss",
            "open, xdg-open",
        ),
    )
)


def stands_in(other: Command, failed: Command) -> bool:
    """`python3` stands in for `python`, and `gh pr list` for `gh pr view`, but `gh api` doesn't."""
    if steps.asks_about_itself(other):
        return False
    if _words(other)[0] == _words(failed)[0] and _words(other)[1:2] == _words(failed)[1:2]:
        return True
    for group in EQUIVALENTS:
        ours, theirs = _verb(failed, group), _verb(other, group)
        if ours is not None and theirs is not None:
            return ours == theirs or not (ours and theirs)
    return False


def _words(command: Command) -> tuple[str, ...]:
    """Its program, less any version, and its subcommands."""
    return command.program.rstrip("0123456789.") or command.program, *command.subcommands


def _verb(command: Command, group: frozenset[str]) -> tuple[str, ...] | None:
    """The subcommand after its name in the group, if it has one. None if it is not in the group."""
    words = _words(command)
    if " ".join(words[:2]) in group:
        return words[2:3]
    return words[1:2] if {words[0], command.program} & group else None
