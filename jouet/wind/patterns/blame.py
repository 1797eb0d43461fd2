"""Whether a failure says something of the command itself, and so holds anywhere on this machine."""

from __future__ import annotations

from jouet.shell.checks import check_kind
from jouet.shell.model import Command
from jouet.wind.patterns import steps

NOT_EXECUTABLE = 126
NOT_FOUND = 127
STOPPED = frozenset({124, 130, 137, 141, 143})
"""A timeout, Ctrl-C, a kill or a closed pipe ended it, which says nothing of whether it works."""
CIRCUMSTANTIAL = steps.names(
    """git, gh, glab, jj, hg, svn, curl, wget, http, ssh, scp, sftp, rsync, ping, nc, dig, nslookup,
    npm, pnpm, yarn, bun, cargo, go, docker, docker-compose, podman, kubectl, helm, terraform, aws,
    gcloud, az, psql, pg_isready, mysql, redis-cli, mongosh, sqlite3, systemctl"""
)
"""These fail for the state of a repository, a server, a login or the network."""
USAGE_ERRORS = {"git": 129, "curl": 2, "wget": 2, "rsync": 1, "jj": 2, "aws": 252}
"""The others have no status that is kept for bad usage."""
SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".rb", ".pl", ".php", ".js", ".mjs", ".ts")
"""A shape keeps only a program's base name, so this is the one sign that it was run by its path."""


def to_blame(command: Command, code: int) -> bool:
    """Whether the fault is the command's, and not that of what it was given or where it ran."""
    if command.program.endswith(SCRIPT_SUFFIXES) or check_kind(command) or steps.runs_task(command):
        return False
    if steps.runs_script(command):
        return code == NOT_FOUND and command.program not in ("sh", "bash", "zsh", "npx")
    if steps.among(command, steps.LOOKING | steps.FILE_CHORES):
        return code == NOT_FOUND
    if command.program in CIRCUMSTANTIAL:
        return code in (NOT_EXECUTABLE, NOT_FOUND) or _misused(command, code)
    return code not in STOPPED


def _misused(command: Command, code: int) -> bool:
    # Outside a repository, a sound `git diff` ends as a usage error too.
    return code == USAGE_ERRORS.get(command.program) and command.subcommands != ("diff",)
